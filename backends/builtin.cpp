#include "backends/builtin.h"

#include "backends/worker/messages.h"
#include "backends/worker/worker.h"

namespace tgauge {
namespace {

class BuiltinTarget final : public Target {
 public:
  BuiltinTarget(const TargetOptions& options, std::string engine, std::optional<int> opt_level)
      : engine_(std::move(engine)),
        fault_(options.fault),
        opt_level_(opt_level),
        worker_({{options.worker_program, "worker"}, options.memory_bytes}, options.timeout) {}

  RunResult run(const Case& subject, const Contract& contract) override {
    Request request{engine_, fault_, {subject.graph, subject.schedule, contract}};
    if (opt_level_) request.subject.schedule.opt_level = opt_level_;
    RunResult result = worker_.ask(encode_request(request));
    // LLVM can't go on after a fatal error.
    const auto* failure = std::get_if<RunFailure>(&result);
    if (failure != nullptr && failure->verdict == Verdict::CompileError) worker_.stop();
    return result;
  }

  const Contract& default_contract() const override { return contract_named("cpu"); }

 private:
  std::string engine_;
  std::string fault_;
  std::optional<int> opt_level_;
  Worker worker_;
};

}  // namespace

std::unique_ptr<Target> make_loops_target(const TargetOptions& options) {
  return std::make_unique<BuiltinTarget>(options, "loops", std::nullopt);
}

std::unique_ptr<Target> make_cpu_target(const TargetOptions& options,
                                        std::optional<int> opt_level) {
  return std::make_unique<BuiltinTarget>(options, "cpu", opt_level);
}

}  // namespace tgauge
