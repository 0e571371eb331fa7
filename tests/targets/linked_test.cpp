#include <csignal>

#include "targets/linked/client.h"
#include "targets/linked/host.h"
#include "targets/linked/registry.h"
#include "tests/support/catch.h"
#include "tests/support/run_tests.h"
#include "tests/support/targets.h"

namespace tgauge::testing {
namespace {

/// Answers with how often it has compiled, and with its first input. An input of 13 kills it.
class Counting : public Target {
 public:
  RunResult run(const Case& test_case, const Contract& /*contract*/) override {
    const double input = test_case.graph.input_data().front().real(0);
    if (input == 13) std::ignore = std::raise(SIGKILL);
    if (input < 0) throw std::runtime_error("a negative input");
    return std::vector{i32({compilations, input})};
  }
  const Contract& default_contract() const override { return contract_named("strict"); }

  double compilations = 0;
};

class TwoSteps final : public Counting {
 public:
  std::optional<RunResult> compile(const Case& test_case, const Contract& /*contract*/) override {
    if (test_case.graph.nodes().front().op.name() != "Neg")
      return RunFailure{Verdict::CompileError, "only Neg"};
    ++compilations;
    return RunResult();
  }
  RunResult run(const Case& /*test_case*/, const Contract& /*contract*/) override {
    return RunFailure{Verdict::Crash, "`run` was called in the place of `run_compiled`"};
  }
  RunResult run_compiled(const Case& test_case, const Contract& contract) override {
    return Counting::run(test_case, contract);
  }
};

Case negation(double input = 5) { return {single_op("Neg", {i32({input})})}; }

std::string run(const Compilation& compiled, double input) {
  return text_of(compiled.executable->run({{i32({input})}}));
}

TEST_CASE("a linked target compiles once, and runs on each run's inputs") {
  const auto compiler = make_compiler({"two-steps"});
  const Compilation compiled = compiler->compile(negation(), {contract_named("strict")});
  CHECK_FALSE(compiled.is_deferred);
  CHECK(run(compiled, 7) == "i32[2] 1 7");
  CHECK(run(compiled, 8) == "i32[2] 1 8");

  const Compilation refused =
      compiler->compile({single_op("Abs", {i32({5})})}, {contract_named("strict")});
  CHECK(refused.executable == nullptr);
  CHECK(text_of(refused.failure.value()) == "compile-error: only Neg");
}

TEST_CASE("an executable compiles again once its worker has lost it") {
  const auto compiler = make_compiler({"two-steps"});
  const Compilation first = compiler->compile(negation(), {contract_named("strict")});
  const Compilation second = compiler->compile(negation(), {contract_named("strict")});
  CHECK(run(second, 7) == "i32[2] 2 7");
  CHECK(run(first, 7) == "i32[2] 3 7");
  CHECK_THAT(run(first, 13), mentions("crash: the worker was killed by SIGKILL"));
  CHECK(run(first, 7) == "i32[2] 1 7");
}

TEST_CASE("a linked target with only `run` has no separate compile step and no control") {
  const auto compiler = make_compiler({"one-step"});
  const CompileOptions options{contract_named("strict")};
  const Compilation compiled = compiler->compile(negation(), options);
  CHECK(compiled.is_deferred);
  CHECK(run(compiled, 7) == "i32[2] 0 7");
  CHECK(is_unsupported(compiled.executable->time(negation().first_run())));
  CHECK_FALSE(compiler->run_control(negation(), options));
  CHECK(compiler->supports(negation()));
  CHECK(text_of(compiler->answer(negation(-1))) == "crash: the target threw: a negative input");
}

}  // namespace
}  // namespace tgauge::testing

/// A linked target's worker is this same program.
int main(int argc, char** argv) {
  using namespace tgauge;
  using namespace testing;
  link_target({"one-step", "", [](const std::string&) { return std::make_unique<Counting>(); }});
  link_target({"two-steps", "", [](const std::string&) { return std::make_unique<TwoSteps>(); }});
  if (argc == 3 && argv[1] == kLinkedWorkerCommand) return serve_linked(argv[2]);
  return run_tests(argc, argv);
}
