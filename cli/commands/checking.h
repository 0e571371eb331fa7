#pragma once

#include <optional>
#include <string>

#include "cli/flags.h"
#include "cli/loading.h"
#include "reports/terminal.h"

/// What `check` and the `corpus` commands share.
namespace tgauge::cli {

struct CaseChecks {
  TargetFlags target;
  CaseFlags reading;
  double min_decided = kDefaultMinDecided;
  bool explain = false;
  bool stages = false;
  bool json = false;
};

/// Checks one case after another on one target, and goes on past a bad one.
class CaseChecker {
 public:
  explicit CaseChecker(const CaseChecks& checks);

  /// The report borrows from `latest()`, and so lasts until the next call.
  CheckReport check(const std::string& path);
  /// Empty if the case couldn't be read.
  const std::optional<Case>& latest() const { return latest_; }
  Checker& checker() { return checker_; }

  /// The exit status for the cases so far, if `found` says whether any of them fails the run.
  Exit status(bool found) const;
  const Tally& tally() const { return tally_; }

 private:
  Outcome load_and_check(const std::string& path);

  CaseChecks checks_;
  Checker checker_;
  std::optional<Case> latest_;
  Tally tally_;
};

}  // namespace tgauge::cli
