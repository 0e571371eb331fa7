#pragma once

#include <span>

#include "corpus/verification.h"
#include "judge/kernels/solution.h"
#include "judge/kernels/task.h"
#include "judge/rules.h"

namespace tgauge::judge {

/// What some trials at one set of sizes came to.
struct Series {
  Verdict verdict = Verdict::Undecided;
  std::string message;
  /// Of a failure: "race", "too long", "tf32" or empty.
  std::string aspect;
  Sizes sizes;
  /// The one that failed. A blank call has none.
  std::optional<Trial> trial;
  std::optional<WrongElement> wrong;
  /// It failed although the task's own inputs had passed, so the sizes aren't the cause.
  bool depends_on_values = false;

  int64_t trials = 0;
  double decided = 0;
  std::vector<std::string> pytorch_ops;
  std::optional<KernelTime> time;
};

enum class Extent : uint8_t { Whole, SampleOfBlocks, FirstConfiguration };

/// Runs trials of one solution, and judges them.
class Examination {
 public:
  /// `conditions` has the seed, the architecture and the jobs.
  Examination(Task& task, Solution& solution, const KernelRules& rules,
              const Conditions& conditions)
      : task_(task), solution_(solution), rules_(rules), conditions_(conditions) {}

  /// Tries each kind of input, and the first two with each of an autotuner's other configurations.
  Series series(const Sizes& sizes, std::span<const InputKind> kinds,
                Extent extent = Extent::Whole);
  /// Runs a few blocks of each launch without data. Its pass judges no answer. It finds bad
  /// launches, stray accesses, and solutions that use no kernel.
  Series blank(const Sizes& sizes, bool equal_writes_race);

  int64_t configurations() const { return configurations_; }
  bool copies_weights() const { return conditions_.copies_weights; }

 private:
  /// The end of a message, which names the configuration if there are several.
  std::string about(const Conditions& conditions) const;
  Outcome attempt(const Trial& trial, Conditions conditions, Called& called);
  /// Contests either copy the reference's weights or only share its seed, and a solution that
  /// derives weights when it is built needs the second. The first trial shows which.
  Outcome first_attempt(const Trial& trial, Conditions& conditions, Called& called);
  /// Names the read of unwritten memory that a wrong answer is due to, if it is due to one.
  std::optional<Outcome> unwritten_read(const Trial& trial, Conditions conditions,
                                        const Answer& wrong);

  Task& task_;
  Solution& solution_;
  const KernelRules& rules_;
  Conditions conditions_;
  int64_t configurations_ = 1;
};

}  // namespace tgauge::judge
