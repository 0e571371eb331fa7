#include "triage/replay.h"

#include "triage/proof.h"

namespace tgauge {
namespace {

Outcome run_once(Checker& checker, const Case& test_case, const ReplayRequest& request) {
  if (request.effort == Effort::WholeModel)
    return check_and_prove(checker, test_case, {.on_progress = request.on_progress});
  CheckRequest check{.expected = request.expected,
                     .confirm = request.effort == Effort::Confirmed,
                     .only = request.only};
  if (request.verdict == Verdict::Divergent) check.estimate = Estimating::WhereOpen;
  if (request.effort == Effort::Quick) {
    check.ask_baseline = request.verdict == Verdict::Divergent;
    check.time_limit =
        request.verdict == Verdict::Timeout ? checker.patience() : checker.utmost_patience();
  }
  return checker.check(test_case, check);
}

bool is_the_failure(const Outcome& outcome, const ReplayRequest& request) {
  if (request.is_the_failure) return request.is_the_failure(outcome);
  return request.verdict ? outcome.verdict == *request.verdict : is_finding(outcome.verdict);
}

}  // namespace

ReplayResult replay(Checker& checker, const Case& test_case, const ReplayRequest& request) {
  ReplayResult result;
  result.still_fails = shows_in_some_try(request.flakiness, [&] {
    result.outcome = run_once(checker, test_case, request);
    return is_the_failure(result.outcome, request);
  });
  return result;
}

}  // namespace tgauge
