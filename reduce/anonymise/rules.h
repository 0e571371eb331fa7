#pragma once

#include "ir/onnx/opaque_attributes.h"

/// The rules under which a value survives anonymising. docs/reducing.md lists them.
namespace tgauge::anonymising {

namespace rule {
inline constexpr std::string_view kCommonNumber = "common-number";
inline constexpr std::string_view kNotFinite = "not-finite";
inline constexpr std::string_view kIndices = "indices";
inline constexpr std::string_view kSizes = "sizes";
inline constexpr std::string_view kLoopPositions = "loop-positions";
inline constexpr std::string_view kSetting = "setting";
inline constexpr std::string_view kForeignOp = "foreign-op";
inline constexpr std::string_view kSchedule = "schedule";
}  // namespace rule

/// Whether all its elements are one of the numbers that compilers look for, such as 0, 1 or 0.5.
bool is_common_number(const Tensor& data);

/// For each value, by id: the rule that keeps the whole of it, or nothing.
std::vector<std::string_view> rules_for_leaves(const Graph& graph);

/// Whether an opaque node's attribute says what its op does, as opposed to holding data.
bool is_setting(const Operation& opaque, const OpaqueAttribute& attribute);

}  // namespace tgauge::anonymising
