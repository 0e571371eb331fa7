#include "fuzz/guided/in_process.h"

#include "backends/cpu/jit.h"
#include "backends/cpu/launch.h"
#include "backends/gpu/runner.h"
#include "backends/interpreter/interpreter.h"
#include "backends/stages.h"
#include "ir/base/error.h"
#include "lowering/pipeline.h"
#include "targets/run_error.h"

namespace tgauge::guided {
namespace {

class InProcessTarget final : public Target {
 public:
  InProcessTarget(std::string_view name, std::string_view fault)
      : is_interpreted_(name == "loops"), fault_(fault) {
    if (const auto engine = gpu::parse_engine(name)) gpu_.emplace(*engine);
  }

  RunResult run(const Case& subject, const Contract& contract) override {
    try {
      return compile_and_run(subject, contract);
    } catch (const RunError& error) {
      return error.failure();
    } catch (const InternalError& error) {
      return RunFailure{Verdict::CompileError, error.what()};
    }
  }

  const Contract& default_contract() const override {
    return contract_named(gpu_ ? "cuda" : "cpu");
  }

 private:
  std::vector<Tensor> compile_and_run(const Case& subject, const Contract& contract) {
    Decisions decisions;
    LoweringOptions options = lowering_options(subject, contract, fault_);
    options.log = &decisions;
    if (gpu_) {
      options.architecture = gpu_->architecture();
      return gpu_->run(subject, options, false);
    }
    const loops::Program program = lower(subject.graph, options);
    const std::vector<Tensor> inputs = subject.graph.input_data();
    if (is_interpreted_) return loops::interpret(program, inputs);
    const cpu::Executable executable(program, 0, options.fault);
    return cpu::launch(program, executable.entry(), inputs);
  }

  bool is_interpreted_;
  std::string fault_;
  std::optional<gpu::Runner> gpu_;
};

}  // namespace

std::unique_ptr<Target> make_in_process_target(std::string_view name, std::string_view fault) {
  return std::make_unique<InProcessTarget>(name, fault);
}

}  // namespace tgauge::guided
