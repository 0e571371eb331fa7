#include "ir/ops/families/rows.h"

#include <algorithm>

#include "ir/base/limits.h"

namespace tgauge::ops {

DTypeHistory since(int opset, DTypeSet dtypes, int bf16_opset) {
  return {{opset, dtypes - kBf16}, {std::max(opset, bf16_opset), kBf16}};
}

DTypeHistory with_narrow(DTypeHistory dtypes, int opset) {
  for (const DType dtype : kNarrow.members())
    dtypes.push_back({std::max(opset, def_of(dtype).since), {dtype}});
  return dtypes;
}

AttrSpec int_attr(std::string_view name, std::optional<int64_t> fallback) {
  return {name, AttrKind::Int, fallback};
}

AttrSpec flag_attr(std::string_view name, bool fallback) {
  return {name, AttrKind::Flag, Attr(fallback ? 1 : 0)};
}

AttrSpec real_attr(std::string_view name, float fallback) {
  return {name, AttrKind::Real, Attr(double{fallback})};
}

AttrSpec choice_attr(std::string_view name, Names choices) {
  return {name, AttrKind::Choice, Attr(std::string(choices.front())), false, std::move(choices)};
}

AttrSpec dtype_attr(std::string_view name, std::optional<DType> fallback) {
  AttrSpec spec{name, AttrKind::DType};
  if (fallback) spec.fallback = std::string(to_string(*fallback));
  return spec;
}

AttrSpec ints_attr(std::string_view name) { return {name, AttrKind::Ints}; }

AttrSpec reals_attr(std::string_view name) { return {name, AttrKind::Reals}; }

std::vector<AttrSpec> conv_attrs() {
  return {choice_attr("auto_pad", {"NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID"}),
          ints_attr("dilations"),
          int_attr("group", 1),
          ints_attr("kernel_shape"),
          ints_attr("pads"),
          ints_attr("strides")};
}

void require_same_dtype(const Call& call, int64_t first) {
  for (int64_t i = first + 1; i < call.count(); ++i) {
    if (call.has(i) && call.dtype(i) != call.dtype(first)) {
      reject("operand {} is {}, but operand {} is {}; Cast one of them", i,
             to_string(call.dtype(i)), first, to_string(call.dtype(first)));
    }
  }
}

void require_dtype(const Call& call, int64_t operand, DTypeSet allowed) {
  if (call.has(operand) && !allowed.contains(call.dtype(operand))) {
    reject("operand {} is {}; Cast it to {}", operand, to_string(call.dtype(operand)),
           to_string(allowed));
  }
}

void require_scalar(const Call& call, int64_t operand) {
  if (call.has(operand) && call.type(operand).size() != 1) {
    reject("operand {} must be a scalar, not {}", operand, to_string(call.type(operand)));
  }
}

void require_vector(const Call& call, int64_t operand, int64_t length) {
  require_shape(call, operand, {length});
}

void require_shape(const Call& call, int64_t operand, const Shape& shape) {
  if (call.has(operand) && call.shape(operand) != shape) {
    reject("operand {} must have the shape {}, not {}", operand, list_text(shape),
           list_text(call.shape(operand)));
  }
}

void require_exact_rank(const Call& call, int64_t operand, int64_t rank) {
  if (call.has(operand) && call.rank(operand) != rank)
    reject("operand {} must have rank {}, not {}", operand, rank, call.rank(operand));
}

void require_like_first(const Call& call, const Ints& operands) {
  for (const int64_t operand : operands) require_dtype(call, operand, {call.dtype()});
}

int64_t positive(const Call& call, std::string_view attr) {
  require(call.op.find(attr) != nullptr, "it needs the attribute \"{}\"", attr);
  const int64_t value = call.op.integer(attr);
  require(value >= 1 && value <= limits::kTensorElements, "\"{}\" must be from 1 to {}, not {}",
          attr, limits::kTensorElements, value);
  return value;
}

void limit_expansion(const Ints& factors) {
  double elements = 1;
  for (const int64_t factor : factors)
    elements *= static_cast<double>(std::max<int64_t>(factor, 1));
  if (elements > limits::kTensorElements) {
    unsupported("the reference would need a tensor of {:.0f} elements, above the limit of {}",
                elements, limits::kTensorElements);
  }
}

void limit_unrolling(int64_t steps) {
  if (steps > limits::kUnrolledSteps)
    unsupported("it takes {} steps, above the limit of {}", steps, limits::kUnrolledSteps);
}

void require_rank(const Call& call, int64_t least) {
  require(call.rank() >= least, "its input needs at least rank {}, but has rank {}", least,
          call.rank());
}

Types same_type(const Call& call) { return {call.type()}; }

Types broadcast_type(const Call& call) {
  require_same_dtype(call);
  Shape shape = call.shape();
  for (int64_t i = 1; i < call.count(); ++i) shape = broadcast(shape, call.shape(i));
  return {{call.dtype(), std::move(shape)}};
}

Wire divided_by_count(const Wire& sum, int64_t count) {
  const DType dtype = sum.dtype();
  const auto divisor = static_cast<double>(count);
  const bool fits = !is_float(dtype) || divisor <= float_format(dtype).max_finite;
  return (sum.cast(fits ? dtype : DType::F32) / divisor).cast(dtype);
}

Wire mean_over(const Wire& x, const Ints& axes) {
  int64_t count = 1;
  for (const int64_t axis : axes) count *= x.shape()[axis];
  return divided_by_count(x.reduce(Op::ReduceSum, axes), count);
}

Wire give_or_take(const Wire& x, const Wire& slack) {
  const Wire least = x - slack;
  return x.then(Op::Unspecified, {least, x + slack}, {{"of", "Algorithm"}});
}

Wire both(const Wire& a, const Wire& b) {
  if (a && b) return a & b;
  return a ? a : b;
}

Wire provided_within(const Wire& x, double most) {
  const Wire wide = x.cast(DType::I64);
  return provided_zero(wide, wide - clamped(wide, 0, most));
}

Wire provided_zero(const Wire& x, const Wire& amount) {
  const Wire index = amount.then(Op::Abs).reduce(Op::ReduceSum, count_up(0, amount.rank()), false);
  Shape stacked = x.shape();
  stacked.insert(stacked.begin(), 1);
  return x.reshape(stacked).gather(0, index);
}

}  // namespace tgauge::ops
