#pragma once

#include <optional>
#include <string>
#include <vector>

#include "corpus/cause.h"

/// What a contest came to.
namespace tgauge::contest {

/// In seconds, by the judge's clock.
struct Timing {
  /// Nothing, for a compiler that compiles as it runs.
  std::optional<double> compile;
  /// The median of the runs on fresh inputs, and their extremes.
  double run = 0;
  double least = 0;
  double most = 0;

  double spread() const { return run > 0 ? (most - least) / run : 0; }
};

/// How one compiler fared on one case.
struct Result {
  Verdict verdict = Verdict::Pass;
  std::string message;
  /// The failure didn't come every time.
  bool flaky = false;
  /// On which the failure came: 0 for the submitted ones, and else the number of a fresh set.
  int64_t inputs = 0;
  /// Files that show the failure, below the contest's folder. Only scoring by cause reduces.
  std::string evidence;
  std::string reduced;
  std::optional<Cause> cause;
  /// Under scoring by cause: its cause's id, or the name that the organiser gave it.
  std::string group;
  /// Only for a case that it got right, if not at the first try, and whose answer depends on its
  /// inputs.
  std::optional<Timing> timing;

  bool failed() const { return verdict != Verdict::Pass; }
};

/// A submitted case, or a hidden one.
struct Entry {
  /// Empty for a hidden case.
  std::string author;
  /// "ada/overflow.json" or "hidden case 7".
  std::string name;
  std::string path;
  bool admitted = false;
  /// Why it was refused, or what was ignored of an admitted one.
  std::string reason;
  /// The same for cases that differ only in names, dead nodes, schedule and file format.
  std::string identity;
  /// The name of the first entry with its identity, if that is another.
  std::string same_as;
  int64_t nodes = 0;
  double decided = 0;
  /// In the order of the compilers. Empty for a refused case.
  std::vector<Result> results;

  bool is_hidden() const { return author.empty(); }
};

struct Compiler {
  std::string name;
  /// Empty for one of the organiser's.
  std::string author;
  /// For one of the organiser's: its version, and the command that checks a case, less the case.
  std::string version;
  std::string replay;
  /// Why it was refused or couldn't be built. It then has no results that count.
  std::string problem;

  bool is_entered() const { return !author.empty(); }
};

struct Point {
  size_t compiler = 0;
  size_t entry = 0;

  double worth = 1;
};

struct AuthorScore {
  std::string author;
  int64_t rank = 0;
  double score = 0;
  int64_t admitted = 0;
  int64_t refused = 0;
  std::vector<Point> points;
};

struct CompilerScore {
  size_t compiler = 0;
  /// Among the entered compilers that qualify, and 0 for the others.
  int64_t rank = 0;
  int64_t speed_rank = 0;
  /// From 0 to 1, with each author's cases weighing the same together.
  double correctness = 0;
  /// Of the distinct cases that count for it.
  int64_t passed = 0;
  int64_t failed = 0;
  int64_t flaky = 0;
  int64_t timed = 0;
  /// The geometric mean of the best run time divided by its own, which is the cap on time where it
  /// gave no right answer.
  double speed = 0;
  /// What the noise in its runs leaves possible.
  double least_speed = 0;
  double most_speed = 0;
  /// Medians over the timed cases.
  std::optional<double> compile_seconds;
  double run_seconds = 0;
  double spread = 0;
};

struct Leaderboard {
  std::string title;
  std::string contract;
  uint64_t seed = 0;
  bool is_sandboxed = true;
  bool scores_causes = false;
  std::vector<Compiler> compilers;
  std::vector<Entry> entries;
  /// Best first.
  std::vector<AuthorScore> authors;
  std::vector<CompilerScore> compiler_scores;
};

}  // namespace tgauge::contest
