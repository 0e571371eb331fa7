#include "fuzz/rules/rules.h"

namespace tgauge::rules {
namespace {

std::string_view arithmetic_op(Draft& draft) {
  return draft.choose.one_of<std::string_view>({"Add", "Sub", "Mul", "Div"});
}

/// x op c or c op x, where c is a constant that has identities.
Wire with_notable(Draft& draft, const Wire& x) {
  const std::string_view op = arithmetic_op(draft);
  const Wire c = draft.notable(x, op == "Div" ? Domain::NonZero : Domain::Any);
  const bool constant_first = draft.choose.chance(op == "Div" ? 0.2 : 0.5);
  return constant_first ? c.then(op, {x}) : x.then(op, {c});
}

/// Constants that a compiler can fold together, of very different sizes if they are floats.
void constant_chain(Draft& draft, Wire x) {
  for (int64_t links = draft.choose.between(2, 3); links > 0; --links) {
    const double size = is_float(x.dtype()) ? draft.choose.one_of({0.3, 1.7, 100.0, 1e-3}) : 3;
    const double value = size * static_cast<double>(draft.choose.between(1, 9));
    x = x.then(arithmetic_op(draft), {draft.constant(Tensor::scalar(x.dtype(), value))});
  }
}

void common_factor(Draft& draft, const Wire& x) {
  const Wire first = x * draft.partner(x);
  const Wire second = x * draft.partner(x);
  first.then(draft.choose.chance(0.5) ? "Sub" : "Add", {second});
}

void undone(Draft& draft, const Wire& x) {
  const Wire y = draft.partner(x, Domain::NonZero);
  if (draft.choose.chance(0.5)) {
    (x + y) - y;
  } else {
    (x * y) / y;
  }
}

void exponentials(Draft& draft, const Wire& x) {
  const Wire power = x.then("Exp");
  if (draft.choose.chance(0.35)) {
    power.then("Log");
  } else {
    const Wire other = draft.partner(x).then("Exp");
    power.then(draft.choose.chance(0.5) ? "Div" : "Mul", {other});
  }
}

/// Nodes of one kind in a row, which a compiler merges.
void chain_of(Draft& draft, const Names& ops) {
  const bool alike = draft.choose.chance(0.6);
  const OpDef* op = &op_named(draft.choose.one_of(ops));
  for (int64_t links = draft.choose.between(2, 3); links > 0; --links) {
    rule_for (*op)(draft, *op);
    draft.continue_from(draft.graph().nodes().back().results.front());
    if (!alike) op = &op_named(draft.choose.one_of(ops));
  }
}

/// A layer normalisation as exporters spell it.
void spelled_out_norm(Draft& draft, const Wire& x) {
  const Ints axes{x.rank() > 0 && !draft.choose.chance(0.2) ? -1 : 0};
  const Wire centred = x - x.reduce("ReduceMean", axes);
  const Wire square =
      draft.choose.chance(0.5) ? centred * centred : centred.then("Pow", {centred.scalar(2)});
  const Wire variance = square.reduce("ReduceMean", axes);
  centred / (variance + draft.constant(Tensor::scalar(x.dtype(), 1e-3))).then("Sqrt");
}

Wire quantised_and_back(Draft& draft, const Wire& x, DType dtype) {
  const Wires parameters{draw_scale(draft, DType::F32, dtype, {}),
                         draw_zero_point(draft, dtype, {})};
  return x.then("QuantizeLinear", parameters).then("DequantizeLinear", parameters);
}

/// An op between dequantisation and quantisation, which a compiler runs on integers.
void quantised_group(Draft& draft, const Wire& x) {
  const DType dtype = draft.choose.one_of({DType::U8, DType::I8});
  Wire y = quantised_and_back(draft, x, dtype);
  const bool is_product = x.rank() > 0 && draft.choose.chance(0.5);
  const Wire other = draft.constant(draw_tensor(
      draft.choose, {dtype, is_product ? right_factor_shape(draft, x.shape()) : x.shape()},
      InputMode::Ordinary, Domain::Any));
  const Wires parameters{draw_scale(draft, DType::F32, dtype, {}),
                         draw_zero_point(draft, dtype, {})};
  y = y.then(is_product ? "MatMul" : "Add", {other.then("DequantizeLinear", parameters)});
  y.then("QuantizeLinear",
         {draw_scale(draft, DType::F32, dtype, {}), draw_zero_point(draft, dtype, {})});
}

/// Makes a motif of a formula on one operand.
template <auto kFormula>
void on_operand(Draft& draft, const Motif& motif) {
  kFormula(draft, draft.operand(op_named(motif.ops.front()), {.dtypes = motif.dtypes}));
}

void chained(Draft& draft, const Motif& motif) { chain_of(draft, motif.ops); }

}  // namespace

const std::vector<Motif>& motifs() {
  const Names arithmetic = {"Add", "Sub", "Mul", "Div"};
  static const std::vector<Motif> all = {
      {arithmetic, kNumbers, 10, on_operand<with_notable>},
      {arithmetic, kNumbers, 2, on_operand<constant_chain>},
      {arithmetic, kNumbers, 1, on_operand<common_factor>},
      {arithmetic, kNumbers, 1, on_operand<undone>},
      {{"Exp", "Log", "Mul", "Div"}, kFloats, 1, on_operand<exponentials>},
      {{"Transpose", "Transpose", "Transpose", "Reshape", "Slice", "Expand"},
       kAnyDType,
       5,
       chained},
      {{"ReduceSum", "ReduceMax", "ReduceMean"}, kNumbers, 2, chained},
      {{"Cast"}, kAnyDType, 1, chained},
      {{"ReduceMean", "Sub", "Mul", "Pow", "Add", "Sqrt", "Div"},
       kFloats,
       0.5,
       on_operand<spelled_out_norm>},
      {{"QuantizeLinear", "DequantizeLinear", "MatMul", "Add"},
       {DType::F32},
       0.5,
       on_operand<quantised_group>},
  };
  return all;
}

}  // namespace tgauge::rules
