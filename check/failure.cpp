#include "check/failure.h"

#include <algorithm>
#include <chrono>
#include <sstream>

namespace tgauge {
namespace {

using namespace std::chrono_literals;

/// Enough to see a failure of one run in three, 99 times out of 100.
constexpr int kFlakyTries = 12;

Outcome screen(Checker& checker, const Case& subject, const Expectations& expected,
               const Outcome& sought, const Parts* only = nullptr) {
  // Waiting out every hang would make a reduction take hours. The last check gets the full time.
  const std::chrono::milliseconds patience =
      sought.verdict == Verdict::Timeout ? checker.patience() : checker.utmost_patience();
  return checker.check(subject, {.expected = &expected,
                                 .confirm = false,
                                 .ask_baseline = sought.verdict == Verdict::Divergent,
                                 .only = only,
                                 .time_limit = patience});
}

/// Asks whether one failure of one case is there with fewer parts of the compiler.
class Experiment {
 public:
  Experiment(Checker& checker, const Case& subject, Expectations expected, const Outcome& outcome)
      : checker_(checker), subject_(subject), expected_(std::move(expected)), outcome_(outcome) {
    // Another output may be wrong for another reason.
    for (size_t i = 0; outcome.wrong && i < expected_.size(); ++i) {
      if (i != outcome.wrong->output) expected_[i].allow_anything();
    }
  }

  bool fails_with(const Parts& kept) const {
    const Outcome partial = screen(checker_, subject_, expected_, outcome_, &kept);
    // A stray access shows as one thing under memory checks, and as another without them.
    const bool strays =
        partial.verdict == Verdict::MemoryError || outcome_.verdict == Verdict::MemoryError;
    return partial.symptom() == outcome_.symptom() || (strays && is_finding(partial.verdict));
  }

  /// Parts that are enough for the failure, none of which can be left out. Later ones go first,
  /// so the earliest that is wrong stays. Nothing, if it doesn't show even with all of them.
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
  const Case& subject_;
  Expectations expected_;
  const Outcome& outcome_;
};

bool is_alike(const Outcome& outcome, const Outcome& original) {
  // Narrower enclosures may show which of two diverging answers is wrong.
  if (original.verdict == Verdict::Divergent && outcome.wrong) return true;
  return outcome.symptom() == original.symptom() &&
         (!outcome.special_values || original.special_values);
}

std::string without_op_names(const std::string& text) {
  std::istringstream words(text);
  std::string rest;
  for (std::string word; words >> word;) rest += find_op(word) != nullptr ? " " : word + " ";
  return rest;
}

bool has_blame(Checker& checker, const Blame& blame, const Case& candidate,
               const Expectations& expected, const Outcome& outcome) {
  if (blame.culprit.empty()) return true;
  const Experiment experiment(checker, candidate, expected, outcome);
  if (blame.parts.empty()) return experiment.fails_with({});
  // A case that asks for just those parts has failed with them already.
  return !experiment.fails_with({}) &&
         (checker.compiler().optional_parts(candidate) == blame.parts ||
          experiment.fails_with(blame.parts));
}

}  // namespace

Failure study(Checker& checker, const Case& subject, const Expectations& expected,
              Outcome outcome) {
  const Compiler& compiler = checker.compiler();
  Failure failure{std::move(outcome)};
  if (!compiler.culprit({}).empty() && failure.outcome.verdict != Verdict::Divergent) {
    const Experiment experiment(checker, subject, expected, failure.outcome);
    if (const std::optional<Parts> needed =
            experiment.needed_among(compiler.optional_parts(subject))) {
      failure.blame = {*needed, compiler.culprit(*needed)};
      return failure;
    }
  }
  failure.flaky = !recurs(checker, failure, subject, expected);
  return failure;
}

double recurrence(Checker& checker, const Case& subject, const Expectations& expected,
                  const Outcome& outcome) {
  const auto deadline = std::chrono::steady_clock::now() + 2s;
  double runs = 0;
  double failures = 0;
  do {
    ++runs;
    failures += is_alike(screen(checker, subject, expected, outcome), outcome) ? 1 : 0;
  } while (runs < kFlakyTries && std::chrono::steady_clock::now() < deadline);
  return failures / runs;
}

std::optional<Outcome> recurs(Checker& checker, const Failure& failure, const Case& candidate,
                              const Expectations& expected, Likeness likeness) {
  for (int tries = failure.flaky ? kFlakyTries : 1; tries > 0; --tries) {
    Outcome outcome = likeness == Likeness::Confirmed
                          ? checker.check(candidate, {.expected = &expected})
                          : screen(checker, candidate, expected, failure.outcome);
    if (likeness == Likeness::AnyFinding && is_finding(outcome.verdict)) return outcome;
    // Where blame keeps the identity, an error may name another op in the same place.
    const bool fails =
        is_alike(outcome, failure.outcome) ||
        (!failure.blame.culprit.empty() && outcome.verdict != Verdict::Mismatch &&
         without_op_names(outcome.symptom()) == without_op_names(failure.outcome.symptom()));
    if (fails && has_blame(checker, failure.blame, candidate, expected, outcome)) return outcome;
  }
  return std::nullopt;
}

}  // namespace tgauge
