#pragma once

#include <mutex>

#include "corpus/ledger.h"
#include "triage/evidence.h"
#include "triage/investigation.h"
#include "triage/queue.h"

namespace tgauge {

struct TriageOptions {
  bool reduce = true;
  /// How many jobs share the triage. As many failures may wait for a similar one.
  int jobs = 1;
  ReportWriter report;
  /// Once this returns true, each reduction ends with its best case so far.
  std::function<bool()> cancelled = [] { return false; };
  /// Is called once for each cause, when its files are on the disk. Jobs may call it at once.
  std::function<void(const Finding&)> found;
};

/// One of a campaign's targets, with the checker that one job has for it.
struct JobTarget {
  Checker& checker;
  const TargetSetup& setup;
  const Profile& profile;
  /// The causes that the user has already seen on this target.
  const std::vector<Cause>& known;
};

/// Takes a campaign's failing cases to findings in its store. All jobs share one. Its lock guards
/// the store and the ledger, and is never held while a compiler or the reference runs.
class Triage {
 public:
  Triage(Store& store, TriageOptions options)
      : store_(store), options_(std::move(options)), queue_(options_.jobs), ledger_(store) {}

  /// Retests the store's findings on this target, and finishes the reductions that were cut short,
  /// for as long as `has_time`. Returns the findings that now pass.
  std::vector<FixedFinding> retest_stored(const JobTarget& target, const Contract& contract,
                                          const std::function<bool()>& has_time);
  void note(const Retests& retests);

  /// Counts the failure towards a finding at once, if it has a cause that was reduced often enough.
  /// Otherwise it saves the case under unreduced/, and queues it.
  void submit(const JobTarget& target, QueuedFailure failure);
  /// Counts an error that has no blame yet towards a finding with the same message, ops and traits,
  /// if failures pile up. That spares two runs of the compiler. Says whether it did.
  bool count_usual_error(const JobTarget& target, const QueuedFailure& failure);
  /// Reduces and files the next queued failure, and returns false if none is ready. `targets` are
  /// the calling job's. A job that `is_idle` gets false only if the queue is empty.
  bool reduce_next(std::span<const JobTarget> targets, bool is_idle);
  size_t count_waiting() const { return queue_.count_waiting(); }

  /// Saves a stream, unless the folder has a copy that got further. With `recounts`, it also brings
  /// the findings' counts up to date.
  void checkpoint(const Stream& stream, bool recounts);

  /// The findings that this invocation has met, and the stored ones that aren't fixed, by id.
  std::vector<Finding> standing() const;
  size_t count_stored() const;
  /// Whether this invocation has met a finding that the user hasn't seen.
  bool has_news() const;

 private:
  /// What this invocation knows of a finding.
  struct Status {
    bool known = true;
    bool announced = false;
    int64_t reductions = 0;
    /// The other forms that its cause has taken, and whether their cases were traced.
    std::vector<std::pair<Cause, bool>> forms;
  };

  /// Returns the id of a standing finding with at least so many reductions, if an experiment bears
  /// out that the failure has its cause.
  std::optional<std::string> matching_finding(Investigation& investigation,
                                              const TargetSetup& setup, int64_t least_reductions,
                                              bool needs_experiment = true);
  /// The same for a failure that may go unreduced because its cause is a usual one.
  std::optional<std::string> usual_finding(const JobTarget& target, const QueuedFailure& failure);
  bool looks_usual(const JobTarget& target, const QueuedFailure& failure) const;
  /// Returns the id of the finding.
  std::string reduce_and_file(const JobTarget& target, const QueuedFailure& failure);
  /// Returns the finding, and the case that its last reduction started from.
  std::pair<Finding, Case> reduce(Investigation& investigation, const JobTarget& target) const;
  /// Retests the stored finding that `made` would count towards, unless this invocation has.
  void retest_earlier(const JobTarget& target, const Finding& made);
  /// Stores `made`, unless its cause has a better case already, and returns the stored finding.
  /// `id_of_made` is called under the lock.
  Finding store(const JobTarget& target, Finding made, const Case& original,
                const std::function<std::string()>& id_of_made);
  /// Counts one more reduction of a stored finding, and announces the finding after the first.
  void count_reduction(Finding stored, const Finding& made);

  Store& store_;
  TriageOptions options_;
  ReductionQueue queue_;

  mutable std::mutex mutex_;
  Ledger ledger_;
  std::map<std::string, Status> standing_;
  std::optional<int64_t> stored_cases_;
};

/// Throws the `InternalError` that tells the user on which case Tensorgauge itself failed. `saved`
/// is the case's file, or empty.
[[noreturn]] void broken_on_case(const std::logic_error& error, const Origin& origin,
                                 const fs::path& saved);

}  // namespace tgauge
