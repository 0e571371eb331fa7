#include "triage/failure.h"

#include <algorithm>
#include <chrono>
#include <sstream>

namespace tgauge {
namespace {

/// Asks whether one failure of one case is there with fewer parts of the compiler.
class Experiment {
 public:
  Experiment(Checker& checker, const Case& test_case, Expectations expected, const Outcome& outcome)
      : checker_(checker), case_(test_case), expected_(std::move(expected)), outcome_(outcome) {
    // Another output may be wrong for another reason.
    for (size_t i = 0; outcome.wrong && i < expected_.size(); ++i) {
      if (i != outcome.wrong->output) expected_[i].allow_anything();
    }
  }

  bool fails_with(const Parts& kept) const {
    const Outcome partial = replay(checker_, case_,
                                   {.verdict = outcome_.verdict,
                                    .effort = Effort::Quick,
                                    .expected = &expected_,
                                    .only = &kept})
                                .outcome;
    // A stray access shows as one thing under memory checks, and as another without them.
    const bool strays =
        partial.verdict == Verdict::MemoryError || outcome_.verdict == Verdict::MemoryError;
    return partial.symptom() == outcome_.symptom() || (strays && is_finding(partial.verdict));
  }

  /// Returns parts that are enough for the failure, none of which can be left out. Later parts are
  /// dropped first, so the earliest that is wrong stays. Returns `nullopt` if the failure doesn't
  /// show even with all of them.
  std::optional<Parts> needed_among(Parts parts) const {
    if (fails_with({})) return Parts();
    const size_t all = parts.size();
    for (size_t chunk = (all + 1) / 2; parts.size() > 1;) {
      for (size_t end = parts.size(); end > 0; end -= std::min(end, chunk)) {
        Parts fewer = parts;
        fewer.erase(fewer.begin() + static_cast<ptrdiff_t>(end - std::min(end, chunk)),
                    fewer.begin() + static_cast<ptrdiff_t>(end));
        if (!fewer.empty() && fails_with(fewer)) parts = std::move(fewer);
      }
      if (chunk == 1) break;
      chunk = (std::min(chunk, parts.size()) + 1) / 2;
    }
    if (parts.size() == all && !fails_with(parts)) return std::nullopt;
    return parts;
  }

 private:
  Checker& checker_;
  const Case& case_;
  Expectations expected_;
  const Outcome& outcome_;
};

bool is_alike(const Outcome& outcome, const Outcome& original) {
  // Narrower enclosures may show which of two diverging answers is wrong.
  if (original.verdict == Verdict::Divergent && outcome.wrong) return true;
  return outcome.symptom() == original.symptom() && outcome.is_eager == original.is_eager &&
         (!outcome.special_values || original.special_values);
}

std::string without_op_names(const std::string& text) {
  std::istringstream words(text);
  std::string rest;
  for (std::string word; words >> word;) rest += find_op(word) != nullptr ? " " : word + " ";
  return rest;
}

/// `only` are the parts that gave the outcome, or null for all.
bool has_blame(Checker& checker, const Blame& blame, const Case& candidate,
               const Expectations& expected, const Outcome& outcome, const Parts* only) {
  if (blame.culprit.empty()) return true;
  const Experiment experiment(checker, candidate, expected, outcome);
  if (blame.parts.empty()) return only != nullptr || experiment.fails_with({});
  // A case that asks for just those parts has failed with them already.
  return !experiment.fails_with({}) &&
         (only != nullptr || checker.compiler().optional_parts(candidate) == blame.parts ||
          experiment.fails_with(blame.parts));
}

}  // namespace

Failure find_blame(Checker& checker, const Case& test_case, const Expectations& expected,
                   Outcome outcome) {
  const Compiler& compiler = checker.compiler();
  Failure failure{std::move(outcome)};
  if (!compiler.culprit({}).empty() && failure.outcome.verdict != Verdict::Divergent) {
    const Experiment experiment(checker, test_case, expected, failure.outcome);
    if (const std::optional<Parts> needed =
            experiment.needed_among(compiler.optional_parts(test_case))) {
      failure.blame = {*needed, compiler.culprit(*needed)};
      return failure;
    }
  }
  failure.flaky = !fails_alike(checker, failure, test_case, expected);
  return failure;
}

void refine_blame(Checker& checker, const Case& test_case, const Expectations& expected,
                  Failure& failure) {
  const Parts finer = checker.compiler().finer_parts(failure.blame.parts);
  if (finer.empty()) return;
  const Experiment experiment(checker, test_case, expected, failure.outcome);
  if (const std::optional<Parts> needed = experiment.needed_among(finer))
    failure.blame = {*needed, checker.compiler().culprit(*needed)};
}

bool fails_only_sometimes(Checker& checker, const Case& test_case, const Expectations& expected,
                          const Outcome& outcome) {
  constexpr std::chrono::seconds kSpareTime(2);
  const Failure without_blame{outcome};
  return is_flaky(
      outcome.verdict,
      [&] { return fails_alike(checker, without_blame, test_case, expected).has_value(); },
      kSpareTime);
}

std::optional<Outcome> fails_alike(Checker& checker, const Failure& failure, const Case& candidate,
                                   const Expectations& expected, Likeness likeness) {
  // An early back end of PyTorch is many times quicker than the last.
  const bool takes_short_cut = candidate.torch != nullptr && likeness != Likeness::Confirmed &&
                               !failure.blame.culprit.empty();
  const Parts* only = takes_short_cut ? &failure.blame.parts : nullptr;
  const auto is_the_failure = [&](const Outcome& outcome) {
    if (likeness == Likeness::AnyFinding && is_finding(outcome.verdict)) return true;
    // Where blame keeps the identity, an error may name another op in the same place.
    const bool has_symptom =
        is_alike(outcome, failure.outcome) ||
        (!failure.blame.culprit.empty() && outcome.verdict != Verdict::Mismatch &&
         without_op_names(outcome.symptom()) == without_op_names(failure.outcome.symptom()));
    return has_symptom && has_blame(checker, failure.blame, candidate, expected, outcome, only);
  };
  ReplayResult result =
      replay(checker, candidate,
             {.verdict = failure.outcome.verdict,
              .effort = likeness == Likeness::Confirmed ? Effort::Confirmed : Effort::Quick,
              .flakiness = failure.flaky ? Flakiness::Flaky : Flakiness::Steady,
              .is_the_failure = is_the_failure,
              .expected = &expected,
              .only = only});
  if (!result.still_fails) return std::nullopt;
  return std::move(result.outcome);
}

}  // namespace tgauge
