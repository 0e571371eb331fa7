#include "judge/scoring/scores.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "judge/scoring/causes.h"
#include "judge/scoring/counting.h"
#include "judge/scoring/speed.h"

namespace tgauge::judge {
namespace {

using namespace contest;  // NOLINT(google-build-using-namespace): this file is about nothing else

/// Sums in another order, or thirds, must not split a tie.
double rounded(double score) { return std::round(score * 1e9) / 1e9; }

/// Equal scores share a rank, and the next ranks are then left out.
template <class Score, class Value>
void rank_by(const std::vector<Score*>& scores, int64_t Score::* rank, Value Score::* value) {
  for (Score* score : scores)
    score->*rank = 1 + std::ranges::count_if(scores, [&](const Score* other) {
                     return other->*value > score->*value;
                   });
}

/// By identity.
std::map<std::string, double> worth_of_cases(const std::vector<Entry>& entries, Copies copies) {
  std::map<std::string, std::set<std::string>> authors;
  for (const Entry& entry : entries) {
    if (entry.admitted && !entry.is_hidden()) authors[entry.identity].insert(entry.author);
  }
  std::map<std::string, double> worth;
  for (const auto& [identity, names] : authors) {
    const double share = copies == Copies::Share ? 1 / static_cast<double>(names.size()) : 0;
    worth[identity] = names.size() == 1 || copies == Copies::Count ? 1 : share;
  }
  return worth;
}

void score_authors(Leaderboard& board, const std::vector<std::string>& authors,
                   const Scoring& rules) {
  const std::map<std::string, double> worth = worth_of_cases(board.entries, rules.copies);
  std::map<std::string, AuthorScore> scores;
  for (const std::string& author : authors) scores[author].author = author;
  for (const Entry& entry : board.entries) {
    if (!entry.is_hidden())
      ++(entry.admitted ? scores[entry.author].admitted : scores[entry.author].refused);
  }

  // Of the cases that earn one point, the most valuable and then the clearest is its evidence.
  const auto merit = [&](const Point& point) {
    const Entry& entry = board.entries[point.entry];
    return std::tuple(point.worth, !entry.results[point.compiler].flaky, -entry.nodes);
  };
  for (size_t compiler = 0; compiler < board.compilers.size(); ++compiler) {
    const std::vector<std::string> groups = rules.by_cause
                                                ? cause_groups(board, compiler, rules.groups)
                                                : std::vector<std::string>(board.entries.size());
    std::map<std::pair<std::string, std::string>, Point> best;
    for (size_t i = 0; i < board.entries.size(); ++i) {
      Entry& entry = board.entries[i];
      if (entry.admitted) entry.results[compiler].group = groups[i];
      if (entry.is_hidden() || !counts_for(entry, board.compilers[compiler]) ||
          !counts_as_failure(entry.results[compiler], rules))
        continue;
      const Point point{compiler, i, worth.at(entry.identity)};
      Point& held = best.try_emplace({entry.author, groups[i]}, point).first->second;
      if (merit(point) > merit(held)) held = point;
    }
    for (const auto& [key, point] : best) {
      if (point.worth > 0) scores[key.first].points.push_back(point);
      scores[key.first].score += point.worth;
    }
  }

  std::vector<AuthorScore*> all;
  all.reserve(scores.size());
  for (auto& [author, score] : scores) all.push_back(&score);
  for (AuthorScore* score : all) score->score = rounded(score->score);
  rank_by(all, &AuthorScore::rank, &AuthorScore::score);
  for (AuthorScore* score : all) board.authors.push_back(std::move(*score));
  std::ranges::sort(board.authors, {},
                    [](const AuthorScore& score) { return std::tie(score.rank, score.author); });
}

double mean_of(const std::vector<double>& values) {
  double sum = 0;
  for (const double value : values) sum += value;
  return sum / static_cast<double>(values.size());
}

void score_correctness(const Leaderboard& board, const Scoring& rules, CompilerScore& score) {
  // For each author, and for each distinct case of theirs: whether it survived every copy.
  std::map<std::string, std::map<std::string, bool>> survived;
  std::map<std::string, bool> survived_all;
  std::set<std::string> flaky;
  for (const Entry& entry : board.entries) {
    if (!counts_for(entry, board.compilers[score.compiler])) continue;
    const Result& result = entry.results[score.compiler];
    for (auto* cases : {&survived[entry.author], &survived_all})
      cases->try_emplace(entry.identity, true).first->second &= !counts_as_failure(result, rules);
    if (result.flaky) flaky.insert(entry.identity);
  }
  const auto passed_in = [](const auto& cases) {
    return std::ranges::count_if(cases, [](const auto& one) { return one.second; });
  };
  score.passed = passed_in(survived_all);
  score.failed = std::ssize(survived_all) - score.passed;
  score.flaky = std::ssize(flaky);

  std::vector<double> hidden;
  std::vector<double> submitted;
  for (const auto& [author, cases] : survived)
    (author.empty() ? hidden : submitted)
        .push_back(static_cast<double>(passed_in(cases)) / static_cast<double>(cases.size()));
  if (survived.empty()) return;
  const double of_hidden = mean_of(hidden.empty() ? submitted : hidden);
  const double of_submitted = mean_of(submitted.empty() ? hidden : submitted);
  score.correctness = rounded(std::lerp(of_submitted, of_hidden, rules.hidden_share));
}

void score_compilers(Leaderboard& board, const Rules& rules) {
  std::vector<CompilerScore>& scores = board.compiler_scores;
  scores.resize(board.compilers.size());
  std::vector<CompilerScore*> entered;
  for (size_t i = 0; i < scores.size(); ++i) {
    scores[i].compiler = i;
    score_correctness(board, rules.scoring, scores[i]);
    if (board.compilers[i].is_entered() && board.compilers[i].problem.empty())
      entered.push_back(&scores[i]);
  }
  rank_by(entered, &CompilerScore::rank, &CompilerScore::correctness);
  score_speeds(board, rules);
  std::ranges::sort(scores, {}, [](const CompilerScore& score) {
    return std::tuple(score.rank == 0, -score.correctness, score.compiler);
  });
}

}  // namespace

void score(Leaderboard& board, const std::vector<std::string>& authors, const Rules& rules) {
  score_authors(board, authors, rules.scoring);
  score_compilers(board, rules);
}

}  // namespace tgauge::judge
