#include "triage/replay.h"

#include <cmath>
#include <thread>

#include "check/comparison.h"
#include "tests/support/catch.h"
#include "tests/support/chains.h"
#include "tests/support/fake_compiler.h"
#include "triage/investigation.h"
#include "triage/known.h"

namespace tgauge::testing {
namespace {

using namespace std::chrono_literals;

Checker answering(const RunResult& result) {
  return checker_with([result](const Case&, const CompileOptions&) { return result; });
}

TEST_CASE("a steady failure is repeated twice, and a hang once") {
  int runs = 0;
  const auto always = [&] { return ++runs > 0; };
  CHECK_FALSE(is_flaky(Verdict::Crash, always));
  CHECK(std::exchange(runs, 0) == 2);
  CHECK_FALSE(is_flaky(Verdict::Timeout, always));
  CHECK(std::exchange(runs, 0) == 1);
  CHECK_FALSE(is_flaky(Verdict::Crash, always, 1h));
  CHECK(runs == kMostRuns);
}

TEST_CASE("the first repeat that doesn't fail makes a failure flaky") {
  const int passing_run = GENERATE(1, 2, kMostRuns);
  int runs = 0;
  CHECK(is_flaky(Verdict::Mismatch, [&] { return ++runs != passing_run; }, 1h));
  CHECK(runs == passing_run);
}

TEST_CASE("a slow failure gets no more repeats once the spare time has passed") {
  int runs = 0;
  const auto slowly = [&] {
    std::this_thread::sleep_for(2ms);
    return ++runs > 0;
  };
  CHECK_FALSE(is_flaky(Verdict::Crash, slowly, 1ms));
  CHECK(runs == 2);
}

TEST_CASE("only a failure that may be flaky gets several tries") {
  int runs = 0;
  int failing_run = 5;
  Checker checker = checker_with(
      [&](const Case&, const CompileOptions&) { return crash_if(++runs == failing_run); });
  const Case chain = generated_chain({"Neg"});
  CHECK_FALSE(replay(checker, chain, {}).still_fails);
  CHECK(std::exchange(runs, 0) == 1);

  const Flakiness flakiness = GENERATE(Flakiness::Flaky, Flakiness::Unknown);
  const ReplayResult shown = replay(checker, chain, {.flakiness = flakiness});
  CHECK(shown.still_fails);
  CHECK(shown.outcome.verdict == Verdict::Crash);
  CHECK(std::exchange(runs, 0) == failing_run);

  failing_run = kMostRuns + 1;
  const ReplayResult missed = replay(checker, chain, {.flakiness = flakiness});
  CHECK_FALSE(missed.still_fails);
  CHECK(missed.outcome.verdict == Verdict::Pass);
  CHECK(runs == kMostRuns);
}

TEST_CASE("another verdict is not the failure that a replay looks for") {
  Checker checker = answering(*crash_if(true));
  const Case chain = generated_chain({"Neg"});
  CHECK(replay(checker, chain, {.verdict = Verdict::Crash}).still_fails);
  CHECK_FALSE(replay(checker, chain, {.verdict = Verdict::Mismatch}).still_fails);
  Checker declining = answering(RunFailure{Verdict::Unsupported});
  CHECK_FALSE(replay(declining, chain, {}).still_fails);
}

TEST_CASE("only a quick replay and the retest of a hang shorten the time limit") {
  bool is_shortened = false;
  Checker checker = checker_with([&](const Case&, const CompileOptions& options) {
    is_shortened = options.time_limit.has_value();
    return crash_if(false);
  });
  const Case chain = generated_chain({"Neg"});
  const Effort effort =
      GENERATE(Effort::Quick, Effort::Full, Effort::Confirmed, Effort::WholeModel);
  replay(checker, chain, {.effort = effort});
  CHECK(is_shortened == (effort == Effort::Quick));
  for (const Verdict verdict : {Verdict::Timeout, Verdict::Crash}) {
    Finding stored{.cause = {verdict}, .reduced = chain};
    retest(checker, stored);
    CHECK(is_shortened == (verdict == Verdict::Timeout));
  }
}

TEST_CASE("no run can show that a flaky finding is fixed, or a divergence without its baseline") {
  CHECK(can_be_retested({.cause = {Verdict::Crash}}, {"cpu"}));
  CHECK_FALSE(can_be_retested({.cause = {Verdict::Crash}, .flaky = true}, {"cpu"}));
  const TargetSetup compared{.target = "cpu", .baseline = "loops"};
  CHECK_FALSE(can_be_retested({.cause = {Verdict::Divergent}, .setup = compared}, {"cpu"}));
  CHECK(can_be_retested({.cause = {Verdict::Divergent}, .setup = compared}, compared));
  CHECK(can_be_retested({.cause = {Verdict::Divergent}, .setup = {"cpu"}}, {"cpu"}));
}

bool fails_like(Checker& checker, const Case& candidate, const Outcome& original) {
  const Expectations expected = expectations_for(candidate.graph, checker.contract_for(candidate));
  return fails_alike(checker, {original}, candidate, expected).has_value();
}

TEST_CASE("a candidate fails alike if its symptom is the same, numbers aside") {
  const Case chain = generated_chain({"Neg"});
  const Outcome original = answering(*crash_if(true, "assertion failed in tile_32")).check(chain);
  const auto is_alike = [&](const RunResult& result) {
    Checker checker = answering(result);
    return fails_like(checker, chain, original);
  };
  CHECK(is_alike(*crash_if(true, "assertion failed in tile_4")));
  CHECK_FALSE(is_alike(*crash_if(true, "stack overflow")));
  CHECK_FALSE(is_alike(Answer{f32({-1, 9})}));
  CHECK_FALSE(is_alike(Answer{f32({-1, -2})}));
}

TEST_CASE("a mismatch on ordinary values may not become one on special values") {
  Checker checker = answering(Answer{f32({5})});
  const Case ordinary{single_op("Neg", {f32({1})})};
  const Case special{single_op("Neg", {f32({std::nan("")})})};
  CHECK_FALSE(fails_like(checker, special, checker.check(ordinary)));
  CHECK(fails_like(checker, ordinary, checker.check(special)));
}

TEST_CASE("a finding has the part to blame, unless its failure is flaky") {
  const bool misses_runs = GENERATE(false, true);
  int small_runs = 0;
  const auto bug = [&](const Case& test_case, const CompileOptions& options) {
    const bool fuses = options.only == nullptr || std::ranges::count(*options.only, "fuse") > 0;
    if (!fuses || !has_op(test_case, "Abs") || !has_op(test_case, "Sin")) return crash_if(false);
    // Only the reduced case is flaky, so the first blame is found and must be dropped again.
    const bool is_small = test_case.graph.nodes().size() == 2;
    return crash_if(!misses_runs || !is_small || ++small_runs % 5 != 0);
  };
  Checker checker = checker_with(bug, {"fold", "fuse", "tile"});
  const Case chain = generated_chain({"Neg", "Abs", "Sin", "Neg"});
  Investigation investigation({&checker, 1}, chain, checker.check(chain));
  CHECK(investigation.failure().blame.culprit == "fuse");
  investigation.shrink({});
  const Finding finding = investigation.finding({"fake"});
  CHECK(ops_of(finding.reduced) == "Abs Sin");
  CHECK(finding.flaky == misses_runs);
  CHECK(finding.cause.culprit == (misses_runs ? "" : "fuse"));
}

}  // namespace
}  // namespace tgauge::testing
