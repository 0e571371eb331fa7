#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <set>
#include <string>

#include "ir/case/verdict.h"
#include "ir/graph/graph.h"

namespace tgauge {

/// How some cases fared on a target.
struct Tally {
  /// In the order of `kAllDTypes`.
  using ByDType = std::array<int64_t, kAllDTypes.size()>;

  int64_t cases = 0;
  std::array<int64_t, kVerdictNames.size()> verdicts{};
  int64_t nodes = 0;
  int64_t elements = 0;
  int64_t decided_elements = 0;
  /// The sum of each case's decided share.
  double judged = 0;
  /// The nodes, by op and by the dtype of the operand that the op is typed by.
  std::map<std::string, ByDType, std::less<>> ops;
  /// The nodes, by the dtype of their first result.
  ByDType dtypes{};
  /// Why cases were unsupported, without the details.
  std::map<std::string, int64_t> refusals;
  /// For each part of the compiler that reports: the steps that it applied or the cases that it
  /// rewrote, and the steps that it refused.
  struct Uses {
    int64_t applied = 0;
    int64_t refused = 0;
  };
  std::map<std::string, Uses> parts;
  /// The cases that needed the baseline, and those that it answered.
  int64_t baseline_asked = 0;
  int64_t baseline_answered = 0;
  /// Why it gave no answer, the last time that it gave none.
  std::string baseline_failure;

  void add(const Graph& graph, const Outcome& outcome);
  /// A PyTorch program counts once for each function that it calls, as the op "torch.NAME".
  void add_functions(const std::set<std::string>& functions);
  /// Those functions, without the prefix, and how many programs called each.
  std::map<std::string, int64_t> torch_ops() const;
  /// For the outcome of a check that had a baseline.
  void add_baseline(const Outcome& outcome);
  Tally& operator+=(const Tally& other);

  int64_t count(Verdict verdict) const { return verdicts[static_cast<size_t>(verdict)]; }
  int64_t failures() const;
  /// The share of the work that was judged, with each case counting the same.
  double judged_share() const { return cases == 0 ? 0 : judged / static_cast<double>(cases); }
  /// The same, without the failures in which the target gave no answer to compare.
  double compared_share() const;

 private:
  void add_refusals(const std::string& reason, int64_t count);
};

}  // namespace tgauge
