#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace tgauge {

/// The forms that a program takes in the built-in pipeline, in order.
enum class Stage : uint8_t {
  Graph,
  Quantised,
  Primitives,
  Simplified,
  Gradients,
  Loops,
  Layouts,
  Scheduled,
  Vectorised,
  Promoted,
  Bufferised,
  Gpu,
  Llvm,
  LlvmOpt,
  Ptx,
};

inline constexpr std::array<std::string_view, 15> kStageNames = {
    "graph",      "quantised", "primitives", "simplified", "gradients",
    "loops",      "layouts",   "scheduled",  "vectorised", "promoted",
    "bufferised", "gpu",       "llvm",       "llvm-opt",   "ptx"};

constexpr std::string_view to_string(Stage stage) {
  return kStageNames[static_cast<size_t>(stage)];
}

/// Something that a stage does, and that can be switched off.
struct Part {
  Stage stage;
  std::string_view name;

  /// "scheduled: split"
  std::string text() const {
    return std::string(to_string(stage)).append(name.empty() ? "" : ": ").append(name);
  }
};

}  // namespace tgauge
