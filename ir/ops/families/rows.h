#pragma once

#include <algorithm>
#include <vector>

#include "ir/base/error.h"
#include "ir/graph/wire.h"
#include "ir/ops/op.h"

/// The rows of the op table, a file for each family, and the words in which they are written.
namespace tgauge::ops {

using Rows = std::vector<OpDef>;

Rows elementwise();
Rows views();
Rows movement();
Rows resize();
Rows irregular();
Rows reducing();
Rows windows();
Rows activations();
Rows normalising();
Rows quantised();
Rows opaque();
Rows programs();
Rows imported();

using DTypeHistory = std::vector<DTypesSince>;

inline constexpr DTypeSet kBf16{DType::BF16};
inline constexpr DTypeSet kIeeeFloats = kFloats - kBf16;
inline constexpr DTypeSet kBytes{DType::I8, DType::U8};
inline constexpr DTypeSet kLongIntegers{DType::I32, DType::I64, DType::U32, DType::U64};

/// `dtypes` from `opset` on, and bf16 from `bf16_opset` on.
DTypeHistory since(int opset, DTypeSet dtypes, int bf16_opset = 13);
inline DTypeHistory floats(int opset = 1, int bf16_opset = 13) {
  return since(opset, kIeeeFloats, bf16_opset);
}
inline DTypeHistory anything(int opset = 1) { return since(opset, kAnyDType); }

AttrSpec int_attr(std::string_view name, std::optional<int64_t> fallback = std::nullopt);
AttrSpec flag_attr(std::string_view name, bool fallback = false);
AttrSpec real_attr(std::string_view name, float fallback);
/// The first choice is the default.
AttrSpec choice_attr(std::string_view name, Names choices);
AttrSpec dtype_attr(std::string_view name, std::optional<DType> fallback = std::nullopt);
AttrSpec ints_attr(std::string_view name);
AttrSpec reals_attr(std::string_view name);
/// The attributes that all convolutions share.
std::vector<AttrSpec> conv_attrs();

/// Marks an op whose integer overflow wraps.
inline OpDef wrapping(OpDef def) {
  def.overflow = Overflow::Wraps;
  return def;
}

/// Rejects a given operand, from `first` on, whose dtype differs from that of operand `first`.
void require_same_dtype(const Call& call, int64_t first = 0);
void require_dtype(const Call& call, int64_t operand, DTypeSet allowed);
/// These accept an omitted operand.
void require_scalar(const Call& call, int64_t operand);
void require_vector(const Call& call, int64_t operand, int64_t length);
void require_rank(const Call& call, int64_t least);

/// The first operand's type.
Types same_type(const Call& call);
/// The operands' common dtype and broadcast shape.
Types broadcast_type(const Call& call);

inline double matmul_work(const Call& call, const Types& results) {
  return static_cast<double>(results[0].size() * call.shape().back());
}

/// For a convolution whose weights are the operand number `kWeights`.
template <int64_t kWeights>
double conv_work(const Call& call, const Types& results) {
  const int64_t positions = results[0].size() / std::max<int64_t>(results[0].shape[1], 1);
  return static_cast<double>(positions * call.type(kWeights).size());
}

/// `sum / count`, also where the count is past the range of the sum's dtype.
Wire divided_by_count(const Wire& sum, int64_t count);
/// The mean over `axes`, which keep their places. An empty one is NaN.
Wire mean_over(const Wire& x, const Ints& axes);

}  // namespace tgauge::ops
