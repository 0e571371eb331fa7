#include "check/checker.h"

#include "check/comparison.h"
#include "tests/check/programs.h"
#include "tests/support/catch.h"

namespace tgauge::testing {
namespace {

/// Gives the same results whatever the case is.
struct FakeTarget : OneStepCompiler {
  FakeTarget() { declare({.default_contract = contract_named("strict")}); }

  RunOutput run_once(const Case& /*test_case*/, const CompileOptions& options) override {
    contracts_given.push_back(options.contract.name);
    return {result};
  }
  std::optional<RunResult> run_control(const Case& /*test_case*/,
                                       const CompileOptions& /*options*/) override {
    ++control_runs;
    return control;
  }

  RunResult result;
  std::optional<RunResult> control;
  std::vector<std::string> contracts_given;
  int control_runs = 0;
};

Checker answering(RunResult result, std::optional<Contract> contract = std::nullopt) {
  auto target = std::make_unique<FakeTarget>();
  target->result = std::move(result);
  return Checker(std::move(target), std::move(contract));
}

FakeTarget& fake(Checker& checker) { return dynamic_cast<FakeTarget&>(checker.compiler()); }

RunResult crash(std::string message) { return RunFailure{Verdict::Crash, std::move(message)}; }

TEST_CASE("a target's answer is judged, and its failure is a verdict") {
  CHECK(answering(doubled()).check({doubling()}).verdict == Verdict::Pass);
  CHECK(answering(doubled({2, 4, 6, 9})).check({doubling()}).verdict == Verdict::Mismatch);
  const Verdict verdict = GENERATE(Verdict::Crash, Verdict::Timeout, Verdict::CompileError,
                                   Verdict::MemoryError, Verdict::Unsupported);
  const Outcome outcome = answering(RunFailure{verdict, "its last words"}).check({doubling()});
  CHECK(outcome.verdict == verdict);
  CHECK_THAT(outcome.message, mentions("its last words"));
}

TEST_CASE("the flag's contract wins over the case's, and the case's over the target's") {
  const Answer wider_sum = {f32({1})};
  Case test_case{cancellation({kBig})};
  Checker checker = answering(wider_sum);
  CHECK(checker.check(test_case).verdict == Verdict::Mismatch);
  test_case.contract = contract_named("cpu");
  CHECK(checker.check(test_case).verdict == Verdict::Undecided);
  CHECK(fake(checker).contracts_given ==
        std::vector{contract_named("strict").name, contract_named("cpu").name});
  CHECK(answering(wider_sum, contract_named("strict")).check(test_case).verdict ==
        Verdict::Mismatch);
}

TEST_CASE("an undefined case is invalid, and never reaches the target") {
  Checker checker = answering(crash("SIGFPE"));
  const Outcome outcome = checker.check({single_op("Div", {i32({1}), i32({0})})});
  CHECK(outcome.verdict == Verdict::Invalid);
  CHECK_THAT(outcome.message, mentions("Div"));
  CHECK(fake(checker).contracts_given.empty());
}

TEST_CASE("a case that only some legal compilers make undefined is undecided") {
  const Graph graph = graph_of({f32({kBig}), i32({7})}, [](const Wires& in) {
    return in[1] / (((in[0] + 1) - in[0]).cast(DType::I32) - 1);
  });
  Checker checker = answering(crash("SIGFPE"), contract_named("cpu"));
  CHECK(checker.check({graph}).verdict == Verdict::Undecided);
}

TEST_CASE("the needed terms are worked out only when asked for") {
  Checker checker = answering(Answer{f32({1, 1})}, contract_named("cpu"));
  const Case test_case{cancellation({kBig, 2})};
  CHECK_FALSE(checker.check(test_case).needed_terms);
  CHECK(checker.check(test_case, {.explain = true}).needed_terms ==
        std::vector{Term::ExcessPrecision});
}

TEST_CASE("a failure stands if the control run is right") {
  const bool crashes = GENERATE(false, true);
  Checker checker = answering(crashes ? crash("SIGSEGV") : doubled({2, 4, 6, 9}));
  fake(checker).control = doubled();
  CHECK(checker.check({doubling()}).verdict == (crashes ? Verdict::Crash : Verdict::Mismatch));
  CHECK(fake(checker).control_runs == 1);
}

TEST_CASE("a failure that the control run shares is no finding") {
  const bool crashes = GENERATE(false, true);
  Checker checker = answering(doubled({2, 4, 6, 9}));
  fake(checker).control = crashes ? crash("no such axis") : doubled({2, 4, 6, 10});
  const Outcome outcome = checker.check({doubling()});
  CHECK(outcome.verdict == Verdict::Unsupported);
  CHECK_THAT(outcome.message, mentions(crashes ? "no such axis" : "is 10"));
}

TEST_CASE("only a finding costs a control run") {
  const bool declines = GENERATE(false, true);
  Checker checker = answering(declines ? RunResult(RunFailure{Verdict::Unsupported}) : doubled());
  checker.check({doubling()});
  CHECK(fake(checker).control_runs == 0);
}

}  // namespace
}  // namespace tgauge::testing
