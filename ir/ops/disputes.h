#pragma once

#include <vector>

#include "ir/ops/op.h"

/// Tells the calls on which ONNX's text, its shape inference and its evaluator disagree. Each
/// function takes a legal call of any op.
namespace tgauge {

/// A pool with VALID and `ceil_mode`, whose length the text rounds down and shape inference up.
bool is_uneven_valid_pool(const Call& call);

/// A pool whose `ceil_mode` would add a window that starts past the input. Opset 22 drops it.
bool drops_last_window(const Call& call);
inline constexpr int kLastWindowDroppedSince = 22;

/// A ConvTranspose whose "output_shape" leaves an odd pad. Opset 11 moved that to the other side.
bool has_odd_transposed_pad(const Call& call);
inline constexpr int kOddPadMovedSince = 11;

/// A ConvTranspose with SAME pads, to which shape inference gives another length than the text.
bool has_disputed_same_length(const Call& call);

struct ScaledAxis {
  int64_t axis;
  int64_t input;
  double scale;

  /// Not always a whole number.
  double length() const { return static_cast<double>(input) * scale; }
  /// The output's length, as a product in f32 gives it.
  int64_t length_in_f32() const;
  bool hinges_on_rounding() const { return length_in_f32() != static_cast<int64_t>(length()); }
};

/// One entry for each of a Resize's "scales". Empty for any other call.
std::vector<ScaledAxis> scaled_axes(const Call& call);

/// An AveragePool that counts its pads, and whose last window reaches past them.
bool may_count_overhang(const Call& call);
/// Whether a letter of the equation has a dim of 1 in one operand, and a longer one in another.
bool stretches_letter(const Call& einsum);

/// A call that an op's schema allows, but its text or its function doesn't. It tests no compiler.
bool is_broken_in_onnx(const Call& call, int opset);
/// Those in which every call of the op is such a one.
DTypeSet dtypes_broken_in_onnx(const OpDef& op, int opset);

}  // namespace tgauge
