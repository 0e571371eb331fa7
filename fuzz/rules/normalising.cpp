#include "fuzz/rules/rules.h"

namespace tgauge::rules {
namespace {

Attrs epsilon(Draft& draft) {
  if (!draft.choose.chance(0.5)) return {};
  return {{"epsilon", draft.choose.one_of({1e-3, 1e-6, 0.1, 1e-12})}};
}

void layer_norm(Draft& draft, const OpDef& op) {
  const Wire x = draft.operand(
      op, {.min_rank = 1, .fits = [](const Shape& shape) { return element_count(shape) > 1; }});
  const Shape shape = x.shape();
  int64_t axis = draft.choose.chance(0.4) ? draft.choose.below(x.rank()) : x.rank() - 1;
  while (axis > 0 && element_count(shape, axis, x.rank()) == 1) --axis;
  const TensorType row{x.dtype(), {shape.begin() + axis, shape.end()}};
  Attrs attrs = epsilon(draft);
  attrs["axis"] = draft.written(axis, x.rank());

  ValueIds operands{x.id(), draft.parameter(row, Domain::NonZero).id()};
  const bool centres = op.id == Op::LayerNormalization;
  if (centres && draft.choose.chance(0.6)) operands.push_back(draft.parameter(row).id());
  const size_t results = centres && draft.choose.chance(0.1) ? 3 : 1;
  x.builder().add(Operation(op, attrs), operands, {std::vector<std::string>(results)});
}

void channel_norm(Draft& draft, const OpDef& op) {
  const bool given_statistics = op.id == Op::BatchNormalization;
  Need need{.min_rank = 2, .max_rank = 5};
  if (!given_statistics) {
    need.min_rank = 3;
    need.fits = [](const Shape& shape) { return element_count(shape, 2, std::ssize(shape)) > 1; };
  }
  const Wire x = draft.operand(op, need);
  const int64_t channels = x.shape()[1];
  const TensorType vector{x.dtype(), {channels}};
  Wires parameters{draft.parameter(vector, Domain::NonZero), draft.parameter(vector)};
  if (given_statistics) {
    parameters.push_back(draft.parameter(vector));
    parameters.push_back(draft.parameter(vector, Domain::Positive));
  }
  Attrs attrs = epsilon(draft);
  if (op.id == Op::GroupNormalization) {
    const auto groups = draft.choose.one_of<int64_t>({1, 2, 2, 3, channels});
    attrs["num_groups"] = channels % groups == 0 ? groups : 1;
  }
  x.then(op.id, parameters, attrs);
}

void lrn(Draft& draft, const OpDef& op) {
  Choices& choose = draft.choose;
  const Wire x = draft.operand(op, {.min_rank = 4, .max_rank = 4});
  x.then(op.id, {},
         {{"size", choose.one_of({3, 1, 5, 2})},
          {"alpha", choose.one_of({0.5, 1e-4, 0.1})},
          {"beta", choose.one_of({0.75, 0.5, 1.0})},
          {"bias", choose.one_of({1.0, 2.0, 0.5})}});
}

}  // namespace

Rules::Part normalising() {
  return {
      "fuzz/rules/normalising.cpp",
      {{{Op::LayerNormalization, Op::RMSNormalization}, layer_norm},
       {{Op::BatchNormalization, Op::InstanceNormalization, Op::GroupNormalization}, channel_norm},
       {{Op::LRN}, lrn}}};
}

}  // namespace tgauge::rules
