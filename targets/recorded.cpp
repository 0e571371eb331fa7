#include "targets/recorded.h"

#include "ir/base/error.h"

namespace tgauge {
namespace {

class RecordedTarget final : public Target {
 public:
  RunResult run(const Case& subject, const Contract&) override {
    require(
        subject.recorded.has_value(),
        "the case has no recorded outputs; give them with --outputs FILE.npz, or choose another "
        "--target");
    return *subject.recorded;
  }

  bool compiles() const override { return false; }
  const Contract& default_contract() const override { return contract_named("portable"); }
};

}  // namespace

std::unique_ptr<Target> make_recorded_target(const TargetOptions&) {
  return std::make_unique<RecordedTarget>();
}

}  // namespace tgauge
