#pragma once

#include <optional>
#include <string>

#include "check/runs.h"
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

  /// Checks each run of the case, up to the first finding. The report borrows from `latest()`, and
  /// so lasts until the next call.
  CheckReport check(const std::string& path);
  /// The run that the last report speaks of. Empty if it couldn't be read.
  const std::optional<Case>& latest() const { return latest_; }
  Checker& checker() { return checker_; }

  /// The exit status for the cases so far. `found` says whether any of them fails the command, and
  /// `is_judged` whether enough of them was judged.
  Exit status(bool found, bool is_judged) const;
  const Tally& tally() const { return tally_; }

 private:
  /// What a case's runs so far have left for the next.
  struct History {
    CompiledOnce compiled;
    std::vector<Run> runs;
  };

  /// Sets `test_case` once the run is read.
  Outcome check_run(const std::string& path, const RunFiles& run, History& history,
                    std::optional<Case>& test_case);
  /// Notes in `report` which run the outcome speaks of.
  Outcome check_runs(const std::string& path, CheckReport& report);

  CaseChecks checks_;
  Checker checker_;
  std::optional<Case> latest_;
  Tally tally_;
};

}  // namespace tgauge::cli
