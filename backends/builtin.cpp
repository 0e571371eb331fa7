#include "backends/builtin.h"

#include <algorithm>

#include "backends/worker/messages.h"
#include "backends/worker/worker.h"
#include "lowering/pipeline.h"

namespace tgauge {
namespace {

constexpr Part kCodeGenerator{Stage::Llvm};
constexpr Part kOptimiser{Stage::LlvmOpt};

class BuiltinTarget final : public Target {
 public:
  BuiltinTarget(const TargetOptions& options, std::string engine, std::optional<int> opt_level)
      : engine_(std::move(engine)),
        fault_(options.fault),
        parts_(tgauge::optional_parts(parse_fault(fault_))),
        opt_level_(opt_level),
        worker_({{options.worker_program, "worker"}, options.memory_bytes}, options.timeout) {
    if (engine_ == kCpuEngine) parts_.insert(parts_.end(), {kCodeGenerator, kOptimiser});
  }

  RunResult run(const Case& subject, const Contract& contract) override {
    return ask(request_for(subject, contract));
  }

  const Contract& default_contract() const override { return contract_named("cpu"); }

  bool takes_steps() const override { return true; }
  Decisions decisions() const override { return worker_.decisions(); }

  std::optional<RunResult> time(const Case& subject, const Contract& contract) override {
    if (engine_ != kCpuEngine) return std::nullopt;
    Request request = request_for(subject, contract);
    request.engine = kTimerEngine;
    return ask(request);
  }

  Parts optional_parts(const Case& /*subject*/) const override {
    return parts_up_to(Stage::LlvmOpt);
  }

  std::vector<StageParts> stages() const override {
    // The loops are what runs every other stage, so they are first tried with nothing else.
    std::vector<StageParts> all = {{std::string(to_string(Stage::Loops)), {}}};
    for (const Part& part : parts_) {
      if (all.back().stage != to_string(part.stage))
        all.push_back({std::string(to_string(part.stage)), parts_up_to(part.stage)});
    }
    return all;
  }

  RunResult run_only(const Case& subject, const Contract& contract, const Parts& kept) override {
    Request request = request_for(subject, contract);
    request.parts = kept;
    if (std::ranges::count(kept, kOptimiser.text()) > 0) return ask(request);
    request.subject.schedule.opt_level = 0;
    if (std::ranges::count(kept, kCodeGenerator.text()) == 0) request.engine = kLoopsEngine;
    return ask(request);
  }

  /// Without the last part that it needs, the program is still right. The others only prepare it.
  std::string culprit(const Parts& needed) const override {
    return needed.empty() ? std::string(to_string(Stage::Loops)) : needed.back();
  }

 private:
  Parts parts_up_to(Stage last) const {
    Parts texts;
    for (const Part& part : parts_) {
      if (part.stage <= last) texts.push_back(part.text());
    }
    return texts;
  }

  Request request_for(const Case& subject, const Contract& contract) const {
    Request request{engine_, fault_, {subject.graph, subject.schedule, contract}};
    if (opt_level_) request.subject.schedule.opt_level = opt_level_;
    return request;
  }

  RunResult ask(const Request& request) {
    RunResult result = worker_.ask(encode_request(request), time_limit(worker_.timeout()));
    // LLVM can't go on after a fatal error.
    const auto* failure = std::get_if<RunFailure>(&result);
    if (failure != nullptr && failure->message.starts_with("LLVM")) worker_.stop();
    return result;
  }

  std::string engine_;
  std::string fault_;
  std::vector<Part> parts_;
  std::optional<int> opt_level_;
  Worker worker_;
};

}  // namespace

std::unique_ptr<Target> make_loops_target(const TargetOptions& options) {
  return std::make_unique<BuiltinTarget>(options, kLoopsEngine, std::nullopt);
}

std::unique_ptr<Target> make_cpu_target(const TargetOptions& options,
                                        std::optional<int> opt_level) {
  return std::make_unique<BuiltinTarget>(options, kCpuEngine, opt_level);
}

}  // namespace tgauge
