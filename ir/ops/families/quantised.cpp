#include <algorithm>

#include "ir/ops/families/rows.h"
#include "ir/ops/geometry.h"

namespace tgauge::ops {
namespace {

constexpr DTypeSet kShorts{DType::I16, DType::U16};
constexpr DTypeSet kExponents{DType::F8E8M0};
constexpr DTypeSet kScales = kFloats - DTypeSet{DType::F64};

/// Rounds, shifts and saturates `steps`.
Wire quantise(const Wire& steps, const Wire& zero_point, DType to) {
  Wire level = steps.then(Op::Round).cast(DType::F32);
  if (zero_point) level = level + zero_point.cast(DType::F32);
  const auto least = static_cast<double>(lowest(to));
  return at_most(at_least(level, least), static_cast<double>(highest(to))).cast(to);
}

Wire centred(const Wire& x, const Wire& zero_point) {
  const Wire wide = x.cast(is_float(x.dtype()) ? DType::F32 : DType::I32);
  return zero_point ? wide - zero_point.cast(wide.dtype()) : wide;
}

// QuantizeLinear and DequantizeLinear

void check_granularity(const Call& call) {
  if (call.has(2) && call.shape(2) != call.shape(1)) {
    require(call.type(1).size() == 1 && call.type(2).size() == 1,
            "the scale and the zero point must have the same shape");
  }
  const int64_t block = call.op.integer("block_size");
  require(block >= 0, "\"block_size\" can't be negative");
  if (block == 0) {
    if (call.type(1).size() != 1) require_vector(call, 1, call.shape()[call.axis()]);
    return;
  }
  Shape blocks = call.shape();
  int64_t& dim = blocks[call.axis()];
  dim = (dim / block) + (dim % block == 0 ? 0 : 1);
  if (call.shape(1) != blocks) reject("the scale must have the shape {}", list_text(blocks));
}

/// A scale or a zero point, shaped to broadcast against the data.
Wire spread(const Expansion& in, int64_t operand) {
  const Wire parameter = in[operand];
  if (!parameter) return parameter;
  if (in.type(operand).size() == 1) return parameter.reshape({});
  const int64_t block = in.op.integer("block_size");
  if (block == 0) return parameter.along(in.axis(), in.rank());
  Ints owners = count_up(0, in.shape()[in.axis()]);
  for (int64_t& owner : owners) owner /= block;
  return parameter.then(Op::Gather, {parameter.constant(Tensor::from_ints(owners))},
                        {{"axis", in.axis()}});
}

DType dtype_or(const Call& call, std::string_view attr, DType fallback) {
  return call.op.has(attr) ? call.op.dtype(attr) : fallback;
}

Types quantize_type(const Call& call) {
  if (call.dtype(1) == DType::I32) unsupported("a scale of i32 is not supported");
  require_dtype(call, 1, kScales | kExponents);
  check_granularity(call);
  const DType to = dtype_or(call, "output_dtype", call.has(2) ? call.dtype(2) : DType::U8);
  require((kBytes | kShorts | (kNarrow - kExponents)).contains(to), "it can't quantise to {}",
          to_string(to));
  require(kFloats.contains(dtype_or(call, "precision", DType::F32)),
          "\"precision\" must be a float dtype");
  require_dtype(call, 2, {to});
  return {{to, call.shape()}};
}

int granularity_opset(const Call& call) { return call.type(1).size() == 1 ? 10 : 13; }

int quantize_opset(const Call& call) {
  // Opsets 19 to 22 tie the scale's dtype to the data's.
  if (call.dtype() != call.dtype(1)) return 23;
  return kShorts.contains(quantize_type(call)[0].dtype) ? 21 : granularity_opset(call);
}

Wires expand_quantize(const Expansion& in) {
  const DType precision =
      dtype_or(in, "precision", is_narrow(in.dtype(1)) ? DType::F32 : in.dtype(1));
  const Wire x = in[0].cast(precision);
  const Wire steps = x / spread(in, 1).cast(precision);
  const DType to = in.result().dtype;
  const Wire zero_point = spread(in, 2);
  if (!is_float(to)) return {quantise(steps, zero_point, to)};
  const Wire level = zero_point ? steps + zero_point.cast(precision) : steps;
  return {level.then(
      Op::Cast, {}, {{"to", std::string(to_string(to))}, {"saturate", in.op.integer("saturate")}})};
}

Types dequantize_type(const Call& call) {
  require(call.dtype() != DType::F8E8M0, "f8e8m0 is only for scales");
  require_dtype(call, 1, kScales | kExponents);
  require_dtype(call, 2, {call.dtype()});
  check_granularity(call);
  const DType to = dtype_or(call, "output_dtype", call.dtype(1));
  require(kScales.contains(to), "it can't dequantise to {}", to_string(to));
  return {{to, call.shape()}};
}

Wires expand_dequantize(const Expansion& in) {
  const Wire steps = centred(in[0], spread(in, 2)).cast(DType::F32);
  return {(steps * spread(in, 1).cast(DType::F32)).cast(in.result().dtype)};
}

/// ONNX gives no scale for a tensor of zeros, and runtimes differ. Any scale gives the same steps.
Wires expand_dynamic_quantize(const Expansion& in) {
  const Wire x = in[0];
  const auto end = [&](Op op) { return x.reduce(op, count_up(0, in.rank())).reshape({}); };
  const Wire least = at_most(end(Op::ReduceMin), 0);
  const Wire step = (at_least(end(Op::ReduceMax), 0) - least) / 255;
  const Wire scale = where(step.then(Op::Equal, {x.scalar(0)}), x.scalar(1), step);
  const Wire zero_point = quantise(-least / scale, {}, DType::U8);
  return {quantise(x / scale, zero_point, DType::U8),
          scale.then(Op::Unspecified, {step, scale}, {{"of", "Range"}}), zero_point};
}

// Products of quantised operands

enum class Per : uint8_t { Row, Column };

/// The shape in which a matrix's scale or zero point broadcasts against it.
Shape parameter_shape(const Shape& parameter, Per line) {
  if (element_count(parameter) == 1) return {};
  return line == Per::Row && parameter.size() == 1 ? Shape{parameter[0], 1} : parameter;
}

void check_matrix_parameter(const Call& call, int64_t matrix, int64_t operand, Per line) {
  if (!call.has(operand) || call.type(operand).size() == 1) return;
  require(call.rank(matrix) >= 2, "operand {} must be a scalar", operand);
  Shape lines = call.shape(matrix);
  lines[lines.size() - (line == Per::Row ? 1 : 2)] = 1;
  require(broadcasts_to(parameter_shape(call.shape(operand), line), lines),
          "operand {} must hold one number, or one for each {}", operand,
          line == Per::Row ? "row" : "column");
}

Wire per(Per line, const Wire& parameter) {
  return parameter ? parameter.reshape(parameter_shape(parameter.shape(), line)) : parameter;
}

void check_channel_parameter(const Call& call, int64_t weights, int64_t operand) {
  if (call.has(operand) && call.type(operand).size() != 1) {
    require_vector(call, operand, call.shape(weights)[0]);
  }
}

void check_zero_point(const Call& call, int64_t data, int64_t zero_point) {
  require_dtype(call, data, kBytes);
  require_dtype(call, zero_point, {call.dtype(data)});
}

Types matmul_integer_type(const Call& call) {
  check_zero_point(call, 0, 2);
  check_zero_point(call, 1, 3);
  check_matrix_parameter(call, 0, 2, Per::Row);
  check_matrix_parameter(call, 1, 3, Per::Column);
  return {{DType::I32, matmul_dims(call.shape(0), call.shape(1)).result}};
}

Wires expand_matmul_integer(const Expansion& in) {
  const Wire left = centred(in[0], per(Per::Row, in[2]));
  return {left.then(Op::MatMul, {centred(in[1], per(Per::Column, in[3]))})};
}

Types conv_integer_type(const Call& call) {
  check_zero_point(call, 0, 2);
  check_zero_point(call, 1, 3);
  const Window window = conv_window(call.op, call.shape(0), call.shape(1));
  require_scalar(call, 2);
  check_channel_parameter(call, 1, 3);
  return {{DType::I32, window.result()}};
}

Wires expand_conv_integer(const Expansion& in) {
  const Wire x = centred(in[0], in[2] ? in[2].reshape({}) : Wire());
  const Wire weights = centred(in[1], in[3] ? in[3].along(0, in.rank()) : Wire());
  return {x.then(Op::WrappingConv, {weights}, in.op.attrs())};
}

/// Both QLinear ops take (x, scale, zero point) for each input, then the result's scale and zero.
void check_qlinear(const Call& call, DTypeSet scales) {
  check_zero_point(call, 0, 2);
  check_zero_point(call, 3, 5);
  require_dtype(call, 1, scales);
  require_dtype(call, 4, {call.dtype(1)});
  require_dtype(call, 6, {call.dtype(1)});
  require_dtype(call, 7, kBytes);
  require_scalar(call, 6);
  require_scalar(call, 7);
}

Wire requantise(const Expansion& in, const Wire& sums, const Wire& left, const Wire& right) {
  const Wire left_scale = left.cast(DType::F32);
  const Wire product = left_scale * right.cast(DType::F32);
  const Wire factor = product / in[6].reshape({}).cast(DType::F32);
  return quantise(sums.cast(DType::F32) * factor, in[7].reshape({}), in.dtype(7));
}

Types qlinear_matmul_type(const Call& call) {
  check_qlinear(call, kScales);
  for (const int64_t operand : {1, 2}) check_matrix_parameter(call, 0, operand, Per::Row);
  for (const int64_t operand : {4, 5}) check_matrix_parameter(call, 3, operand, Per::Column);
  if (std::min(call.rank(0), call.rank(3)) < 2 &&
      (call.type(1).size() != 1 || call.type(4).size() != 1))
    unsupported("a product with a vector is not supported with a scale for each row or column");
  return {{call.dtype(7), matmul_dims(call.shape(0), call.shape(3)).result}};
}

Wires expand_qlinear_matmul(const Expansion& in) {
  const Wire sums = in[0].then(Op::MatMulInteger, {in[3], in[2], in[5]});
  const Wire left = per(Per::Row, in[1]);
  return {requantise(in, sums, left, per(Per::Column, in[4]))};
}

Types qlinear_conv_type(const Call& call) {
  check_qlinear(call, {DType::F32});
  const Window window = conv_window(call.op, call.shape(0), call.shape(3));
  for (const int64_t operand : {1, 2}) require_scalar(call, operand);
  for (const int64_t operand : {4, 5}) check_channel_parameter(call, 3, operand);
  require_dtype(call, 8, {DType::I32});
  require_vector(call, 8, window.out_channels);
  return {{call.dtype(7), window.result()}};
}

Wires expand_qlinear_conv(const Expansion& in) {
  Wire sums = in[0].then(Op::ConvInteger, {in[3], in[2], in[5]}, in.op.attrs());
  if (in[8]) sums = sums + in[8].along(1, in.rank());
  const Wire left = in[1].reshape({});
  return {requantise(in, sums, left, in[4].along(1, in.rank()))};
}

}  // namespace

Rows quantised() {
  const AttrSpec axis = int_attr("axis", 1).from_opset(13);
  const AttrSpec block_size = int_attr("block_size", 0).from_opset(21);
  const DTypeHistory bytes = {{10, kBytes}};
  return {
      {.id = Op::QuantizeLinear,
       .operands = {2, 3},
       .dtypes = {{10, {DType::F32, DType::I32}}, {19, kHalves}},
       .attrs = {axis, block_size, dtype_attr("output_dtype").from_opset(21),
                 dtype_attr("precision").from_opset(23),
                 flag_attr("saturate", true).from_opset(19)},
       .infer = quantize_type,
       .expand = expand_quantize,
       .first_opset = quantize_opset,
       .auxiliary_operands = {1, 2}},
      {.id = Op::DequantizeLinear,
       .operands = {2, 3},
       .dtypes = with_narrow({{10, kBytes | DTypeSet{DType::I32}}, {21, kShorts}}, 19),
       .attrs = {axis, block_size, dtype_attr("output_dtype").from_opset(23)},
       .infer = dequantize_type,
       .expand = expand_dequantize,
       .first_opset =
           [](const Call& call) {
             return call.dtype(1) == DType::F32 ? granularity_opset(call) : 19;
           },
       .auxiliary_operands = {1, 2}},
      {.id = Op::DynamicQuantizeLinear,
       .dtypes = {{11, {DType::F32}}},
       .infer = [](const Call& call) -> Types {
         return {{DType::U8, call.shape()}, {DType::F32, {}}, {DType::U8, {}}};
       },
       .expand = expand_dynamic_quantize},
      {.id = Op::MatMulInteger,
       .operands = {2, 4},
       .dtypes = bytes,
       .infer = matmul_integer_type,
       .expand = expand_matmul_integer,
       .work = matmul_work,
       .auxiliary_operands = {2, 3}},
      {.id = Op::ConvInteger,
       .operands = {2, 4},
       .dtypes = bytes,
       .attrs = conv_attrs(),
       .infer = conv_integer_type,
       .expand = expand_conv_integer,
       .work = conv_work<1>,
       .auxiliary_operands = {2, 3}},
      {.id = Op::QLinearMatMul,
       .operands = {8, 8},
       .dtypes = bytes,
       .infer = qlinear_matmul_type,
       .expand = expand_qlinear_matmul,
       .first_opset = [](const Call& call) { return call.dtype(1) == DType::F32 ? 10 : 21; },
       .work = matmul_work,
       .auxiliary_operands = {1, 2, 4, 5, 6, 7}},
      {.id = Op::QLinearConv,
       .operands = {8, 9},
       .dtypes = bytes,
       .attrs = conv_attrs(),
       .infer = qlinear_conv_type,
       .expand = expand_qlinear_conv,
       .work = conv_work<3>,
       .auxiliary_operands = {1, 2, 4, 5, 6, 7, 8}},
  };
}

}  // namespace tgauge::ops
