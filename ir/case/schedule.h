#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ir/base/shape.h"

namespace tgauge {

/// docs/schedules.md defines each.
enum class StepKind : uint8_t {
  Layout,
  ChannelsLast,
  PadRows,
  Inline,
  Fuse,
  Fission,
  Split,
  Tile,
  Reorder,
  Parallel,
  Unroll,
  Vectorise,
  Promote,
  Blocks,
  Threads,
  Shuffle,
  Atomic,
  Mma,
  Tma,
  Stream,
};

enum class Processor : uint8_t { Cpu, Gpu };

constexpr bool is_taken_by(StepKind kind, Processor processor) {
  if (kind == StepKind::Parallel || kind == StepKind::Vectorise) return processor == Processor::Cpu;
  return kind < StepKind::Blocks || processor == Processor::Gpu;
}

/// What a kind of step is written with.
struct StepForm {
  struct Count {
    size_t least = 0;
    size_t most = 0;
  };

  StepKind kind;
  std::string_view name;
  Count loops;
  Count sizes;
  bool has_tail = false;
  bool has_value = false;
};

/// In the order of `StepKind`.
std::span<const StepForm> step_forms();
inline std::string_view to_string(StepKind kind) {
  return step_forms()[static_cast<size_t>(kind)].name;
}

/// One choice of the built-in pipeline. It may name things that don't exist, or be illegal: the
/// pipeline then refuses it.
struct Step {
  StepKind kind;
  /// The value whose layout or whose loops it changes.
  std::string at;
  std::vector<std::string> loops;
  Ints sizes;
  /// The iterations that don't fill a tile or a vector are masked, and not peeled off.
  bool masked = false;
  /// The value to promote, or to copy in tiles.
  std::string value;

  bool operator==(const Step&) const = default;
};

/// Rejects a step that hasn't the form of its kind.
void check_form(const Step& step);

/// "split y i1 by 4, masked"
std::string to_string(const Step& step);

/// The choices of a compiler that a case fixes.
struct Schedule {
  /// LLVM's level, 0 to 3, for a target that doesn't fix one.
  std::optional<int> opt_level;
  /// The optional passes of a target that has them, in order. Only that target reads their text.
  std::vector<std::string> passes;
  std::vector<Step> steps;

  bool operator==(const Schedule&) const = default;
};

/// The passes and the steps, for people.
std::vector<std::string> choices_of(const Schedule& schedule);

/// What a compiler did with a step, or that it used one of its own rewrites.
struct Decision {
  /// The stage and the kind, as blame names them: "scheduled: split".
  std::string part;
  /// Empty for a rewrite.
  std::string step;
  /// Empty if it was applied.
  std::string refusal;
};

using Decisions = std::vector<Decision>;

}  // namespace tgauge
