#include "backends/builtin.h"

#include <algorithm>

#include "backends/worker/messages.h"
#include "backends/worker/worker.h"
#include "lowering/simplify/simplify.h"

namespace tgauge {
namespace {

/// The optional parts are named after the stages that they make.
constexpr std::string_view kRulePrefix = "simplified: ";
constexpr std::string_view kCodeGenerator = "llvm";
constexpr std::string_view kOptimiser = "llvm-opt";

class BuiltinTarget final : public Target {
 public:
  BuiltinTarget(const TargetOptions& options, std::string engine, std::optional<int> opt_level)
      : engine_(std::move(engine)),
        fault_(options.fault),
        opt_level_(opt_level),
        worker_({{options.worker_program, "worker"}, options.memory_bytes}, options.timeout) {}

  RunResult run(const Case& subject, const Contract& contract) override {
    return ask(request_for(subject, contract));
  }

  const Contract& default_contract() const override { return contract_named("cpu"); }

  Parts optional_parts(const Case& /*subject*/) const override {
    Parts parts;
    for (const std::string& rule : rule_names({.fault = parse_fault(fault_)}))
      parts.push_back(std::string(kRulePrefix) + rule);
    if (engine_ == "loops") return parts;
    parts.emplace_back(kCodeGenerator);
    parts.emplace_back(kOptimiser);
    return parts;
  }

  RunResult run_only(const Case& subject, const Contract& contract, const Parts& kept) override {
    Request request = request_for(subject, contract);
    request.rules.emplace();
    for (const std::string& part : kept) {
      if (part.starts_with(kRulePrefix)) request.rules->push_back(part.substr(kRulePrefix.size()));
    }
    if (std::ranges::count(kept, kOptimiser) > 0) return ask(request);
    request.subject.schedule.opt_level = 0;
    if (std::ranges::count(kept, kCodeGenerator) == 0) request.engine = "loops";
    return ask(request);
  }

  std::string culprit(const Parts& needed) const override {
    return needed.empty() ? "loops" : join(needed, " + ");
  }

 private:
  Request request_for(const Case& subject, const Contract& contract) const {
    Request request{engine_, fault_, {subject.graph, subject.schedule, contract}};
    if (opt_level_) request.subject.schedule.opt_level = opt_level_;
    return request;
  }

  RunResult ask(const Request& request) {
    RunResult result = worker_.ask(encode_request(request), time_limit(worker_.timeout()));
    // LLVM can't go on after a fatal error.
    const auto* failure = std::get_if<RunFailure>(&result);
    if (failure != nullptr && failure->verdict == Verdict::CompileError) worker_.stop();
    return result;
  }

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
