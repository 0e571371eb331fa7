#pragma once

#include <string>
#include <vector>

#include "corpus/finding.h"

/// The cases of a corpus that are known to fail, target by target.
namespace tgauge {

struct ExpectedFailure {
  /// The case's path inside the corpus.
  std::string name;
  std::string target;
  std::string fault;
  Verdict verdict = Verdict::Mismatch;
  /// It may also pass.
  bool flaky = false;
  std::string reason;

  bool applies_to(const TargetSetup& setup) const {
    return target == setup.target && fault == setup.fault;
  }
  bool operator==(const ExpectedFailure&) const = default;
};

/// How a verdict compares with what was expected. Those that fail a run come last.
enum class Standing : uint8_t {
  Passed,
  NotJudged,
  FailedAsExpected,
  Invalid,
  NewFailure,
  UnexpectedPass,
  ChangedVerdict,
};

constexpr bool is_surprise(Standing standing) { return standing >= Standing::NewFailure; }
std::string_view to_string(Standing standing);
/// `expected` is null for a case that should pass.
Standing standing_of(Verdict verdict, const ExpectedFailure* expected);

class ExpectedFailures {
 public:
  static ExpectedFailures read(const fs::path& path);
  /// One entry a line, sorted, so that the file diffs well.
  void write(const fs::path& path) const;

  const std::vector<ExpectedFailure>& entries() const { return entries_; }
  /// Null also for a divergence that may need a baseline, if the run had none and left elements
  /// open.
  const ExpectedFailure* find(std::string_view name, const TargetSetup& setup,
                              const Outcome& outcome) const;

  /// From now on, expects this finding, or else none. An entry keeps the reason that it has.
  void expect(const std::string& name, const TargetSetup& setup, Verdict verdict,
              const std::string& reason);

 private:
  std::vector<ExpectedFailure> entries_;
};

}  // namespace tgauge
