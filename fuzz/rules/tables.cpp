#include <algorithm>

#include "fuzz/rules/layers.h"

namespace tgauge::rules {
namespace {

// Ops that contract, select from or encode a table of numbers.

void einsum(Draft& draft, const OpDef& op) {
  Layer layer(draft, op, of_rank(1, 4));
  Choices& choose = draft.choose;
  std::map<char, int64_t> lengths;
  std::string first;
  for (const int64_t length : layer.dims) {
    const bool is_diagonal =
        !first.empty() && lengths[first.back()] == length && choose.chance(0.3);
    first += is_diagonal ? first.back() : static_cast<char>('a' + first.size());
    lengths[first.back()] = length;
  }
  std::string equation = first;
  Wires others;
  for (const char fresh : std::string("xy").substr(0, choose.weighted({2, 6, 1}))) {
    lengths[fresh] = choose.between(1, 3);
    std::string term;
    for (const auto& [label, length] : lengths)
      term += label == fresh || choose.chance(0.5) ? std::string{label} : "";
    choose.shuffle(term);
    Shape shape;
    for (const char label : term) shape.push_back(lengths[label]);
    others.push_back(layer.weights(shape));
    equation += "," + term;
  }
  std::string result;
  for (const auto& [label, length] : lengths)
    result += choose.chance(0.6) ? std::string{label} : "";
  choose.shuffle(result);
  if (choose.chance(0.85)) equation += "->" + result;
  const bool leads_everywhere =
      others.empty() && result.starts_with('a') && std::ranges::count(first, 'a') == 1;
  for (size_t at = 0; leads_everywhere && (at = equation.find('a')) != std::string::npos;)
    equation.replace(at, 1, "...");
  layer.attrs["equation"] = equation;
  layer.add(others);
}

void grouped_matmul(Draft& draft, const OpDef& op) {
  Layer layer(draft, op, of_rank(2));
  const int64_t groups = draft.choose.between(1, 3);
  const int64_t columns = draft.choose.between(1, 3);
  const int64_t is_transposed = draft.option(2);
  layer.attrs["transB"] = is_transposed;
  layer.add({layer.weights(is_transposed == 1 ? Shape{groups, columns, layer.dims[1]}
                                              : Shape{groups, layer.dims[1], columns}),
             layer.integers(DType::I64, {layer.dims[0], draft.choose.between(1, 2)}, 0, groups - 1),
             layer.maybe_weights({groups, columns})});
}

void determinant(Draft& draft, const OpDef& op) {
  Layer layer(draft, op, of_rank(2, 4));
  const int64_t size = std::min<int64_t>(layer.dims.back(), 4);
  if (layer.dims.back() != size || layer.dims[layer.dims.size() - 2] != size)
    layer.x = layer.weights({2, size, size});
  layer.add({});
}

void loss(Draft& draft, const OpDef& op) {
  Layer layer(draft, op, of_rank(2, 4));
  layer.vary({"reduction"});
  layer.maybe("ignore_index", {0, 1});
  Shape labels = layer.dims;
  labels.erase(labels.begin() + 1);
  layer.add(
      {layer.integers(draft.choose.one_of({DType::I64, DType::I32}), labels, 0, layer.dims[1] - 1),
       draft.choose.chance(0.5) ? layer.weights({layer.dims[1]}, Domain::Positive) : Wire()},
      op.optional_results ? 2 : 1);
}

void one_hot(Draft& draft, const OpDef& op) {
  Layer layer(draft, op, of_rank(0, 4));
  const int64_t depth = draft.choose.between(1, 4);
  const Wire values = layer.weights({2});
  const DType dtype = draft.dtypes_of(op).contains(DType::I64) ? DType::I64 : layer.x.dtype();
  layer.x = layer.integers(dtype, {draft.choose.between(1, 3), 2},
                           kUnsigned.contains(dtype) ? 0 : -depth - 1, depth);
  layer.attrs = {{"depth", depth}, {"axis", draft.written(draft.choose.below(3), 3)}};
  layer.add({values});
}

void eye(Draft& draft, const OpDef& op) {
  Layer layer(draft, op, of_rank(2));
  layer.maybe("k", {1, -1, 3});
  layer.add({});
}

void packing(Draft& draft, const OpDef& op) {
  Layer layer(draft, op, {.dtypes = {DType::U8}, .min_rank = 1, .max_rank = 4});
  const int64_t bits = draft.choose.between(1, 8);
  const int64_t axis = draft.choose.below(layer.x.rank());
  layer.attrs = {{"bits", bits}, {"axis", axis}};
  if (op.id == Op::Unpack) layer.attrs["count"] = layer.dims[axis] * 8 / bits;
  if (op.id == Op::Pack)
    layer.x = layer.integers(DType::U8, layer.dims, 0, (int64_t{1} << bits) - 1);
  layer.add({});
}

void top(Draft& draft, const OpDef& op) {
  Layer layer(draft, op, of_rank(1, 5));
  const int64_t axis = draft.any_axis(layer.x);
  const int64_t length = layer.dims[resolve_axis(axis, layer.x.rank())];
  layer.attrs = {{"axis", axis},
                 {"K", Ints{draft.choose.between(1, std::min<int64_t>(length, 5))}}};
  layer.vary({"largest"});
  layer.add({}, 2);
}

/// Some zeros and some repeats, which drawn values hardly have.
void with_repeats(Layer& layer) {
  const bool is_bool = layer.x.dtype() == DType::Bool;
  if (layer.choose.chance(0.6))
    layer.x = layer.integers(layer.x.dtype(), layer.dims, 0, is_bool ? 1 : 2);
}

void non_zero(Draft& draft, const OpDef& op) {
  Layer layer(draft, op, of_rank(1, 4));
  with_repeats(layer);
  layer.add({});
}

void compress(Draft& draft, const OpDef& op) {
  Layer layer(draft, op, of_rank(1, 5));
  int64_t length = layer.x.type().size();
  if (draft.choose.chance(0.7)) {
    const int64_t axis = draft.any_axis(layer.x);
    layer.attrs["axis"] = axis;
    length = layer.dims[resolve_axis(axis, layer.x.rank())];
  }
  layer.add({layer.integers(
      DType::Bool, {draft.choose.chance(0.3) ? draft.choose.between(1, length) : length}, 0, 1)});
}

void unique(Draft& draft, const OpDef& op) {
  Layer layer(draft, op, {.min_rank = 1, .max_rank = 3, .fits = [](const Shape& shape) {
                            return element_count(shape) <= 60;
                          }});
  with_repeats(layer);
  layer.vary({"sorted"});
  if (draft.choose.chance(0.5)) layer.attrs["axis"] = draft.any_axis(layer.x);
  layer.add({}, 4);
}

void norm(Draft& draft, const OpDef& op) {
  Layer layer(draft, op, of_rank(op.id == Op::GlobalLpPool ? 3 : 1, 5));
  if (op.find_attr("p") != nullptr) layer.maybe("p", {1, op.id == Op::GlobalLpPool ? 3 : 2});
  if (op.find_attr("epsilon") != nullptr) layer.maybe("epsilon", {0.25});
  if (op.find_attr("axis") != nullptr) layer.attrs["axis"] = draft.any_axis(layer.x);
  if (op.find_attr("axes") != nullptr) layer.attrs["axes"] = some_axes(draft, layer.x.rank());
  layer.add({}, op.id == Op::DynamicQuantizeLinear ? 3 : 1);
}

}  // namespace

Rules::Part tables() {
  return {"fuzz/rules/tables.cpp",
          {{{Op::Einsum}, einsum},
           {{Op::GroupedMatMul}, grouped_matmul},
           {{Op::Det}, determinant},
           {{Op::NegativeLogLikelihoodLoss, Op::SoftmaxCrossEntropyLoss}, loss},
           {{Op::OneHot}, one_hot},
           {{Op::EyeLike}, eye},
           {{Op::Pack, Op::Unpack}, packing},
           {{Op::TopK}, top},
           {{Op::NonZero}, non_zero},
           {{Op::Compress}, compress},
           {{Op::Unique}, unique},
           {{Op::LpNormalization, Op::GlobalLpPool, Op::MeanVarianceNormalization, Op::LogCumSumExp,
             Op::DynamicQuantizeLinear},
            norm}}};
}

}  // namespace tgauge::rules
