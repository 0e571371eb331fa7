#include "judge/scoring/speed.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "judge/median.h"
#include "judge/scoring/counting.h"

namespace tgauge::judge {
namespace {

using namespace contest;  // NOLINT(google-build-using-namespace): this file is about nothing else

/// A few runs in a row can agree more closely than the same runs a minute later would.
constexpr double kLeastLead = 1.05;

/// Returns `nullopt` unless the compiler got the case right and was timed on it.
std::optional<Timing> timing_of(const Leaderboard& board, const Entry& entry, size_t compiler,
                                const Scoring& rules) {
  if (!counts_for(entry, board.compilers[compiler])) return std::nullopt;
  const Result& result = entry.results[compiler];
  return counts_as_failure(result, rules) ? std::nullopt : result.timing;
}

/// For each entry, the shortest run among the entered compilers, or among the organiser's. Those
/// run in a worker that is up already, so the two kinds don't compare.
std::vector<double> best_times(const Leaderboard& board, bool of_entered, const Scoring& rules) {
  std::vector<double> best(board.entries.size(), INFINITY);
  for (size_t compiler = 0; compiler < board.compilers.size(); ++compiler) {
    if (board.compilers[compiler].is_entered() != of_entered) continue;
    for (size_t i = 0; i < best.size(); ++i) {
      if (const auto timing = timing_of(board, board.entries[i], compiler, rules))
        best[i] = std::min(best[i], timing->run);
    }
  }
  return best;
}

/// How far a sum may be off in one direction, given how far each of its terms was seen to be.
class Noise {
 public:
  void add(double deviation) {
    sum_ += deviation;
    squares_ += deviation * deviation;
  }
  /// Over many terms, the deviations mostly cancel.
  double bound() const { return std::min(sum_, 2 * std::sqrt(squares_)); }

 private:
  double sum_ = 0;
  double squares_ = 0;
};

/// A compiler's time on one case, and the best that any had.
struct Race {
  Timing own;
  double best;
};

void set_speed(const std::map<std::string, std::vector<Race>>& by_author, CompilerScore& score) {
  double log_speed = 0;
  // Kept apart, so that a slow compiler can't widen its way up with one run that is slower still.
  Noise slower;
  Noise faster;
  for (const auto& [author, races] : by_author) {
    const double weight = 1 / static_cast<double>(by_author.size() * races.size());
    for (const auto& [own, best] : races) {
      log_speed += weight * std::log(best / own.run);
      slower.add(weight * std::log(own.most / own.run));
      faster.add(weight * std::log(own.run / own.least));
    }
  }
  score.speed = std::exp(log_speed);
  score.least_speed = std::exp(log_speed - slower.bound());
  score.most_speed = std::exp(log_speed + faster.bound());
}

void score_speed(const Leaderboard& board, const std::vector<double>& best, const Rules& rules,
                 CompilerScore& score) {
  // No right answer takes longer than the cap, so withholding one never pays.
  const double cap = std::chrono::duration<double>(rules.runs.time).count();
  const Timing unanswered{std::nullopt, cap, cap, cap};
  std::set<std::string> seen;
  std::map<std::string, std::vector<Race>> races;
  std::vector<double> compiles;
  std::vector<double> runs;
  std::vector<double> spreads;
  for (size_t i = 0; i < board.entries.size(); ++i) {
    const Entry& entry = board.entries[i];
    if (!counts_for(entry, board.compilers[score.compiler]) || std::isinf(best[i]) ||
        !seen.insert(entry.identity).second)
      continue;
    const std::optional<Timing> timing = timing_of(board, entry, score.compiler, rules.scoring);
    races[entry.author].push_back({timing.value_or(unanswered), best[i]});
    if (!timing) continue;
    if (timing->compile) compiles.push_back(*timing->compile);
    runs.push_back(timing->run);
    spreads.push_back(timing->spread());
  }
  score.timed = std::ssize(runs);
  if (runs.empty()) return;
  set_speed(races, score);
  if (!compiles.empty()) score.compile_seconds = median(compiles);
  score.run_seconds = median(runs);
  score.spread = median(spreads);
}

}  // namespace

void score_speeds(Leaderboard& board, const Rules& rules) {
  const std::array best = {best_times(board, false, rules.scoring),
                           best_times(board, true, rules.scoring)};
  std::vector<CompilerScore*> ranked;
  for (CompilerScore& score : board.compiler_scores) {
    const bool is_entered = board.compilers[score.compiler].is_entered();
    score_speed(board, best[is_entered ? 1 : 0], rules, score);
    if (is_entered && score.timed > 0 && score.correctness >= rules.scoring.correctness_for_speed)
      ranked.push_back(&score);
  }
  for (CompilerScore* score : ranked) {
    score->speed_rank = 1 + std::ranges::count_if(ranked, [&](const CompilerScore* other) {
                          return other->least_speed > kLeastLead * score->most_speed;
                        });
  }
}

}  // namespace tgauge::judge
