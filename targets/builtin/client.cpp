#include "targets/builtin/client.h"

#include "ir/base/error.h"
#include "targets/builtin/program.h"
#include "targets/worker/worker_compiler.h"

namespace tgauge::builtin {
namespace {

class Client final : public WorkerCompiler {
 public:
  explicit Client(const TargetOptions& options)
      : WorkerCompiler(worker_command(options), options.timeout, ProgramFormat::Graph) {
    declare(declared_in(worker().start()));
    require(capabilities().version == product_version(),
            "{} is from Tensorgauge {}, and this program from {}; install both from one release",
            kProgramName, capabilities().version, product_version());
  }

  /// It compiles our own graph, so there is no translation to doubt.
  std::optional<RunResult> run_control(const Case& /*test_case*/,
                                       const CompileOptions& /*options*/) override {
    return std::nullopt;
  }

  /// For a GPU, LLVM's optimiser takes ten times as long as all the rest.
  void draw_schedule(Schedule& schedule, uint64_t seed) const override {
    constexpr uint64_t kOneIn = 5;
    const bool is_for_gpu = capabilities().takes_steps == Processor::Gpu;
    if (is_for_gpu && schedule.opt_level > 1 && seed % kOneIn != 0) *schedule.opt_level -= 2;
  }

  /// Without the last part that it needs, the program is still right. The others only prepare it.
  /// The first stage has no optional part.
  std::string culprit(const Parts& needed) const override {
    return needed.empty() ? capabilities().stages.front().stage : needed.back();
  }
};

}  // namespace

std::unique_ptr<Compiler> start(const TargetOptions& options) {
  return std::make_unique<Client>(options);
}

}  // namespace tgauge::builtin
