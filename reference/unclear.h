#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ir/case/case.h"
#include "ir/case/verdict.h"

namespace tgauge {

/// A point on which ONNX's specification is silent, or at odds with itself. docs/onnx.md has a row
/// for each.
struct UnclearPoint {
  std::string_view name;
  std::string_view reason;

  /// What a report says.
  std::string sentence() const {
    return "ONNX's specification is unclear here: " + std::string(reason) + ".";
  }
};

/// The points that a mismatch may rest on. They are those of the nodes that lead to the wrong
/// element, or to any output if a shape is wrong. Other verdicts have none.
std::vector<UnclearPoint> unclear_points(const Case& test_case, const Outcome& outcome);

}  // namespace tgauge
