#pragma once

#include <map>
#include <string>

#include "corpus/expected_failures.h"
#include "corpus/minimisation.h"
#include "reports/terminal.h"

/// What the `corpus` commands say.
namespace tgauge {

/// One case of a corpus, beside what was expected of it.
struct Replay {
  /// The case's path inside the corpus.
  std::string name;
  CheckReport report;
  /// Null for a case that should pass.
  const ExpectedFailure* expected = nullptr;
  double seconds = 0;

  Standing standing() const { return standing_of(report.outcome.verdict, expected); }
};

/// "unexpected pass: mismatch was expected (its reason)". Empty if no failure was.
std::string expectation_text(const Replay& replay);

std::string replay_text(const Replay& replay, const Style& style);
std::string replay_line(const Replay& replay);
/// "9 cases: 7 pass, 2 expected-failure"
std::string standings_text(const std::map<Standing, int64_t>& counts);

std::string selection_text(const Selection& selection, const fs::path& out);
std::string selection_line(const Selection& selection, const fs::path& out);

}  // namespace tgauge
