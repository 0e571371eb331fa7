#include "reports/contest/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "reports/html/figures.h"

namespace tgauge::contest {
namespace {

std::string rank_text(int64_t rank) { return rank > 0 ? std::to_string(rank) : "-"; }

std::string problems_text(const Leaderboard& board) {
  std::string text;
  for (const Compiler& compiler : board.compilers) {
    if (!compiler.problem.empty())
      text += fmt::format("{}: compiler refused: {}\n", printable(compiler.name),
                          printable(compiler.problem));
  }
  return text;
}

std::string speed_text(const CompilerScore& score) {
  if (score.timed == 0) return fmt::format("{:>7}{:>10}{:>10}{:>8}", "-", "-", "-", "-");
  return fmt::format("{:>7.2f}{:>10}{:>10}{:>7.0f}%", score.speed,
                     score.compile_seconds ? seconds_text(*score.compile_seconds) : "-",
                     seconds_text(score.run_seconds), 100 * score.spread);
}

}  // namespace

std::string seconds_text(double seconds) {
  return seconds < 0.9995 ? fmt::format("{:.3g} ms", 1000 * seconds)
                          : fmt::format("{:.2f} s", seconds);
}

std::string share_text(double share) {
  constexpr int64_t kSteps = 1'000'000'000;
  return html::percentage(std::llround(share * kSteps), kSteps);
}

std::string score_text(double score) { return fmt::format("{}", std::round(100 * score) / 100); }

std::string entry_text(const Leaderboard& board, const Entry& entry, const Style& style) {
  constexpr size_t kMostNamed = 5;
  if (entry.is_hidden()) return "";
  if (!entry.admitted)
    return fmt::format("{}: {}: {}\n", printable(entry.path), style.bold("refused"),
                       printable(entry.reason));
  std::vector<std::string> broken;
  for (size_t i = 0; i < entry.results.size(); ++i) {
    const Result& result = entry.results[i];
    if (result.failed() && board.compilers[i].problem.empty())
      broken.push_back(fmt::format("{}{} on {}", result.flaky ? "flaky " : "",
                                   style.verdict(result.verdict),
                                   printable(board.compilers[i].name)));
  }
  if (const size_t all = broken.size(); all > kMostNamed + 1) {
    broken.resize(kMostNamed);
    broken.push_back(fmt::format("and {} more", all - kMostNamed));
  }
  std::vector<std::string> parts{"admitted"};
  if (!entry.reason.empty()) parts.push_back(printable(entry.reason));
  if (!entry.same_as.empty()) parts.push_back("the same as " + printable(entry.same_as));
  if (!broken.empty()) parts.push_back(join(broken));
  return fmt::format("{}: {}\n", printable(entry.path), join(parts, "; "));
}

std::string admission_text(const Leaderboard& board) {
  const int64_t hidden = std::ranges::count_if(board.entries, &Entry::is_hidden);
  const int64_t admitted = std::ranges::count_if(board.entries, &Entry::admitted) - hidden;
  return problems_text(board) + fmt::format("{} of {} admitted under {}\n", admitted,
                                            counted(std::ssize(board.entries) - hidden, "case"),
                                            printable(board.contract));
}

// Names come last, since they may have any length.
std::string scores_text(const Leaderboard& board, const fs::path& folder, const Style& style) {
  std::string text =
      admission_text(board) + "\n" + style.bold("rank  points  admitted  refused  author") + "\n";
  for (const AuthorScore& score : board.authors)
    text += fmt::format("{:>4}{:>8}{:>10}{:>9}  {}\n", score.rank, score_text(score.score),
                        score.admitted, score.refused, printable(score.author));
  text += "\n" + style.bold("rank  correct  failed  speed   compile       run  spread  compiler") +
          "\n";
  for (const CompilerScore& score : board.compiler_scores) {
    text += fmt::format("{:>4}{:>9}{:>8}{}  {}\n", rank_text(score.rank),
                        share_text(score.correctness), score.failed, speed_text(score),
                        printable(board.compilers[score.compiler].name));
  }
  return text + fmt::format("\nwrote {}\n", printable((folder / "leaderboard.html").string()));
}

}  // namespace tgauge::contest
