#include "ir/ops/imported.h"

#include "ir/ops/families/rows.h"

namespace tgauge {

Attrs modern_transposed_attrs(const Operation& first_conv_transpose) {
  Attrs attrs = first_conv_transpose.attrs();
  attrs.erase("pads");
  attrs["auto_pad"] = "SAME_UPPER";
  return attrs;
}

namespace ops {
namespace {

Types unspecified_type(const Call& call) {
  require(call.count() == 1 || (call.has(1) && call.has(2)), "give both bounds, or neither");
  for (int64_t i = 1; i < call.count(); ++i)
    require(call.type(i) == call.type(), "operand {} must be {}", i, to_string(call.type()));
  return same_type(call);
}

/// An amount that is negative or too large leaves only the fill: zeros, or copies of the sign.
Wires expand_total_shift(const Expansion& in) {
  const Wire x = in[0];
  const double most = bit_width(in.dtype()) - 1;
  const Wire bounded = at_most(at_least(in[1], 0), most);
  const Wire shifted = x.then(Op::BitShift, {bounded}, in.op.attrs());
  const bool extends_sign = is_signed(in.dtype()) && in.op.choice("direction") == "RIGHT";
  const Wire fill =
      extends_sign ? x.then(Op::BitShift, {x.scalar(most)}, in.op.attrs()) : x.scalar(0);
  return {where(bounded.then(Op::Equal, {in[1]}), shifted, fill)};
}

Types bit_cast_type(const Call& call) {
  const auto stored_bits = [](DType dtype) { return dtype == DType::Bool ? 8 : bit_width(dtype); };
  const DType to = call.op.dtype("to");
  require(stored_bits(to) == stored_bits(call.dtype()), "{} and {} differ in width",
          to_string(call.dtype()), to_string(to));
  return {{to, call.shape()}};
}

Types first_conv_transpose_type(const Call& call) {
  std::vector<const TensorType*> operands;
  operands.reserve(call.count());
  for (int64_t i = 0; i < call.count(); ++i) operands.push_back(&call.type(i));
  const Operation modern(Op::ConvTranspose, modern_transposed_attrs(call.op));
  return infer_types({modern, std::move(operands)});
}

}  // namespace

// Ops that only ONNX import makes, for meanings that no listed op has.
Rows imported() {
  using In = const Expansion&;
  std::vector<AttrSpec> transposed_attrs = conv_attrs();
  transposed_attrs.push_back(ints_attr("output_padding"));
  transposed_attrs.push_back(ints_attr("output_shape").needed());
  return {
      // A value that ONNX doesn't pin down. The first operand is one legal choice. With two more
      // operands every value between those is legal, and without them every value at all. "of" is
      // the op of the model that gave the value, or "Algorithm" for the slack of any other op.
      {.id = Op::Unspecified,
       .operands = {1, 3},
       .dtypes = anything(),
       .attrs = {choice_attr("of", {"Dropout", "Range", "Algorithm"}).needed(),
                 flag_attr("unsure_length")},
       .infer = unspecified_type,
       .expand = [](In in) -> Wires { return {in[0]}; },
       .origin = OpOrigin::Import,
       .onnx_name = "Identity"},
      // Only the reference has a kernel for it.
      {.id = Op::BitCast,
       .dtypes = with_narrow(anything(26), 26),
       .attrs = {dtype_attr("to").needed()},
       .infer = bit_cast_type,
       .origin = OpOrigin::Import},
      // BitShift from opset 28 on, which is defined for every amount.
      {.id = Op::TotalShift,
       .operands = {2, 2},
       .dtypes = {{28, kIntegers}},
       .attrs = {choice_attr("direction", {"LEFT", "RIGHT"}).needed()},
       .infer = broadcast_type,
       .expand = expand_total_shift,
       .origin = OpOrigin::Import,
       .name = "BitShift-28",
       .onnx_name = "BitShift"},
      // ConvTranspose before opset 11, where "output_shape" takes an odd pad off the end.
      {.id = Op::FirstConvTranspose,
       .operands = {2, 3},
       .dtypes = {{1, kIeeeFloats}},
       .attrs = transposed_attrs,
       .infer = first_conv_transpose_type,
       .expand = [](In in) -> Wires {
         return {in[0].then(Op::ConvTranspose, {in[1], in[2]}, modern_transposed_attrs(in.op))};
       },
       .work = conv_work<1>,
       .auxiliary_operands = {2},
       .origin = OpOrigin::Import,
       .name = "ConvTranspose-1",
       .onnx_name = "ConvTranspose"},
  };
}

}  // namespace ops
}  // namespace tgauge
