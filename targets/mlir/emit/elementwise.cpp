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
  Op op;
  DTypeSet dtypes;
  std::string_view name;
  bool swaps_operands = false;
};

// TOSA leaves the overflow of an integer sum, negation or magnitude undefined, and so a power of a
// negative number.
constexpr auto kCounterparts = std::to_array<Counterpart>({
    {Op::Add, kFloats, "add"},
    {Op::Sub, kFloats, "sub"},
    {Op::Mul, kFloats | DTypeSet{DType::I32, DType::U32}, "mul"},
    {Op::Div, {DType::I32}, "intdiv"},
    {Op::Min, kOrdered, "minimum"},
    {Op::Max, kOrdered, "maximum"},
    {Op::Abs, kFloats, "abs"},
    {Op::Neg, kFloats, "negate"},
    {Op::Floor, kFloats, "floor"},
    {Op::Ceil, kFloats, "ceil"},
    {Op::Reciprocal, kFloats, "reciprocal"},
    {Op::Exp, kFloats, "exp"},
    {Op::Log, kFloats, "log"},
    {Op::Sin, kFloats, "sin"},
    {Op::Cos, kFloats, "cos"},
    {Op::Tanh, kFloats, "tanh"},
    {Op::Sigmoid, kFloats, "sigmoid"},
    {Op::Erf, kFloats, "erf"},
    {Op::Equal, kNumbers, "equal"},
    {Op::Greater, kOrdered, "greater"},
    {Op::GreaterOrEqual, kOrdered, "greater_equal"},
    {Op::Less, kOrdered, "greater", true},
    {Op::LessOrEqual, kOrdered, "greater_equal", true},
    {Op::And, kBool, "logical_and"},
    {Op::Or, kBool, "logical_or"},
    {Op::Xor, kBool, "logical_xor"},
    {Op::Not, kBool, "logical_not"},
    {Op::BitwiseAnd, kIntegers, "bitwise_and"},
    {Op::BitwiseOr, kIntegers, "bitwise_or"},
    {Op::BitwiseXor, kIntegers, "bitwise_xor"},
    {Op::BitwiseNot, kIntegers, "bitwise_not"},
    {Op::Where, kBool, "select"},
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
  if (!site.op().is_any({Op::Min, Op::Max})) return broadcasting(site, row.name, operands);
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
  std::array bounds{identity_of(Op::Max, dtype), identity_of(Op::Min, dtype)};
  if (site.op().is(Op::Relu)) bounds[0] = Tensor::scalar(dtype, 0);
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

Ssa by_elements(const Site& site) {
  return site.out.map(site.result, site.operands,
                      [&](const Scalars& x) { return elementwise(site.out, site.op(), x); });
}

std::optional<Ssa> by_counterpart(const Site& site) {
  const Counterpart& row = *std::ranges::find(kCounterparts, site.op().id(), &Counterpart::op);
  if (row.dtypes.contains(site.call.dtype())) return counterpart(site, row);
  if (site.op().def().is_composite()) return std::nullopt;
  return by_elements(site);
}

Ssa conversion(const Site& site) {
  if (!tosa_casts(site.call.dtype(), site.result.dtype)) return by_elements(site);
  return cast(site.out, site.operands.front(), site.result.dtype);
}

}  // namespace

Emitters::Part elementwise_emitters() {
  OpList in_tosa;
  for (const Counterpart& row : kCounterparts) in_tosa.push_back(row.op);
  return {
      "targets/mlir/emit/elementwise.cpp",
      {{in_tosa, by_counterpart},
       {{Op::Mod, Op::Pow, Op::Round, Op::Sqrt, Op::Atan, Op::Asin, Op::Acos}, always<by_elements>},
       {{Op::BitShift}, always<shift>},
       {{Op::Cast}, always<conversion>},
       {{Op::Relu, Op::Clip}, clamp}}};
}

}  // namespace tgauge::mlir
