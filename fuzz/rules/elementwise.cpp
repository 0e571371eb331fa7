#include "fuzz/rules/rules.h"

namespace tgauge::rules {
namespace {

Wire any_operand(Draft& draft, const OpDef& op, Domain domain = Domain::Any) {
  return draft.operand(op, {.domain = domain, .may_be_empty = true});
}

template <Domain kDomain>
void unary(Draft& draft, const OpDef& op) {
  any_operand(draft, op, kDomain).then(op.id);
}

void with_flags(Draft& draft, const OpDef& op) {
  Attrs attrs;
  for (const AttrSpec& spec : op.attrs) maybe_set(draft, op, attrs, spec.name);
  any_operand(draft, op).then(op.id, {}, attrs);
}

void with_coefficients(Draft& draft, const OpDef& op) {
  Attrs attrs;
  for (const AttrSpec& spec : op.attrs) {
    if (!draft.choose.chance(0.6)) continue;
    attrs[std::string(spec.name)] = draft.choose.one_of({0.5, 1.0, 0.1, 2.0, 0.0, -0.25, 1.0 / 6});
  }
  any_operand(draft, op).then(op.id, {}, attrs);
}

void with_positive_coefficients(Draft& draft, const OpDef& op) {
  Attrs attrs;
  for (const AttrSpec& spec : op.attrs)
    attrs[std::string(spec.name)] = draft.choose.one_of({1.0, 0.5, 2.0});
  any_operand(draft, op).then(op.id, {}, attrs);
}

void gated(Draft& draft, const OpDef& op) {
  const Wire x = any_operand(draft, op);
  x.then(op.id, {draft.exactly(x.type())});
}

void binary(Draft& draft, const OpDef& op) {
  Wire a = any_operand(draft, op);
  Wire b = draft.partner(a);
  if (draft.choose.chance(0.5)) std::swap(a, b);
  a.then(op.id, {b});
}

void variadic(Draft& draft, const OpDef& op) {
  Wires operands{any_operand(draft, op)};
  const auto count = draft.choose.one_of<size_t>({2, 2, 2, 3, 4, 1});
  while (operands.size() < count) operands.push_back(draft.partner(operands.front()));
  draft.choose.shuffle(operands);
  operands.front().then(op.id, {operands.begin() + 1, operands.end()});
}

void division(Draft& draft, const OpDef& op) {
  const bool divides_value = !draft.choose.chance(0.25);
  const Wire x = any_operand(draft, op, divides_value ? Domain::Any : Domain::NonZero);
  const Wire other = draft.partner(x, divides_value ? Domain::NonZero : Domain::Any);
  Attrs attrs;
  if (op.id == Op::Mod) {
    const bool must_truncate = is_float(x.dtype()) && draft.plan().opset < 28;
    if (must_truncate || draft.choose.chance(0.5)) attrs["fmod"] = 1;
  }
  (divides_value ? x : other).then(op.id, {divides_value ? other : x}, attrs);
}

void power(Draft& draft, const OpDef& op) {
  Choices& choose = draft.choose;
  const bool whole = choose.chance(0.5);
  const Wire x = any_operand(draft, op, whole ? Domain::Any : Domain::Positive);
  const DType dtype =
      choose.chance(0.2)
          ? choose.one_of(
                ((kNumbers & draft.plan().profile.dtypes) | DTypeSet{x.dtype()}).members())
          : x.dtype();
  Wire exponent;
  if (whole || !is_float(x.dtype()) || !is_float(dtype)) {
    const Shape shape = choose.chance(0.4) ? draft.part_of(x.shape()) : Shape();
    const bool may_be_negative = is_float(x.dtype()) && !kUnsigned.contains(dtype);
    exponent = draft.parameter(draw_integers(choose, {dtype, shape}, may_be_negative ? -1 : 0, 3));
  } else if (choose.chance(0.5)) {
    exponent = draft.constant(Tensor::scalar(dtype, choose.one_of({0.5, 2.0, -0.5, 1.5, -2.0})));
  } else {
    exponent = draft.exactly({dtype, draft.part_of(x.shape())}, Domain::WithinOne);
  }
  x.then(op.id, {exponent});
}

void shift(Draft& draft, const OpDef& op) {
  const Wire x = any_operand(draft, op);
  Attrs attrs;
  maybe_set(draft, op, attrs, "direction");
  const TensorType type{x.dtype(), draft.part_of(x.shape())};
  x.then(op.id, {draft.parameter(draw_integers(draft.choose, type, 0, bit_width(x.dtype()) - 1))},
         attrs);
}

Wire condition_for(Draft& draft, const Wire& x) {
  const Shape shape = x.shape();
  const Wire found = draft.existing([&](const TensorType& type, const Summary&) {
    return type.dtype == DType::Bool && broadcasts_to(type.shape, shape);
  });
  if (found) return found;
  const auto comparison = draft.choose.one_of({Op::Less, Op::Greater, Op::LessOrEqual, Op::Equal});
  if (draft.may_prepare_with(comparison, x.dtype()) && draft.choose.chance(0.6)) {
    return x.then(comparison, {draft.partner(x)});
  }
  return draft.parameter({DType::Bool, draft.part_of(shape)});
}

void selection(Draft& draft, const OpDef& op) {
  Wire a = any_operand(draft, op);
  const Wire condition = condition_for(draft, a);
  Wire b = draft.partner(a);
  if (draft.choose.chance(0.5)) std::swap(a, b);
  where(condition, a, b);
}

void conversion(Draft& draft, const OpDef& op) {
  const Wire x = any_operand(draft, op);
  // Going back to the case's own dtype keeps a comparison or an index from ending the graph.
  const bool goes_back = x.dtype() != draft.plan().dtype && draft.choose.chance(0.5);
  const DType to =
      goes_back ? draft.plan().dtype : draft.choose.one_of(draft.dtypes_of(op).members());
  x.then(op.id, {}, {{"to", std::string(to_string(to))}});
}

void clip(Draft& draft, const OpDef& op) {
  const Wire x = any_operand(draft, op);
  const double unit = is_float(x.dtype()) ? 0.5 : 3;
  const double lower = kUnsigned.contains(x.dtype())
                           ? unit
                           : unit * static_cast<double>(draft.choose.between(-2, 1));
  const double upper = lower + (unit * draft.choose.one_of({2.0, 12.0, 4.0, 0.0, -1.0}));
  const auto bound = [&](double value) {
    return draft.choose.chance(0.25) ? Wire() : draft.parameter(Tensor::scalar(x.dtype(), value));
  };
  x.then(op.id, {bound(lower), bound(upper)});
}

void prelu(Draft& draft, const OpDef& op) {
  const Wire x = any_operand(draft, op);
  x.then(op.id, {draft.exactly({x.dtype(), draft.part_of(x.shape())})});
}

}  // namespace

Rules::Part elementwise() {
  return {"fuzz/rules/elementwise.cpp",
          {
              {{Op::Abs,     Op::Neg,      Op::Sign,      Op::Floor, Op::Ceil,       Op::Round,
                Op::Exp,     Op::Sin,      Op::Cos,       Op::Tan,   Op::Atan,       Op::Tanh,
                Op::Sigmoid, Op::Erf,      Op::IsNaN,     Op::Not,   Op::BitwiseNot, Op::Identity,
                Op::Relu,    Op::Softplus, Op::HardSwish, Op::Sinh,  Op::Cosh,       Op::Asinh,
                Op::Expm1,   Op::Mish,     Op::Softsign},
               unary<Domain::Any>},
              {{Op::Sqrt, Op::Log, Op::Log1p, Op::Acosh}, unary<Domain::Positive>},
              {{Op::Reciprocal}, unary<Domain::NonZero>},
              {{Op::Asin, Op::Acos, Op::Atanh}, unary<Domain::WithinOne>},
              {{Op::IsInf, Op::Gelu}, with_flags},
              {{Op::LeakyRelu, Op::Elu, Op::Selu, Op::HardSigmoid, Op::Swish, Op::ThresholdedRelu},
               with_coefficients},
              {{Op::Celu, Op::Shrink}, with_positive_coefficients},
              {{Op::SwiGLU, Op::GeGLU}, gated},
              {{Op::Add, Op::Sub, Op::Mul, Op::Equal, Op::Less, Op::LessOrEqual, Op::Greater,
                Op::GreaterOrEqual, Op::And, Op::Or, Op::Xor, Op::BitwiseAnd, Op::BitwiseOr,
                Op::BitwiseXor},
               binary},
              {{Op::Min, Op::Max, Op::Sum, Op::Mean}, variadic},
              {{Op::Div, Op::Mod}, division},
              {{Op::Pow}, power},
              {{Op::BitShift}, shift},
              {{Op::Where}, selection},
              {{Op::Cast}, conversion},
              {{Op::Clip}, clip},
              {{Op::PRelu}, prelu},
          }};
}

}  // namespace tgauge::rules
