#include "targets/linked/client.h"

#include <fmt/core.h>

#include "ir/base/files.h"
#include "targets/worker/worker_compiler.h"

namespace tgauge {
namespace {

/// The worker's `Target` compiles and runs. A second one, in this process, answers the rest.
class LinkedClient final : public WorkerCompiler {
 public:
  LinkedClient(const LinkedTarget& linked, const TargetOptions& options)
      : WorkerCompiler(Command::under(options, {kThisProgram, std::string(kLinkedWorkerCommand),
                                                options.name}),
                       options.timeout, ProgramFormat::WholeCase) {
    // The worker goes first, so that a constructor that fails or crashes does so there.
    worker().start();
    local_ = linked.make(options.argument());
    // What is learned of the compiler holds until the program is built again.
    const auto built = fs::last_write_time(kThisProgram).time_since_epoch().count();
    declare({.default_contract = local_->default_contract(),
             .version = local_->version(),
             .revision = fmt::format("{} {}", local_->revision(), built),
             .has_gaps = local_->has_gaps(),
             .reads_onnx = local_->reads_onnx(),
             .compiles = local_->compiles(),
             .can_time = true,
             .takes_steps = local_->takes_steps(),
             .stages = local_->stages()});
  }

  void draw_schedule(Schedule& schedule, uint64_t seed) const override {
    local_->draw_schedule(schedule, seed);
  }
  Parts optional_parts(const Case& test_case) const override {
    return local_->optional_parts(test_case);
  }
  std::string culprit(const Parts& needed) const override { return local_->culprit(needed); }
  Files reproducer(const Case& test_case, const Outcome& outcome) const override {
    return local_->reproducer(test_case, outcome);
  }

 private:
  std::unique_ptr<Target> local_;
};

}  // namespace

std::unique_ptr<Compiler> start_linked(const LinkedTarget& linked, const TargetOptions& options) {
  return std::make_unique<LinkedClient>(linked, options);
}

}  // namespace tgauge
