#include <algorithm>
#include <array>

#include "ir/base/error.h"
#include "targets/mlir/emit/nodes.h"
#include "targets/mlir/emit/scalars.h"
#include "targets/mlir/emit/tosa.h"

namespace tgauge::mlir {
namespace {

/// TOSA reads an integer as signed.
constexpr DTypeSet kOrdered = kFloats | kSigned;

struct Counterpart {
  std::string_view op;
  DTypeSet dtypes;
  std::string_view name;
  bool swaps_operands = false;
};

// TOSA leaves the overflow of an integer sum, negation or magnitude undefined, and so a power of a
// negative number.
constexpr auto kCounterparts = std::to_array<Counterpart>({
    {"Add", kFloats, "add"},
    {"Sub", kFloats, "sub"},
    {"Mul", kFloats | DTypeSet{DType::I32, DType::U32}, "mul"},
    {"Div", {DType::I32}, "intdiv"},
    {"Min", kOrdered, "minimum"},
    {"Max", kOrdered, "maximum"},
    {"Abs", kFloats, "abs"},
    {"Neg", kFloats, "negate"},
    {"Floor", kFloats, "floor"},
    {"Ceil", kFloats, "ceil"},
    {"Reciprocal", kFloats, "reciprocal"},
    {"Exp", kFloats, "exp"},
    {"Log", kFloats, "log"},
    {"Sin", kFloats, "sin"},
    {"Cos", kFloats, "cos"},
    {"Tanh", kFloats, "tanh"},
    {"Sigmoid", kFloats, "sigmoid"},
    {"Erf", kFloats, "erf"},
    {"Equal", kNumbers, "equal"},
    {"Greater", kOrdered, "greater"},
    {"GreaterOrEqual", kOrdered, "greater_equal"},
    {"Less", kOrdered, "greater", true},
    {"LessOrEqual", kOrdered, "greater_equal", true},
    {"And", kBool, "logical_and"},
    {"Or", kBool, "logical_or"},
    {"Xor", kBool, "logical_xor"},
    {"Not", kBool, "logical_not"},
    {"BitwiseAnd", kIntegers, "bitwise_and"},
    {"BitwiseOr", kIntegers, "bitwise_or"},
    {"BitwiseXor", kIntegers, "bitwise_xor"},
    {"BitwiseNot", kIntegers, "bitwise_not"},
    {"Where", kBool, "select"},
});

Ssa broadcasting(const Site& site, std::string_view name, Ssas operands,
                 std::string_view attributes = "") {
  TensorType result{site.result.dtype, {}};
  for (const Ssa& operand : operands) result.shape = broadcast(result.shape, operand.shape());
  for (Ssa& operand : operands) operand = with_rank(site.out, operand, result.rank());
  if (name == "mul") operands.push_back(zero_point(site.out, DType::I8));  // The shift.
  if (name == "negate") operands.resize(3, zero_point(site.out, result.dtype));
  return tosa(site.out, name, operands, result, attributes);
}

Ssa counterpart(const Site& site, const Counterpart& row) {
  Ssas operands = site.operands;
  if (row.swaps_operands) std::ranges::reverse(operands);
  if (!site.op().is(Primitive::Min) && !site.op().is(Primitive::Max))
    return broadcasting(site, row.name, operands);
  Ssa extreme = operands.front();
  for (size_t i = 1; i < operands.size(); ++i)
    extreme = broadcasting(site, row.name, {extreme, operands[i]});
  return extreme;
}

Ssa shift(const Site& site) {
  if (site.op().choice("direction") == "LEFT")
    return broadcasting(site, "logical_left_shift", site.operands);
  return is_signed(site.result.dtype)
             ? broadcasting(site, "arithmetic_right_shift", site.operands, "round = false")
             : broadcasting(site, "logical_right_shift", site.operands);
}

/// TOSA rounds a float to an integer where ONNX truncates, and has no cast between the halves.
bool tosa_casts(DType from, DType to) {
  if (is_float(from)) return is_float(to) && bit_width(from) != bit_width(to);
  if (from == DType::Bool) return is_signed(to);
  return is_signed(from) && !kUnsigned.contains(to);
}

/// For Relu, and for a Clip whose bounds are constants in the right order.
std::optional<Ssa> clamp(const Site& site) {
  const DType dtype = site.result.dtype;
  std::array bounds{identity_of(Primitive::Max, dtype), identity_of(Primitive::Min, dtype)};
  if (site.op().name() == "Relu") bounds[0] = Tensor::scalar(dtype, 0);
  for (size_t i = 0; i < bounds.size(); ++i) {
    if (!site.node.has_operand(i + 1)) continue;
    const Tensor* bound = site.graph.constant(site.node.operands[i + 1]);
    if (bound == nullptr) return std::nullopt;
    bounds[i] = *bound;
  }
  const auto& [low, high] = bounds;
  const bool in_order =
      is_float(dtype) ? low.real(0) <= high.real(0) : low.integer(0) <= high.integer(0);
  if (!in_order || !kOrdered.contains(dtype)) return std::nullopt;
  return broadcasting(site, "clamp", {site.operands.front()},
                      fmt::format("min_val = {0} : {2}, max_val = {1} : {2}", literal(low),
                                  literal(high), spelled(dtype)));
}

}  // namespace

std::optional<Ssa> emit_elementwise(const Site& site) {
  const Operation& op = site.op();
  const DType dtype = site.call.dtype();
  for (const Counterpart& row : kCounterparts) {
    if (row.op == op.name() && row.dtypes.contains(dtype)) return counterpart(site, row);
  }
  if (op.name() == "Relu" || op.name() == "Clip") return clamp(site);
  if (op.is(Primitive::BitShift)) return shift(site);
  if (op.is(Primitive::Cast) && tosa_casts(dtype, site.result.dtype))
    return cast(site.out, site.operands.front(), site.result.dtype);
  if (!op.def().primitive || op.def().family != Family::Elementwise) return std::nullopt;
  return site.out.map(site.result, site.operands,
                      [&](const Scalars& x) { return elementwise(site.out, op, x); });
}

}  // namespace tgauge::mlir
