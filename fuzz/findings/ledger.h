#pragma once

#include <map>

#include "corpus/store.h"

namespace tgauge {

/// Keeps one finding for each cause, in memory and in a store.
class Ledger {
 public:
  /// With `resumes`, counts go on from the stored ones. Otherwise the same cases come again, and
  /// are counted afresh.
  Ledger(Store& store, const Subject& subject, bool resumes, std::vector<Cause> known);

  /// A cause that has come up often, and that a failure which isn't reduced yet could have.
  std::optional<std::pair<std::string, Cause>> usual_suspect(const Cause& unreduced) const;
  void count_again(const std::string& id);
  const std::vector<Cause>& known() const { return known_; }

  struct Filing {
    const Finding& finding;
    /// It is this run's first of its cause.
    bool is_first;
    /// Its case has become the cause's stored one.
    bool is_stored;
  };
  Filing file(Finding finding, const Case& original);

  /// Those of this run.
  const std::vector<Finding>& findings() const { return findings_; }

 private:
  Store& store_;
  bool resumes_;
  std::vector<Cause> known_;
  /// By id, those of earlier runs included.
  std::map<std::string, Cause> causes_;
  std::map<std::string, int64_t> reductions_;
  std::vector<Finding> findings_;
};

}  // namespace tgauge
