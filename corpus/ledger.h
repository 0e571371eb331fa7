#pragma once

#include <map>

#include "corpus/store/store.h"

namespace tgauge {

/// Keeps one finding for each cause of each compiler, in memory and in a store.
class Ledger {
 public:
  explicit Ledger(Store& store);

  /// By id.
  const std::map<std::string, Finding>& findings() const { return findings_; }

  /// Stores these, and marks the findings whose cases passed. Such a one accounts for no other
  /// failure, and the next case of its cause takes its place.
  void note(const Retests& retests);

  /// The id under which this failure belongs: a stored finding's, or else its own.
  std::string id_for(const Finding& failure) const;

  /// The stored finding under this failure's id, if `file` would keep it. Returns null if the
  /// failure is the first under its id, or has a better case.
  const Finding* kept_over(const Finding& failure) const;

  /// Files a failure under its id, if it is the first there or has a better case. `write` then
  /// makes its folder. Gives the finding that stands for it, which gains `counts` either way.
  const Finding& file(Finding failure, const std::function<void(Finding&, const fs::path&)>& write,
                      const Counts& counts = {});

  /// Copies the database's counts into the findings.
  void recount();

 private:
  void set_counts(Finding& finding, const Counts& counts);

  Store& store_;
  std::map<std::string, Finding> findings_;
  /// By id.
  std::map<std::string, Counts> counts_;
};

/// One that still fails, and then the smaller. Ties go to the earlier case, so that the result
/// doesn't depend on which job came first.
bool has_better_case(const Finding& one, const Finding& other);

}  // namespace tgauge
