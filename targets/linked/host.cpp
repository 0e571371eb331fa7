#include "targets/linked/host.h"

#include "ir/base/error.h"
#include "targets/linked/registry.h"
#include "targets/options.h"
#include "targets/worker/compiler_host.h"

namespace tgauge {
namespace {

/// Returns what `call` does, or the failure that it throws.
template <class Call>
std::optional<RunResult> guarded(Call call) {
  try {
    return call();
  } catch (const UnsupportedError& error) {
    return RunFailure{Verdict::Unsupported, error.what()};
  } catch (const std::exception& error) {
    return RunFailure{Verdict::Crash, fmt::format("the target threw: {}", error.what())};
  }
}

/// What a `Target` holds after its `compile`.
class LinkedExecutable final : public Executable {
 public:
  LinkedExecutable(Target& target, Case program, Contract contract)
      : target_(target), program_(std::move(program)), contract_(std::move(contract)) {}

  RunResult run(const Run& run) override {
    return *guarded([&] { return target_.run_compiled(program_.with_run(run), contract_); });
  }

  RunResult time(const Run& run) override {
    return guarded([&] { return target_.time(program_.with_run(run), contract_); })
        .value_or(Executable::time(run));
  }

 private:
  Target& target_;
  Case program_;
  Contract contract_;
};

/// Makes a `Compiler` of the members of a `Target` that compile or run.
class LinkedCompiler final : public Compiler {
 public:
  explicit LinkedCompiler(std::unique_ptr<Target> target) : target_(std::move(target)) {}

  Compilation compile(const Case& test_case, const CompileOptions& options) override {
    if (options.only != nullptr) return deferred(test_case, options);
    const std::optional<RunResult> result =
        guarded([&] { return target_->compile(test_case, options.contract); });
    if (const auto* failure = result ? std::get_if<RunFailure>(&*result) : nullptr)
      return {.failure = *failure, .decisions = target_->decisions()};
    return {.executable = std::make_unique<LinkedExecutable>(*target_, test_case, options.contract),
            .decisions = result ? target_->decisions() : Decisions(),
            .is_deferred = !result};
  }

  RunOutput run_once(const Case& test_case, const CompileOptions& options) override {
    RunResult result = *guarded([&] {
      return options.only != nullptr ? target_->run_only(test_case, options.contract, *options.only)
                                     : target_->run(test_case, options.contract);
    });
    return {std::move(result), target_->decisions()};
  }

  bool supports(const Case& test_case) override {
    return !is_unsupported(*guarded([&] {
      return target_->supports(test_case) ? RunResult() : RunFailure{Verdict::Unsupported};
    }));
  }

  std::optional<RunResult> run_control(const Case& test_case,
                                       const CompileOptions& /*options*/) override {
    return guarded([&] { return target_->run_control(test_case); });
  }

 private:
  std::unique_ptr<Target> target_;
};

std::unique_ptr<Target> make_named(const std::string& name) {
  const LinkedTarget* linked = find_linked_target(name);
  require(linked != nullptr, "this program has no linked target {}", in_quotes(name));
  std::unique_ptr<Target> target;
  try {
    target = linked->make(TargetOptions{name}.argument());
  } catch (const std::exception& error) {
    reject("the target {} can't start: {}", in_quotes(name), error.what());
  }
  require(target != nullptr, "the target {} can't start: its `make` gave null", in_quotes(name));
  return target;
}

}  // namespace

bool Target::supports(const Case& test_case) {
  return !is_unsupported(run(test_case, default_contract()));
}

int serve_linked(const std::string& name) {
  return serve_requests([&] {
    return std::make_unique<CompilerHost>(std::make_unique<LinkedCompiler>(make_named(name)));
  });
}

}  // namespace tgauge
