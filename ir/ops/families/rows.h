#pragma once

#include <algorithm>
#include <vector>

#include "ir/base/error.h"
#include "ir/graph/wire.h"
#include "ir/ops/geometry.h"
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
Rows library_functions();
Rows norms();
Rows attention();
Rows recurrent();
Rows contractions();
Rows losses();
Rows sampling();
Rows transforms();
Rows placement();
Rows packing();
Rows fused();
Rows selecting();
Rows opaque();
Rows programs();
Rows imported();

using DTypeHistory = std::vector<DTypesSince>;

inline constexpr DTypeSet kBf16{DType::BF16};
inline constexpr DTypeSet kIeeeFloats = kFloats - kBf16;
inline constexpr DTypeSet kBytes{DType::I8, DType::U8};
inline constexpr DTypeSet kIndices{DType::I32, DType::I64};
inline constexpr DTypeSet kLongIntegers{DType::I32, DType::I64, DType::U32, DType::U64};

/// `dtypes` from `opset` on, and bf16 from `bf16_opset` on.
DTypeHistory since(int opset, DTypeSet dtypes, int bf16_opset = 13);
inline DTypeHistory floats(int opset = 1, int bf16_opset = 13) {
  return since(opset, kIeeeFloats, bf16_opset);
}
inline DTypeHistory anything(int opset = 1) { return since(opset, kAnyDType); }
/// Adds the narrow dtypes, each from `opset` on or from its own first opset.
DTypeHistory with_narrow(DTypeHistory dtypes, int opset);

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
std::vector<AttrSpec> pool_attrs(int dilations_since, int ceil_mode_since, AttrSpec own);
int pool_opset(const Call& call);
double pool_work(const Call& call, const Types& results);
/// The sum of each of a pool's windows, with all planes along the first axis.
Wire window_sums(const Wire& image, const Window& window);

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
void require_shape(const Call& call, int64_t operand, const Shape& shape);
void require_rank(const Call& call, int64_t least);
void require_exact_rank(const Call& call, int64_t operand, int64_t rank);
/// Rejects a given operand among these whose dtype isn't that of the first operand.
void require_like_first(const Call& call, const Ints& operands);
/// The attribute's value, which must be from 1 to the limit on a tensor's elements.
int64_t positive(const Call& call, std::string_view attr);
/// Refuses an op whose expansion would repeat something more often than the limit allows.
void limit_unrolling(int64_t steps);
/// Refuses an op whose expansion would have a tensor of so many elements, if that is past the
/// limit.
void limit_expansion(const Ints& factors);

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
/// Every value within `slack` of `x` is legal too. It is for an op whose usual algorithms round
/// otherwise than any order of its formula does.
Wire give_or_take(const Wire& x, const Wire& slack);
/// Either condition may be absent.
Wire both(const Wire& a, const Wire& b);
/// Makes the program undefined unless all of the i64 `amount` is 0. The result is `x`.
Wire provided_zero(const Wire& x, const Wire& amount);
/// The same unless all of the integers `x` are from 0 to `most`. The result is `x` in i64.
Wire provided_within(const Wire& x, double most);
/// `x`, in f32 if it is a half.
inline Wire at_least_f32(const Wire& x) {
  return kHalves.contains(x.dtype()) ? x.cast(DType::F32) : x;
}

}  // namespace tgauge::ops
