#include "reports/contest/csv.h"

#include <fmt/core.h>

#include <concepts>

#include "ir/base/text.h"

namespace tgauge::contest {
namespace {

/// One field of RFC 4180, which no spreadsheet takes for a formula.
class Cell {
 public:
  Cell(std::string_view text) {
    const std::string plain = printable(text);
    const size_t first = plain.find_first_not_of(' ');
    const bool is_formula = first != std::string::npos &&
                            std::string_view("=+-@").find(plain[first]) != std::string_view::npos;
    if (!is_formula && plain.find_first_of("\",; ") == std::string::npos) {
      field_ = plain;
      return;
    }
    field_ = is_formula ? "\"'" : "\"";
    for (const char c : plain) field_.append(c == '"' ? 2 : 1, c);
    field_ += '"';
  }
  Cell(const std::string& text) : Cell(std::string_view(text)) {}
  Cell(const char* text) : Cell(std::string_view(text)) {}
  Cell(bool flag) : field_(flag ? "true" : "false") {}
  Cell(int64_t number) : field_(std::to_string(number)) {}
  Cell(double number) : field_(fmt::format("{:.6g}", number)) {}

  template <class Number>
  static Cell only_if(bool is_known, Number number) {
    return is_known ? Cell(number) : Cell("");
  }

  operator std::string_view() const { return field_; }

 private:
  std::string field_;
};

std::string line(const std::vector<Cell>& cells) { return join(cells, ",") + "\r\n"; }

std::string authors_table(const Leaderboard& board) {
  std::string table = line({"rank", "author", "score", "admitted", "refused"});
  for (const AuthorScore& score : board.authors)
    table += line({score.rank, score.author, score.score, score.admitted, score.refused});
  return table;
}

std::string compilers_table(const Leaderboard& board) {
  std::string table =
      line({"rank", "compiler", "correctness", "passed", "failed", "flaky", "speed_rank", "speed",
            "timed", "compile_seconds", "run_seconds", "spread", "problem"});
  for (const CompilerScore& score : board.compiler_scores) {
    const Compiler& compiler = board.compilers[score.compiler];
    const bool is_timed = score.timed > 0;
    table += line(
        {Cell::only_if(score.rank > 0, score.rank), compiler.name, score.correctness, score.passed,
         score.failed, score.flaky, Cell::only_if(score.speed_rank > 0, score.speed_rank),
         Cell::only_if(is_timed, score.speed), score.timed,
         Cell::only_if(score.compile_seconds.has_value(), score.compile_seconds.value_or(0)),
         Cell::only_if(is_timed, score.run_seconds), Cell::only_if(is_timed, score.spread),
         compiler.problem});
  }
  return table;
}

std::string matrix_table(const Leaderboard& board) {
  std::vector<Cell> heading = {"case", "author", "admitted", "reason", "same_as"};
  for (const Compiler& compiler : board.compilers) heading.emplace_back(compiler.name);
  std::string table = line(heading);
  for (const Entry& entry : board.entries) {
    std::vector<Cell> cells = {entry.name, entry.author, entry.admitted, entry.reason,
                               entry.same_as};
    for (const Result& result : entry.results)
      cells.emplace_back(
          fmt::format("{}{}", to_string(result.verdict), result.flaky ? " (flaky)" : ""));
    cells.resize(heading.size(), "");
    table += line(cells);
  }
  return table;
}

std::string points_table(const Leaderboard& board) {
  std::string table = line(
      {"author", "compiler", "worth", "case", "verdict", "flaky", "cause", "evidence", "message"});
  for (const AuthorScore& score : board.authors) {
    for (const auto& [compiler, entry, worth] : score.points) {
      const Result& result = board.entries[entry].results[compiler];
      table += line({score.author, board.compilers[compiler].name, worth, board.entries[entry].name,
                     to_string(result.verdict), result.flaky, result.group, result.evidence,
                     result.message});
    }
  }
  return table;
}

}  // namespace

std::map<std::string, std::string> csv_files(const Leaderboard& board) {
  return {{"leaderboard.csv", authors_table(board)},
          {"compilers.csv", compilers_table(board)},
          {"matrix.csv", matrix_table(board)},
          {"points.csv", points_table(board)}};
}

}  // namespace tgauge::contest
