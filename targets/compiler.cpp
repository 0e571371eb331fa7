#include "targets/compiler.h"

namespace tgauge {
namespace {

class DeferredExecutable final : public Executable {
 public:
  DeferredExecutable(Compiler& compiler, Case program, const CompileOptions& options)
      : compiler_(compiler),
        program_(std::move(program)),
        contract_(options.contract),
        only_(options.only != nullptr ? std::optional(*options.only) : std::nullopt),
        time_limit_(options.time_limit) {}

  RunResult run(const Run& run) override {
    const CompileOptions options{contract_, only_ ? &*only_ : nullptr, time_limit_};
    return compiler_.run_once(program_.with_run(run), options).result;
  }

 private:
  Compiler& compiler_;
  Case program_;
  Contract contract_;
  std::optional<Parts> only_;
  std::optional<std::chrono::milliseconds> time_limit_;
};

}  // namespace

std::optional<std::string> Capabilities::identity() const {
  if (version.empty() || revision.empty()) return std::nullopt;
  return version + "\n" + revision;
}

RunResult Executable::time(const Run& /*run*/) {
  return RunFailure{Verdict::Unsupported, "this target can't time its code"};
}

RunOutput Compiler::run_once(const Case& test_case, const CompileOptions& options) {
  Compilation compiled = compile(test_case, options);
  if (compiled.failure) return {std::move(*compiled.failure), std::move(compiled.decisions)};
  return {compiled.executable->run(test_case.first_run()), std::move(compiled.decisions)};
}

RunOutput Compiler::run_in_turn(const Case& test_case, const CompileOptions& options) {
  if (test_case.earlier_runs.empty() || !capabilities_.takes_any_shapes)
    return run_once(test_case, options);
  Compilation compiled = compile(test_case, options);
  if (compiled.failure) return {std::move(*compiled.failure), std::move(compiled.decisions)};
  RunResult result;
  for (const Run& run : test_case.runs_so_far()) {
    result = compiled.executable->run(run);
    if (std::holds_alternative<RunFailure>(result)) break;
  }
  return {std::move(result), std::move(compiled.decisions)};
}

RunResult Compiler::answer(const Case& test_case) {
  return run_once(test_case, {capabilities_.default_contract}).result;
}

bool Compiler::supports(const Case& test_case) { return !is_unsupported(answer(test_case)); }

Compilation Compiler::deferred(const Case& test_case, const CompileOptions& options) {
  return {.executable = std::make_unique<DeferredExecutable>(*this, test_case, options),
          .is_deferred = true};
}

bool is_unsupported(const RunResult& result) {
  const auto* failure = std::get_if<RunFailure>(&result);
  return failure != nullptr && failure->verdict == Verdict::Unsupported;
}

}  // namespace tgauge
