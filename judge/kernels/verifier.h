#pragma once

#include "corpus/verification.h"
#include "judge/kernels/examination.h"

namespace tgauge::judge {

/// Decides at which sizes a solution is tried, and what a failure there says of the task's own.
/// docs/verifying.md has the rules.
class Verifier {
 public:
  /// `budget` is the cost of a trial, as `plan` was made for.
  Verifier(Task& task, Examination& examination, const KernelRules& rules,
           const std::string& source, SizePlan plan, double budget)
      : task_(task),
        examination_(examination),
        kinds_(rules.inputs),
        source_(source),
        plan_(std::move(plan)),
        budget_(budget) {}

  /// Fills in all that the trials show.
  void verify(Verification& verification);
  /// After a rejection: the smallest trial that shows it, as a script and its data.
  Files evidence();

 private:
  Series at_planned_sizes();
  std::span<const InputKind> few_kinds() const;
  /// For a failure at shrunk sizes, which may be the sizes' doing.
  Series at_own_sizes(const Series& shrunk);
  /// For a pass at sizes below the task's largest, which this may overturn.
  void try_larger_sizes(bool has_planned_sizes);
  /// For sizes that the verdict can do without.
  Series if_the_task_runs(const Sizes& sizes, std::span<const InputKind> kinds, Extent extent);

  Task& task_;
  Examination& examination_;
  std::span<const InputKind> kinds_;
  const std::string& source_;
  SizePlan plan_;
  double budget_;
  Series decisive_;
  std::optional<Series> at_other_sizes_;
};

/// Whether a task can be judged at all, by taking PyTorch's own answers as a solution's.
void check_task(Task& task, const KernelRules& rules, double budget, Verification& verification);

}  // namespace tgauge::judge
