#pragma once

#include <map>
#include <span>

#include "check/checker.h"
#include "fuzz/choice_file.h"
#include "fuzz/guided/entry.h"

namespace tgauge::guided {

/// Each of these may be empty.
struct DifferentialOptions {
  /// Only the cases for this target and this contract run.
  std::string_view target;
  std::string_view contract;
  /// A planted fault. Only the cases on which it can show run.
  std::string_view fault;
};

/// Generates a case from bytes, and checks it against the built-in pipeline.
class Differential {
 public:
  /// Rejects options under which no case would run.
  explicit Differential(const DifferentialOptions& options);

  /// Throws `InternalError` for a finding.
  Admission check(std::span<const uint8_t> bytes);
  /// Bytes for a case that `check` runs: a mutant of the graph in `bytes`, or a new case.
  ChoiceBytes mutated(std::span<const uint8_t> bytes, uint64_t seed) const;

 private:
  /// By a setting's target and contract.
  std::map<std::pair<std::string_view, std::string_view>, Checker> checkers_;
};

/// Throws `InternalError` if the outcome is a finding.
void expect_no_finding(const Outcome& outcome);

}  // namespace tgauge::guided
