#pragma once

#include <mutex>

#include "corpus/ledger.h"
#include "fuzz/findings/evidence.h"
#include "fuzz/findings/investigation.h"

namespace tgauge {

struct TriageOptions {
  bool reduce = true;
  ReportWriter report;
  /// Ends a reduction early.
  std::function<bool()> cancelled;
  /// Is told of each cause once, when its files are on the disk.
  std::function<void(const Finding&)> found;
};

/// A campaign's target, as one job has it.
struct Defendant {
  Checker& checker;
  const Subject& subject;
  const Profile& profile;
  /// The causes that the user has seen on it.
  const std::vector<Cause>& known;
};

/// Takes failing cases to findings in a store. All jobs share one.
class Triage {
 public:
  Triage(Store& store, TriageOptions options)
      : store_(store), ledger_(store), options_(std::move(options)) {}

  /// Runs the cases of this target's stored findings again, and finishes their reductions, for as
  /// long as `has_time`. Gives those that now pass. The others stand.
  std::vector<FixedFinding> recall(const Defendant& on, const Contract& contract,
                                   const std::function<bool()>& has_time);
  void note(const Retests& retests);

  /// Gives the id of the finding that the failure came down to.
  std::string handle(const Defendant& on, const Case& failing, const Outcome& outcome,
                     const Expectations& expected);

  /// Saves a stream, unless the folder has a copy that got further. With `recounts`, the findings'
  /// counts follow.
  void checkpoint(const Stream& stream, bool recounts);

  /// Those that this invocation has met or recalled, by id.
  std::vector<Finding> standing() const;
  size_t count_stored() const;
  /// Whether this invocation has met one that the user hasn't seen.
  bool has_news() const;

 private:
  struct Status {
    bool known = true;
    bool announced = false;
    int64_t reductions = 0;
  };

  std::optional<std::string> standing_cause(Investigation& investigation, const Subject& subject,
                                            int64_t least_reductions);
  /// Gives the case that it started from last.
  Case reduce(Investigation& investigation, const Profile& profile) const;
  Finding conclude(Investigation& investigation, const Defendant& on) const;
  std::string file(const Defendant& on, Finding made, const Case& original);
  const Finding& store(const Defendant& on, Finding made, const Case& original);

  Store& store_;
  mutable std::mutex mutex_;
  Ledger ledger_;
  TriageOptions options_;
  std::map<std::string, Status> standing_;
  std::optional<int64_t> stored_cases_;
};

}  // namespace tgauge
