#pragma once

#include <optional>

#include "ir/base/files.h"
#include "ir/json/document.h"
#include "judge/kernels/trials.h"
#include "targets/compiler.h"
#include "targets/worker/worker.h"

namespace tgauge::judge {

/// The sizes at which a task is judged within some cost.
struct SizePlan {
  /// Its own if they are cheap enough, and else a shrunk form of the least.
  std::vector<Sizes> judged;
  /// Sizes that it doesn't name, and that no tile divides.
  std::optional<Sizes> odd;
  /// Of those that it names.
  Sizes least;
  /// The task's own sizes that are too large to judge, the smallest first.
  std::vector<Sizes> larger;
  /// The files that a solution may import.
  Files helpers;
};

/// A task's file, in a worker that runs its reference. A task that fails by itself is rejected, and
/// one that the reference lacks an op for throws `UnsupportedError`.
class Task {
 public:
  Task(Worker& worker, fs::path file, bool is_training)
      : worker_(worker), file_(std::move(file)), is_training_(is_training) {}

  SizePlan plan(double budget);
  /// The task's `own` sizes, shrunk towards the budget only in ways that the numbers in the
  /// solution's source can't notice.
  Sizes faithful(const Sizes& own, double budget, const std::string& solution);

  /// Returns `nullopt` if such inputs would prove nothing, as where the reference overflows.
  std::optional<Trial> trial(const Sizes& sizes, const InputKind& kind, TrialSeeds seeds);
  /// A call whose large tensors have no data.
  std::string blank_call(const Sizes& sizes);
  /// A script that repeats the trial, and its data.
  Files evidence(const Trial& trial, const Json& failure);

 private:
  Message ask(std::string_view verb, const Json& request);

  Worker& worker_;
  fs::path file_;
  bool is_training_;
  /// Which inputs the reference writes, as JSON. Only a trial with data shows it.
  std::string writable_ = "[]";
};

}  // namespace tgauge::judge
