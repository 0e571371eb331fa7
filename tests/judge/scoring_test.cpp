#include <cmath>

#include "judge/scoring/scores.h"
#include "tests/support/catch.h"

namespace tgauge::testing {
namespace {

using contest::Leaderboard;
using contest::Result;

Result crashed() { return {Verdict::Crash}; }
Result flaky(Verdict verdict) { return {.verdict = verdict, .flaky = true}; }
Result crashed_in(const std::string& op) {
  return {.verdict = Verdict::Crash, .cause = Cause{Verdict::Crash, "SIGSEGV", "", false, {op}}};
}
Result took(double seconds, double noise = 0) {
  return {.timing = contest::Timing{{}, seconds, seconds - noise, seconds + noise}};
}

/// An admitted case, with a result for each compiler. A hidden one has no author.
contest::Entry entry(const std::string& author, const std::string& identity,
                     std::vector<Result> results) {
  return {.author = author,
          .name = author + "/" + identity,
          .admitted = true,
          .identity = identity,
          .results = std::move(results)};
}

/// Scores the entries, on a compiler by each of `compiler_authors`.
Leaderboard scored(const std::vector<std::string>& compiler_authors,
                   std::vector<contest::Entry> entries, const judge::Scoring& scoring = {}) {
  Leaderboard board{.entries = std::move(entries)};
  std::vector<std::string> authors;
  for (const contest::Entry& one : board.entries) {
    if (!one.is_hidden()) authors.push_back(one.author);
  }
  for (const std::string& author : compiler_authors) board.compilers.push_back({author, author});
  judge::score(board, authors, {.scoring = scoring});
  std::ranges::sort(board.compiler_scores, {}, &contest::CompilerScore::compiler);
  return board;
}

const contest::AuthorScore& of(const Leaderboard& board, const std::string& author) {
  const auto found = std::ranges::find(board.authors, author, &contest::AuthorScore::author);
  REQUIRE(found != board.authors.end());
  return *found;
}

std::vector<int64_t> speed_ranks(const Leaderboard& board) {
  std::vector<int64_t> ranks(board.compiler_scores.size());
  std::ranges::transform(board.compiler_scores, ranks.begin(), &contest::CompilerScore::speed_rank);
  return ranks;
}

TEST_CASE("an author gets one point for each other compiler that breaks, and ties share a rank") {
  const Leaderboard board =
      scored({"ada", "x", "y"},
             {entry("ada", "1", {crashed(), crashed(), {}}), entry("ada", "2", {{}, crashed(), {}}),
              entry("bob", "3", {crashed(), {}, {}}), entry("cy", "4", {{}, {}, {}})});
  CHECK(of(board, "ada").score == 1);
  CHECK(of(board, "bob").score == 1);
  CHECK(of(board, "cy").score == 0);
  CHECK(of(board, "ada").rank == 1);
  CHECK(of(board, "bob").rank == 1);
  CHECK(of(board, "cy").rank == 3);
}

TEST_CASE("a case that two authors submitted counts, is shared or is void") {
  const auto score = [](judge::Copies copies) {
    const Leaderboard board =
        scored({"x"}, {entry("ada", "1", {crashed()}), entry("bob", "1", {crashed()})},
               {.copies = copies});
    return of(board, "bob").score;
  };
  CHECK(score(judge::Copies::Count) == 1);
  CHECK(score(judge::Copies::Share) == 0.5);
  CHECK(score(judge::Copies::Void) == 0);
}

TEST_CASE("a flaky failure counts unless the rules ignore it, and a flaky timeout never does") {
  const auto score = [](Verdict verdict, bool counts) {
    const Leaderboard board =
        scored({"x"}, {entry("ada", "1", {flaky(verdict)})}, {.flaky_counts = counts});
    return of(board, "ada").score;
  };
  CHECK(score(Verdict::Crash, true) == 1);
  CHECK(score(Verdict::Crash, false) == 0);
  CHECK(score(Verdict::Timeout, true) == 0);
}

TEST_CASE("by cause, each cause is a point, and the organiser can join two") {
  const std::vector entries = {entry("ada", "1", {crashed_in("Sin")}),
                               entry("ada", "2", {crashed_in("Sin")}),
                               entry("ada", "3", {crashed_in("Exp")})};
  const Leaderboard board = scored({"x"}, entries, {.by_cause = true});
  CHECK(of(board, "ada").score == 2);
  const judge::Group joined{
      .name = "one bug", .causes = {board.entries[0].results[0].group}, .cases = {"ada/3"}};
  CHECK(of(scored({"x"}, entries, {.by_cause = true, .groups = {joined}}), "ada").score == 1);
}

TEST_CASE("each author weighs the same in correctness, and hidden cases have their share") {
  std::vector entries = {entry("ada", "1", {{}}), entry("ada", "2", {{}}), entry("ada", "3", {{}}),
                         entry("bob", "4", {crashed()}), entry("x", "5", {{}})};
  CHECK(scored({"x"}, entries).compiler_scores[0].correctness == 0.5);
  entries.push_back(entry("", "6", {{}}));
  CHECK(scored({"x"}, entries, {.hidden_share = 0.25}).compiler_scores[0].correctness == 0.625);
}

TEST_CASE("speeds that noise or a small lead can't separate share a rank") {
  const auto ranks = [](const Result& first, const Result& second) {
    return speed_ranks(scored({"x", "y"}, {entry("ada", "1", {first, second})}));
  };
  CHECK(ranks(took(1), took(1.2)) == std::vector<int64_t>{1, 2});
  CHECK(ranks(took(1.2), took(1)) == std::vector<int64_t>{2, 1});
  CHECK(ranks(took(1), took(1.04)) == std::vector<int64_t>{1, 1});
  CHECK(ranks(took(1, 0.2), took(1.2)) == std::vector<int64_t>{1, 1});
}

TEST_CASE("a case without an answer takes the cap on time, so refusing it never pays") {
  const std::vector entries = {entry("ada", "1", {took(1), took(2)}),
                               entry("ada", "2", {{Verdict::Unsupported}, took(1)})};
  const Leaderboard board = scored({"x", "y"}, entries);
  CHECK(std::abs(board.compiler_scores[0].speed - std::sqrt(1.0 / 20)) < 1e-12);
  CHECK(speed_ranks(board) == std::vector<int64_t>{2, 1});
  CHECK(speed_ranks(scored({"x", "y"}, entries, {.correctness_for_speed = 0.75})) ==
        std::vector<int64_t>{0, 1});
}

}  // namespace
}  // namespace tgauge::testing
