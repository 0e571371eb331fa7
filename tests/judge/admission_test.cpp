#include "judge/admission/admission.h"

#include "check/comparison.h"
#include "ir/json/case_json.h"
#include "judge/compilers/case_runner.h"
#include "tests/support/cases.h"
#include "tests/support/catch.h"
#include "tests/support/fake_compiler.h"

namespace tgauge::testing {
namespace {

using judge::Admitted;

Admitted admit_text(const std::string& text, uint64_t seed = 1,
                    const judge::Admission& rules = {}) {
  const ScratchFolder scratch;
  write_file(scratch.path() / "case.json", text);
  return judge::admit_file(scratch.path() / "case.json", rules, seed);
}

Admitted admit(const Graph& graph, uint64_t seed = 1, const judge::Admission& rules = {}) {
  return admit_text(case_text({graph}), seed, rules);
}

Graph negation() { return single_op("Neg", {f32({1, 2, 3, 4})}); }

Verdict verdict_on(const Admitted& admitted, size_t run, const Answer& answer) {
  return compare(admitted.test_case.graph, admitted.expected.at(run), answer).verdict;
}

Answer right_answer(const Admitted& admitted, size_t run) {
  return legal_answer(admitted.with_only_run(run).graph, *admitted.test_case.contract);
}

TEST_CASE("the answer to one run is wrong for every other, also after the referee has sent them") {
  const Admitted made = admit(negation());
  const Admitted admitted =
      GENERATE(false, true) ? judge::decode_admitted(encode_admitted(made)) : made;
  REQUIRE(admitted.test_case.run_count() == 4);
  CHECK(admitted.can_be_timed);
  CHECK(admitted.key == made.key);
  CHECK(admitted.identity == made.identity);
  CHECK(admitted.test_case.run(0).inputs == negation().input_data());
  for (size_t run = 0; run < 4; ++run) {
    CHECK(admitted.with_only_run(run).run_count() == 1);
    for (size_t answered = 0; answered < 4; ++answered) {
      CHECK(verdict_on(admitted, run, right_answer(made, answered)) ==
            (run == answered ? Verdict::Pass : Verdict::Mismatch));
    }
  }
}

TEST_CASE("the seed picks the fresh inputs, and doesn't change a case's identity") {
  CHECK(admit(negation(), 1).key == admit(negation(), 1).key);
  CHECK(admit(negation(), 1).key != admit(negation(), 2).key);
  CHECK(admit(negation(), 1).identity == admit(negation(), 2).identity);
}

TEST_CASE("a key stays what earlier journals hold, whatever the order of the constants") {
  const Admitted admitted = admit_text(R"({"format": 1,
    "inputs": [{"name": "x", "dtype": "f32", "shape": [2], "values": [1, 2]}],
    "constants": [{"name": "late", "dtype": "f32", "shape": [], "values": [3]},
                  {"name": "early", "dtype": "f32", "shape": [], "values": [5]}],
    "nodes": [{"op": "Add", "in": ["x", "early"], "out": ["a"]},
              {"op": "Mul", "in": ["a", "late"], "out": ["y"]}],
    "outputs": ["y"]})");
  CHECK(admitted.key.substr(0, 16) == "e320ade2505895de");
}

TEST_CASE("a case with one answer for all inputs gets one fresh run, and isn't timed") {
  const Admitted admitted =
      admit(graph_of({i32({1, 2})}, [](const Wires& in) { return in[0] + -in[0]; }));
  CHECK_FALSE(admitted.can_be_timed);
  REQUIRE(admitted.test_case.run_count() == 2);
  CHECK(admitted.test_case.run(1).inputs != admitted.test_case.run(0).inputs);
}

TEST_CASE("fresh inputs keep a case defined") {
  const uint64_t seed = GENERATE(1, 2, 3, 4);
  const Admitted admitted = admit(single_op("Div", {i32({70, -90, 50}), i32({-1, 1, 2})}), seed);
  REQUIRE(admitted.test_case.run_count() > 1);
  for (const Run& run : admitted.test_case.later_runs)
    CHECK(std::ranges::count(run.inputs[1].reals(), 0) == 0);
}

TEST_CASE("a refusal says which rule the case breaks") {
  CHECK_THROWS_WITH(admit(negation(), 1, {.allowed = {.ops = {"Abs"}}}), mentions("only Abs"));
  CHECK_THROWS_WITH(admit(negation(), 1, {.elements = 7}), mentions("the rules allow 7"));
  CHECK_THROWS_WITH(admit(single_op("Div", {i32({1}), i32({0})})), mentions("change the inputs"));
}

/// Counts how often it is asked to compile.
struct CountingCompiler : Compiler {
  CountingCompiler(Bug bug, int& count) : inner(std::move(bug)), count(count) {
    declare(inner.capabilities());
  }
  Compilation compile(const Case& test_case, const CompileOptions& options) override {
    ++count;
    return inner.compile(test_case, options);
  }

  FakeCompiler inner;
  int& count;
};

/// Runs the negation on a compiler whose runs, counted from 1, fail where `fails` says so.
contest::Result run_negation(Verdict verdict, const std::function<bool(int)>& fails,
                             int& compilations) {
  int runs = 0;
  const auto bug = [&](const Case&, const CompileOptions&) -> std::optional<RunResult> {
    if (fails(++runs)) return RunFailure{verdict, "it failed"};
    return std::nullopt;
  };
  judge::CaseRunner runner(Checker(std::make_unique<CountingCompiler>(bug, compilations)));
  return runner.run_case(admit(negation()), 3);
}

TEST_CASE("a case is compiled once for all its runs") {
  int compilations = 0;
  int runs = 0;
  const contest::Result result =
      run_negation(Verdict::Crash, [&](int) { return ++runs < 0; }, compilations);
  CHECK_FALSE(result.failed());
  CHECK(result.timing.has_value());
  CHECK(compilations == 1);
  CHECK(runs == 4);
}

TEST_CASE("a failure is repeated from the start, and one that goes away is flaky") {
  const Verdict verdict = GENERATE(Verdict::Crash, Verdict::Timeout);
  int compilations = 0;
  const contest::Result steady =
      run_negation(verdict, [](int run) { return run % 3 == 0; }, compilations);
  CHECK(steady.verdict == verdict);
  CHECK(steady.inputs == 2);
  CHECK_FALSE(steady.flaky);
  CHECK(compilations == (verdict == Verdict::Timeout ? 2 : 3));

  const contest::Result once =
      run_negation(verdict, [](int run) { return run == 1; }, compilations);
  CHECK(once.verdict == verdict);
  CHECK(once.flaky);
}

}  // namespace
}  // namespace tgauge::testing
