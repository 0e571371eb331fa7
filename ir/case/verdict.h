#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ir/base/tensor.h"
#include "ir/case/contract.h"
#include "ir/case/schedule.h"

namespace tgauge {

/// The findings come last.
enum class Verdict : uint8_t {
  Pass,
  Undecided,
  Unsupported,
  Invalid,
  Mismatch,
  Crash,
  Timeout,
  CompileError,
  MemoryError,
  Divergent,
};

inline constexpr std::array<std::string_view, 10> kVerdictNames = {
    "pass",  "undecided", "unsupported",   "invalid",      "mismatch",
    "crash", "timeout",   "compile-error", "memory-error", "divergent"};

constexpr bool is_finding(Verdict verdict) { return verdict >= Verdict::Mismatch; }
constexpr std::string_view to_string(Verdict verdict) {
  return kVerdictNames[static_cast<size_t>(verdict)];
}
Verdict parse_verdict(std::string_view name);

/// The first element of a target's answer that the contract doesn't permit.
struct WrongElement {
  size_t output = 0;
  std::string name;
  Ints index;
  std::string actual;
  std::string exact;
  std::string permitted;
  /// How many elements of this output are wrong, and how many it has.
  int64_t wrong = 0;
  int64_t total = 0;
  TensorType type;
};

struct Case;

/// The parts of a model that were searched for a failure, where the whole couldn't be judged.
struct Windows {
  int64_t count = 0;
  /// The nodes that were judged in some window, and all that the model has.
  int64_t covered_nodes = 0;
  int64_t nodes = 0;
  int64_t opaque_nodes = 0;
  /// The other nodes, such as "node 7 (TopK)".
  std::vector<std::string> skipped;
};

/// A part of a model that fails as a program of its own.
struct FailedPart {
  std::shared_ptr<const Case> test_case;
  /// The position of its first node in the model, and how many nodes that has.
  int64_t first_position = 0;
  int64_t whole_nodes = 0;
  /// It was found among the model's windows, and not by following an error of the whole.
  bool is_window = false;
  /// Its inputs, weights or sizes were changed to make the fault plain.
  bool has_other_values = false;
  /// The node of the model at which the error leaves the estimated spread. Empty for a window.
  std::string onset;
  int64_t onset_position = 0;
};

/// How one output of an answer compares with the estimated spread of legal answers.
struct OutputEstimate {
  size_t output = 0;
  std::string name;
  /// The error over the spread, where that is worst. Up to about 1 is rounding.
  double excess = 0;
  /// Root mean squares, as shares of the output's own.
  double error = 0;
  double spread = 0;
  /// A test with these tolerances passes the legal answers.
  double rtol = 0;
  double atol = 0;
  int64_t decided_elements = 0;
  /// A legal rounding can tip a step or a comparison on the way, which makes the spread wide.
  bool has_jumps = false;
};

struct LayerShare {
  std::string layer;
  double share = 0;
};

/// What the rounding estimate says of an answer.
struct Estimate {
  /// The outputs that it was asked about, the largest excess first.
  std::vector<OutputEstimate> outputs;
  /// Those with noise.
  int runs = 0;
  /// Beyond those that enclosures decide.
  int64_t decided_elements = 0;
  /// Where it was asked for: the layers' shares of the widest output's variance, largest first.
  std::vector<LayerShare> sources;

  double excess() const { return outputs.front().excess; }
};

/// The estimated spread at one value inside a program, and a compiler's error there.
struct DepthPoint {
  size_t position = 0;
  std::string node;
  double spread = 0;
  std::optional<double> error;
  double excess = 0;
};
using DepthProfile = std::vector<DepthPoint>;

/// The parts of a compiler that a failure needs.
struct Blame {
  /// Of those that can be switched off. It is empty if the failure needs none of them.
  std::vector<std::string> parts;
  /// The parts without their options, or else what can't be switched off.
  std::string culprit;
};

/// How a case fares when the pipeline stops after one of its stages.
struct StageVerdict {
  std::string stage;
  Verdict verdict;
};

/// What checking one case against one target came to.
struct Outcome {
  Verdict verdict = Verdict::Pass;
  std::string message;
  /// The output elements, and those whose enclosure or estimated spread was narrow enough to judge.
  int64_t elements = 0;
  int64_t decided_elements = 0;
  std::optional<WrongElement> wrong;
  /// A mismatch that arises from a NaN or an infinity in the program.
  bool special_values = false;
  /// What is wrong in a mismatch that isn't one of elements, such as "aliasing". Empty for types.
  std::string aspect;
  /// Of a PyTorch program: the call that failed, where that is known.
  std::optional<size_t> call;
  /// The program fails in eager PyTorch too, so the fault is eager's or in our reading of it.
  bool is_eager = false;

  /// For a legal answer, where it was asked for: the terms without which it wouldn't be.
  std::optional<std::vector<Term>> needed_terms;
  std::vector<Form> needed_forms;

  std::optional<Windows> windows;
  /// Where the failure was found in a part of the program. `wrong` then speaks of that part.
  std::optional<FailedPart> part;
  std::optional<Estimate> estimate;
  /// With an estimate: the node at which the spread of legal results grows the most.
  std::string amplifier;
  /// Why a baseline that was asked gave no answer.
  std::string baseline_failure;

  /// Of a target that reports them.
  Decisions decisions;
  /// Where they were asked for.
  std::vector<StageVerdict> stages;

  /// The share of the program's own output elements. Windows add nothing to it.
  double decided() const;
  /// "proof" or "estimate", for whichever settled the verdict on an answer. Else it is empty.
  std::string_view evidence() const;
  /// The message's first line and any error that a dying program printed, without numbers, names
  /// and whatever else changes as a case shrinks.
  std::string gist() const;
  /// The kind of failure, without the details that change as a case shrinks.
  std::string symptom() const;
};

}  // namespace tgauge
