#include <cmath>

#include "ir/ops/families/rows.h"

namespace tgauge::ops {
namespace {

using P = Primitive;
using Expand = Wires (*)(const Expansion&);

constexpr Arity kTwo{2, 2};
constexpr Arity kMany{1, Arity::kAny};

Types predicate_type(const Call& call) { return {{DType::Bool, broadcast_type(call)[0].shape}}; }

Types power_type(const Call& call) {
  require_dtype(call, 1, kNumbers);
  return {{call.dtype(), broadcast(call.shape(0), call.shape(1))}};
}

int power_opset(const Call& call) {
  if (call.dtype(1) == DType::BF16) return 15;
  return call.dtype(1) == call.dtype(0) ? 1 : 12;
}

int modulo_opset(const Call& call) {
  return is_float(call.dtype()) && !call.op.flag("fmod") ? 28 : 1;
}

Types where_type(const Call& call) {
  require_dtype(call, 0, kBool);
  require_same_dtype(call, 1);
  return {{call.dtype(1), broadcast(call.shape(0), broadcast(call.shape(1), call.shape(2)))}};
}

Wire total(const Expansion& in) {
  Wire sum = in[0];
  for (int64_t i = 1; i < in.count(); ++i) sum = sum + in[i];
  return sum;
}

Wires expand_sign(const Expansion& in) {
  const Wire x = in[0];
  const Wire rest = kUnsigned.contains(x.dtype()) ? x : where(x < 0, x.scalar(-1), x);
  return {where(x > 0, x.scalar(1), rest)};
}

Wires expand_is_inf(const Expansion& in) {
  const Wire x = in[0];
  const auto equals = [&](std::string_view flag, double infinity) {
    return in.op.flag(flag) ? x.then("Equal", {x.scalar(infinity)}) : x > INFINITY;
  };
  return {equals("detect_positive", INFINITY).then("Or", {equals("detect_negative", -INFINITY)})};
}

Wires expand_bitwise_or(const Expansion& in) {
  const Wire both = in[0].then("BitwiseAnd", {in[1]});
  return {in[0].then("BitwiseXor", {in[1]}).then("BitwiseXor", {both})};
}

OpDef primitive(std::string_view name, Arity operands, DTypeHistory dtypes, Primitive meaning,
                Types (*infer)(const Call&) = broadcast_type) {
  return {name, operands, std::move(dtypes), {}, infer, meaning};
}

OpDef composite(std::string_view name, Arity operands, DTypeHistory dtypes, Expand expand,
                Types (*infer)(const Call&) = broadcast_type) {
  return {name, operands, std::move(dtypes), {}, infer, std::nullopt, expand};
}

OpDef with_attrs(OpDef def, std::vector<AttrSpec> attrs) {
  def.attrs = std::move(attrs);
  return def;
}

/// For the ops of any number of operands, which only broadcast from opset 8 on.
OpDef variadic(OpDef def) {
  def.first_opset = [](const Call& call) {
    for (int64_t i = 1; i < call.count(); ++i) {
      if (call.shape(i) != call.shape()) return 8;
    }
    return 1;
  };
  return def;
}

}  // namespace

Rows elementwise() {
  const DTypeHistory arithmetic = {
      {1, kIeeeFloats}, {6, kLongIntegers}, {13, kBf16}, {14, kIntegers}};
  const DTypeHistory ordered = {{1, kIeeeFloats}, {12, kIntegers}, {13, kBf16}};
  const DTypeHistory compared = {{1, kIeeeFloats}, {9, kIntegers}, {13, kBf16}};
  const DTypeHistory logical = {{1, kBool}};
  const DTypeHistory bitwise = {{18, kIntegers}};
  using In = const Expansion&;

  return {
      primitive("Add", kTwo, arithmetic, P::Add),
      primitive("Sub", kTwo, arithmetic, P::Sub),
      primitive("Mul", kTwo, arithmetic, P::Mul),
      primitive("Div", kTwo, arithmetic, P::Div),
      {.name = "Mod",
       .operands = kTwo,
       .dtypes = since(10, kNumbers),
       .attrs = {flag_attr("fmod")},
       .infer = broadcast_type,
       .primitive = P::Mod,
       .first_opset = modulo_opset},
      {.name = "Pow",
       .operands = kTwo,
       .dtypes = {{1, kIeeeFloats}, {12, {DType::I32, DType::I64}}, {13, kBf16}},
       .infer = power_type,
       .primitive = P::Pow,
       .first_opset = power_opset},
      variadic(primitive("Min", kMany, ordered, P::Min)),
      variadic(primitive("Max", kMany, ordered, P::Max)),
      variadic(composite("Sum", kMany, floats(), [](In in) -> Wires { return {total(in)}; })),
      variadic(composite("Mean", kMany, floats(),
                         [](In in) -> Wires { return {divided_by_count(total(in), in.count())}; })),

      primitive("Abs", {}, {{1, kIeeeFloats}, {6, kIntegers}, {13, kBf16}}, P::Abs),
      primitive("Neg", {}, {{1, kIeeeFloats}, {6, kSigned}, {13, kBf16}}, P::Neg),
      composite("Sign", {}, since(9, kNumbers), expand_sign),
      primitive("Floor", {}, floats(), P::Floor),
      composite("Ceil", {}, floats(), [](In in) -> Wires { return {-(-in[0]).then("Floor")}; }),
      primitive("Round", {}, floats(11, 22), P::Round),

      primitive("Sqrt", {}, floats(), P::Sqrt),
      composite("Reciprocal", {}, floats(), [](In in) -> Wires { return {1 / in[0]}; }),
      primitive("Exp", {}, floats(), P::Exp),
      primitive("Log", {}, floats(), P::Log),
      primitive("Sin", {}, floats(7, 22), P::Sin),
      primitive("Cos", {}, floats(7, 22), P::Cos),
      composite("Tan", {}, floats(7, 22),
                [](In in) -> Wires { return {in[0].then("Sin") / in[0].then("Cos")}; }),
      primitive("Atan", {}, floats(7, 22), P::Atan),
      primitive("Asin", {}, floats(7, 22), P::Asin),
      primitive("Acos", {}, floats(7, 22), P::Acos),
      primitive("Tanh", {}, floats(), P::Tanh),
      composite("Sigmoid", {}, floats(),
                [](In in) -> Wires { return {1 / ((-in[0]).then("Exp") + 1)}; }),
      {.name = "Erf",
       .dtypes = floats(9),
       .infer = same_type,
       .primitive = P::Erf,
       .lacked_dtypes = kIntegers},

      primitive("Equal", kTwo,
                {{1, {DType::Bool, DType::I32, DType::I64}}, {11, kNumbers - kBf16}, {13, kBf16}},
                P::Equal, predicate_type),
      primitive("Less", kTwo, compared, P::Less, predicate_type),
      primitive("LessOrEqual", kTwo, since(12, kNumbers, 16), P::LessOrEqual, predicate_type),
      composite(
          "Greater", kTwo, compared, [](In in) -> Wires { return {in[1] < in[0]}; },
          predicate_type),
      composite(
          "GreaterOrEqual", kTwo, since(12, kNumbers, 16),
          [](In in) -> Wires { return {in[1].then("LessOrEqual", {in[0]})}; }, predicate_type),
      composite(
          "IsNaN", {}, floats(9),
          [](In in) -> Wires {
            return {in[0].then("LessOrEqual", {in[0].scalar(INFINITY)}).then("Not")};
          },
          predicate_type),
      with_attrs(composite("IsInf", {}, {{10, kFloats - kHalves}, {20, kHalves}}, expand_is_inf,
                           predicate_type),
                 {flag_attr("detect_negative", true), flag_attr("detect_positive", true)}),

      composite("And", kTwo, logical,
                [](In in) -> Wires { return {where(in[0], in[1], in[0].scalar(0))}; }),
      composite("Or", kTwo, logical,
                [](In in) -> Wires { return {where(in[0], in[0].scalar(1), in[1])}; }),
      composite("Xor", kTwo, logical,
                [](In in) -> Wires { return {in[0].then("Equal", {in[1]}).then("Not")}; }),
      composite("Not", {}, logical,
                [](In in) -> Wires { return {in[0].then("Equal", {in[0].scalar(0)})}; }),

      primitive("BitwiseAnd", kTwo, bitwise, P::BitwiseAnd),
      composite("BitwiseOr", kTwo, bitwise, expand_bitwise_or),
      primitive("BitwiseXor", kTwo, bitwise, P::BitwiseXor),
      composite("BitwiseNot", {}, bitwise,
                [](In in) -> Wires { return {in[0].then("BitwiseXor", {in[0].scalar(-1)})}; }),
      with_attrs(primitive("BitShift", kTwo, {{11, kUnsigned}, {28, kSigned}}, P::BitShift),
                 {choice_attr("direction", {"LEFT", "RIGHT"}).needed()}),

      {.name = "Where",
       .operands = {3, 3},
       .dtypes = since(9, kAnyDType, 16),
       .infer = where_type,
       .primitive = P::Where,
       .typed_operand = 1,
       .auxiliary_operands = {0}},
      {.name = "Cast",
       .dtypes = anything(),
       .attrs = {dtype_attr("to").needed()},
       .infer = [](const Call& call) -> Types { return {{call.op.dtype("to"), call.shape()}}; },
       .primitive = P::Cast,
       .first_opset = [](const Call& call) { return call.op.dtype("to") == DType::BF16 ? 13 : 1; }},
  };
}

}  // namespace tgauge::ops
