#include "targets/recorded.h"

#include "ir/base/error.h"

namespace tgauge {
namespace {

class Recorded final : public OneStepCompiler {
 public:
  Recorded() {
    declare({.default_contract = contract_named("portable"),
             .version = std::string(product_version()),
             .compiles = false});
  }

  RunOutput run_once(const Case& test_case, const CompileOptions& /*options*/) override {
    require(
        test_case.recorded.has_value(),
        "the case has no recorded outputs; give them with --outputs FILE.npz, or choose another "
        "--target");
    return {*test_case.recorded};
  }
};

}  // namespace

std::unique_ptr<Compiler> make_recorded(const TargetOptions& /*options*/) {
  return std::make_unique<Recorded>();
}

}  // namespace tgauge
