#include <cmath>

#include "ir/ops/families/rows.h"

namespace tgauge::ops {
namespace {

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
    return in.op.flag(flag) ? x.then(Op::Equal, {x.scalar(infinity)}) : x > INFINITY;
  };
  return {equals("detect_positive", INFINITY).then(Op::Or, {equals("detect_negative", -INFINITY)})};
}

Wires expand_bitwise_or(const Expansion& in) {
  const Wire both = in[0].then(Op::BitwiseAnd, {in[1]});
  return {in[0].then(Op::BitwiseXor, {in[1]}).then(Op::BitwiseXor, {both})};
}

OpDef primitive(Op id, Arity operands, DTypeHistory dtypes,
                Types (*infer)(const Call&) = broadcast_type) {
  return {id, operands, std::move(dtypes), {}, infer};
}

OpDef composite(Op id, Arity operands, DTypeHistory dtypes, Expand expand,
                Types (*infer)(const Call&) = broadcast_type) {
  return {id, operands, std::move(dtypes), {}, infer, expand};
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
      wrapping(primitive(Op::Add, kTwo, arithmetic)),
      wrapping(primitive(Op::Sub, kTwo, arithmetic)),
      wrapping(primitive(Op::Mul, kTwo, arithmetic)),
      primitive(Op::Div, kTwo, arithmetic),
      {.id = Op::Mod,
       .operands = kTwo,
       .dtypes = since(10, kNumbers),
       .attrs = {flag_attr("fmod")},
       .infer = broadcast_type,
       .first_opset = modulo_opset},
      {.id = Op::Pow,
       .operands = kTwo,
       .dtypes = {{1, kIeeeFloats}, {12, {DType::I32, DType::I64}}, {13, kBf16}},
       .infer = power_type,
       .first_opset = power_opset},
      variadic(primitive(Op::Min, kMany, ordered)),
      variadic(primitive(Op::Max, kMany, ordered)),
      variadic(composite(Op::Sum, kMany, floats(), [](In in) -> Wires { return {total(in)}; })),
      variadic(composite(Op::Mean, kMany, floats(),
                         [](In in) -> Wires { return {divided_by_count(total(in), in.count())}; })),

      wrapping(primitive(Op::Abs, {}, {{1, kIeeeFloats}, {6, kIntegers}, {13, kBf16}})),
      wrapping(primitive(Op::Neg, {}, {{1, kIeeeFloats}, {6, kSigned}, {13, kBf16}})),
      composite(Op::Sign, {}, since(9, kNumbers), expand_sign),
      primitive(Op::Floor, {}, floats()),
      composite(Op::Ceil, {}, floats(), [](In in) -> Wires { return {-(-in[0]).then(Op::Floor)}; }),
      primitive(Op::Round, {}, floats(11, 22)),

      primitive(Op::Sqrt, {}, floats()),
      composite(Op::Reciprocal, {}, floats(), [](In in) -> Wires { return {1 / in[0]}; }),
      primitive(Op::Exp, {}, floats()),
      primitive(Op::Log, {}, floats()),
      primitive(Op::Sin, {}, floats(7, 22)),
      primitive(Op::Cos, {}, floats(7, 22)),
      composite(Op::Tan, {}, floats(7, 22),
                [](In in) -> Wires { return {in[0].then(Op::Sin) / in[0].then(Op::Cos)}; }),
      primitive(Op::Atan, {}, floats(7, 22)),
      primitive(Op::Asin, {}, floats(7, 22)),
      primitive(Op::Acos, {}, floats(7, 22)),
      primitive(Op::Tanh, {}, floats()),
      composite(Op::Sigmoid, {}, floats(),
                [](In in) -> Wires { return {1 / ((-in[0]).then(Op::Exp) + 1)}; }),
      {.id = Op::Erf, .dtypes = floats(9), .infer = same_type, .lacked_dtypes = kIntegers},

      primitive(Op::Equal, kTwo,
                {{1, {DType::Bool, DType::I32, DType::I64}}, {11, kNumbers - kBf16}, {13, kBf16}},
                predicate_type),
      primitive(Op::Less, kTwo, compared, predicate_type),
      primitive(Op::LessOrEqual, kTwo, since(12, kNumbers, 16), predicate_type),
      composite(
          Op::Greater, kTwo, compared, [](In in) -> Wires { return {in[1] < in[0]}; },
          predicate_type),
      composite(
          Op::GreaterOrEqual, kTwo, since(12, kNumbers, 16),
          [](In in) -> Wires { return {in[1].then(Op::LessOrEqual, {in[0]})}; }, predicate_type),
      composite(
          Op::IsNaN, {}, floats(9),
          [](In in) -> Wires {
            return {in[0].then(Op::LessOrEqual, {in[0].scalar(INFINITY)}).then(Op::Not)};
          },
          predicate_type),
      with_attrs(composite(Op::IsInf, {}, {{10, kFloats - kHalves}, {20, kHalves}}, expand_is_inf,
                           predicate_type),
                 {flag_attr("detect_negative", true), flag_attr("detect_positive", true)}),

      composite(Op::And, kTwo, logical,
                [](In in) -> Wires { return {where(in[0], in[1], in[0].scalar(0))}; }),
      composite(Op::Or, kTwo, logical,
                [](In in) -> Wires { return {where(in[0], in[0].scalar(1), in[1])}; }),
      composite(Op::Xor, kTwo, logical,
                [](In in) -> Wires { return {in[0].then(Op::Equal, {in[1]}).then(Op::Not)}; }),
      composite(Op::Not, {}, logical,
                [](In in) -> Wires { return {in[0].then(Op::Equal, {in[0].scalar(0)})}; }),

      primitive(Op::BitwiseAnd, kTwo, bitwise),
      composite(Op::BitwiseOr, kTwo, bitwise, expand_bitwise_or),
      primitive(Op::BitwiseXor, kTwo, bitwise),
      composite(Op::BitwiseNot, {}, bitwise,
                [](In in) -> Wires { return {in[0].then(Op::BitwiseXor, {in[0].scalar(-1)})}; }),
      with_attrs(primitive(Op::BitShift, kTwo, {{11, kUnsigned}, {28, kSigned}}),
                 {choice_attr("direction", {"LEFT", "RIGHT"}).needed()}),

      {.id = Op::Where,
       .operands = {3, 3},
       .dtypes = since(9, kAnyDType, 16),
       .infer = where_type,
       .typed_operand = 1,
       .auxiliary_operands = {0}},
      {.id = Op::Cast,
       .dtypes = with_narrow(anything(), 19),
       .attrs = {dtype_attr("to").needed(), flag_attr("saturate", true).from_opset(19),
                 choice_attr("round_mode", {"up", "down", "nearest"}).from_opset(24)},
       .infer = [](const Call& call) -> Types { return {{call.op.dtype("to"), call.shape()}}; },
       .first_opset = [](const Call& call) { return call.op.dtype("to") == DType::BF16 ? 13 : 1; }},
  };
}

}  // namespace tgauge::ops
