#include <algorithm>

#include "fuzz/rules/rules.h"

namespace tgauge::rules {
namespace {

Wire data_operand(Draft& draft, const OpDef& op) {
  return draft.operand(op, {.min_rank = 1, .max_rank = 4});
}

DType index_dtype(Draft& draft) { return draft.choose.chance(0.3) ? DType::I32 : DType::I64; }

Wire indices(Draft& draft, const Shape& shape, int64_t length) {
  const TensorType type{index_dtype(draft), shape};
  const int64_t least = draft.plan().opset >= 11 && draft.choose.chance(0.4) ? -length : 0;
  return draft.parameter(draw_integers(draft.choose, type, least, length - 1));
}

/// `count` positions below `length`, all different if `distinct`.
Ints positions(Random& random, int64_t count, int64_t length, bool distinct) {
  Ints chosen = count_up(0, distinct ? length : count);
  for (int64_t i = 0; i < count; ++i) {
    if (distinct) {
      std::swap(chosen[i], chosen[i + random.below(length - i)]);
    } else {
      chosen[i] = random.below(length);
    }
  }
  chosen.resize(count);
  return chosen;
}

void gather(Draft& draft, const OpDef& op) {
  const Wire x = data_operand(draft, op);
  const int64_t axis = draft.choose.below(x.rank());
  const int64_t length = x.shape()[axis];
  // Indices that the graph computes, such as an ArgMax.
  Wire index = draft.existing([&](const TensorType& type, const Summary& summary) {
    return (type.dtype == DType::I32 || type.dtype == DType::I64) && type.rank() <= 2 &&
           type.size() <= 2 * length && summary.least >= static_cast<double>(-length) &&
           summary.most < static_cast<double>(length);
  });
  if (!index) {
    const auto rank = draft.choose.one_of<int64_t>({1, 1, 0, 2});
    index =
        indices(draft, draw_shape(draft.choose, rank, draft.choose.between(1, length + 1)), length);
  }
  x.then(op.id, {index}, {{"axis", draft.written(axis, x.rank())}});
}

/// No longer than `shape` on any axis.
Shape within(Draft& draft, Shape shape) {
  for (int64_t& dim : shape) dim = draft.choose.chance(0.3) ? draft.choose.between(1, dim) : dim;
  return shape;
}

void gather_elements(Draft& draft, const OpDef& op) {
  const Wire x = data_operand(draft, op);
  const int64_t axis = draft.choose.below(x.rank());
  Shape shape = within(draft, x.shape());
  shape[axis] = draft.choose.between(1, x.shape()[axis] + 1);
  x.then(op.id, {indices(draft, shape, x.shape()[axis])},
         {{"axis", draft.written(axis, x.rank())}});
}

Attrs scatter_attrs(Draft& draft, const OpDef& op, const Wire& x) {
  Attrs attrs;
  if (x.dtype() != DType::Bool) maybe_set(draft, op, attrs, "reduction");
  return attrs;
}

bool overwrites(const Attrs& attrs) {
  return !attrs.contains("reduction") || attrs.at("reduction") == Attr("none");
}

void scatter_elements(Draft& draft, const OpDef& op) {
  const Wire x = data_operand(draft, op);
  const int64_t axis = draft.choose.below(x.rank());
  const int64_t length = x.shape()[axis];
  Attrs attrs = scatter_attrs(draft, op, x);
  attrs["axis"] = draft.written(axis, x.rank());
  const Shape shape = within(draft, x.shape());
  const int64_t inner = element_count(shape, axis + 1, x.rank());
  const int64_t shift = draft.choose.chance(0.3) ? length : 0;

  Random random = draft.choose.spawn();
  Ints index(element_count(shape));
  for (int64_t line = 0; line < std::ssize(index) / shape[axis]; ++line) {
    const Ints chosen = positions(random, shape[axis], length, overwrites(attrs));
    for (int64_t i = 0; i < shape[axis]; ++i) {
      index[(((line / inner * shape[axis]) + i) * inner) + (line % inner)] =
          chosen[i] - (shift * random.below(2));
    }
  }
  x.then(op.id,
         {draft.parameter(Tensor::from_ints(index, index_dtype(draft)).reshaped(shape)),
          draft.exactly({x.dtype(), shape})},
         attrs);
}

/// Index tuples into `dims`, as a tensor of the shape `list` followed by the tuples' length.
Wire tuples(Draft& draft, Shape list, const Shape& dims, bool distinct) {
  const bool negative = draft.choose.chance(0.3);
  Random random = draft.choose.spawn();
  Ints index;
  for (const int64_t position :
       positions(random, element_count(list), element_count(dims), distinct)) {
    const Ints tuple = coordinates_of(position, dims);
    for (size_t i = 0; i < dims.size(); ++i)
      index.push_back(tuple[i] - (negative ? dims[i] * random.below(2) : 0));
  }
  list.push_back(std::ssize(dims));
  return draft.parameter(Tensor::from_ints(index).reshaped(list));
}

void gather_nd(Draft& draft, const OpDef& op) {
  const Wire x = data_operand(draft, op);
  const Shape shape = x.shape();
  const int64_t batch = draft.choose.chance(0.3) ? draft.choose.below(x.rank()) : 0;
  const Shape dims(shape.begin() + batch,
                   shape.begin() + draft.choose.between(batch + 1, x.rank()));
  Shape list(shape.begin(), shape.begin() + batch);
  if (!draft.choose.chance(0.2)) list.push_back(draft.choose.between(1, element_count(dims) + 1));
  x.then(op.id, {tuples(draft, list, dims, false)},
         batch == 0 ? Attrs() : Attrs{{"batch_dims", batch}});
}

void scatter_nd(Draft& draft, const OpDef& op) {
  const Wire x = data_operand(draft, op);
  const Shape shape = x.shape();
  const Attrs attrs = scatter_attrs(draft, op, x);
  const Shape dims(shape.begin(), shape.begin() + draft.choose.between(1, x.rank()));
  const auto list_rank = draft.choose.one_of<int64_t>({1, 1, 2});
  const Shape list =
      draw_factors(draft.choose, list_rank, draft.choose.between(1, element_count(dims)));
  Shape updates = list;
  updates.insert(updates.end(), shape.begin() + std::ssize(dims), shape.end());
  x.then(op.id, {tuples(draft, list, dims, overwrites(attrs)), draft.exactly({x.dtype(), updates})},
         attrs);
}

}  // namespace

Rules::Part irregular() {
  return {"fuzz/rules/irregular.cpp",
          {{{Op::Gather}, gather},
           {{Op::GatherElements}, gather_elements},
           {{Op::GatherND}, gather_nd},
           {{Op::ScatterElements}, scatter_elements},
           {{Op::ScatterND}, scatter_nd}}};
}

}  // namespace tgauge::rules
