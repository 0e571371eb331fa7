#pragma once

#include <string_view>

#include "ir/ops/op.h"

/// Ops that only ONNX import makes, for meanings that no listed op has. Case files may hold them.
namespace tgauge {

/// A value that ONNX doesn't pin down. The first operand is one legal choice. With two more
/// operands every value between those is legal, and without them every value at all.
inline constexpr std::string_view kUnspecifiedOp = "Unspecified";
/// BitShift from opset 28 on, which is defined for every amount.
inline constexpr std::string_view kTotalShiftOp = "BitShift-28";
/// ConvTranspose before opset 11, where "output_shape" takes an odd pad off the end.
inline constexpr std::string_view kFirstConvTransposeOp = "ConvTranspose-1";

inline bool is_made_by_import(const OpDef& op) {
  return op.name == kUnspecifiedOp || op.name == kTotalShiftOp || op.name == kFirstConvTransposeOp;
}

/// The ONNX op that computes a legal result of an op. For a listed op that is the op itself.
inline std::string_view onnx_name(const OpDef& op) {
  return op.name == kUnspecifiedOp ? "Identity" : op.name.substr(0, op.name.find('-'));
}

/// The attributes with which today's ConvTranspose does what a ConvTranspose-1 does.
Attrs modern_transposed_attrs(const Operation& first_conv_transpose);

}  // namespace tgauge
