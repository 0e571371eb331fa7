#include <cmath>

#include "ir/ops/families/rows.h"

namespace tgauge::ops {
namespace {

Wire how_many(const Wire& flags) {
  return flags.cast(DType::I64).reduce(Op::ReduceSum, count_up(0, flags.rank()), false);
}

int64_t found(const Call& call) { return call.op.integer(kFound); }

/// The positions of the flags that are set, which must be as many as the node says.
Wire positions_of(const Expansion& in, const Wire& flags) {
  const int64_t size = flags.type().size();
  const Wire is_set = flags.reshape({size});
  const Wire place = is_set.positions(size);
  const Wire rank = is_set.cast(DType::I64).then(Op::CumSum, {}, {{"axis", 0}, {"exclusive", 1}});
  // The others go behind those, each to a place of its own.
  const Wire target = where(is_set, rank, place + static_cast<double>(size));
  const Wire all = place.zeros({(2 * size) + found(in)}).then(Op::ScatterElements, {target, place});
  return provided_zero(all.slice(0, 0, found(in)),
                       how_many(is_set) - static_cast<double>(found(in)));
}

/// Row-major positions in `shape`, as one row of coordinates for each axis.
Wire coordinates(const Wire& positions, const Shape& shape) {
  Ints strides;
  Ints lengths;
  for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    strides.push_back(std::max<int64_t>(element_count(shape, axis + 1, std::ssize(shape)), 1));
    lengths.push_back(std::max<int64_t>(shape[axis], 1));
  }
  const Wire shifted = positions / positions.integers(strides).along(0, 2);
  return shifted.then(Op::Mod, {positions.integers(lengths).along(0, 2)});
}

// TopK

Types top_types(const Call& call) {
  const Ints& k = call.op.ints("K");
  Shape shape = call.shape();
  require(k.size() == 1 && k[0] >= 0 && k[0] <= shape[call.axis()],
          "\"K\" must be one number from 0 to {}", shape[call.axis()]);
  if (!call.op.flag("sorted") && k[0] > 1)
    unsupported("an unsorted TopK is not supported, since ONNX leaves its order open");
  limit_unrolling(k[0]);
  shape[call.axis()] = k[0];
  return {{call.dtype(), shape}, {DType::I64, shape}};
}

/// Takes the best that is left, again and again. The first of equal elements wins.
Wires expand_top(const Expansion& in) {
  const Wire x = in[0];
  const Attrs along{{"axis", in.axis()}};
  const bool largest = in.op.flag("largest");
  const Wide worst_integer = is_float(in.dtype()) ? 0 : (largest ? lowest : highest)(in.dtype());
  const Wire worst = is_float(in.dtype())
                         ? x.scalar(largest ? -INFINITY : INFINITY)
                         : x.constant(Tensor::from_integers({in.dtype(), {}}, {&worst_integer, 1}));
  const Wire place = x.positions(in.shape()[in.axis()], in.axis(), in.rank());
  Wire is_taken = x.constant(Tensor::scalar(DType::Bool, 0)).expand(in.shape());
  Wires winners{place.zeros(in.shape()).slice(in.axis(), 0, 0)};
  for (int64_t step = 0; step < in.op.ints("K")[0]; ++step) {
    const Wire best = where(is_taken, worst, x).then(largest ? Op::ArgMax : Op::ArgMin, {}, along);
    // Only the worst value itself may be left.
    const Wire is_repeat = is_taken.then(Op::GatherElements, {best}, along);
    winners.push_back(where(is_repeat, is_taken.cast(DType::U8).then(Op::ArgMin, {}, along), best));
    is_taken = is_taken | equal(place, winners.back());
  }
  const Wire indices = concat(winners, in.axis());
  return {x.then(Op::GatherElements, {indices}, along), indices};
}

// Compress and Unique work on the slices along an axis, or without one on all elements.

int64_t slice_axis(const Call& call) { return call.op.has("axis") ? call.axis() : 0; }

Shape sliced_shape(const Call& call) {
  return call.op.has("axis") ? call.shape() : Shape{call.type().size()};
}

TensorType chosen_type(const Call& call) {
  Shape shape = sliced_shape(call);
  shape[slice_axis(call)] = found(call);
  return {call.dtype(), std::move(shape)};
}

Wire chosen(const Expansion& in, const Wire& positions) {
  return in[0].reshape(sliced_shape(in)).gather(slice_axis(in), positions);
}

Types compress_type(const Call& call) {
  require_dtype(call, 1, kBool);
  require_exact_rank(call, 1, 1);
  return {chosen_type(call)};
}

Types unique_types(const Call& call) {
  const int64_t slices = sliced_shape(call)[slice_axis(call)];
  if (call.type().size() == 0) unsupported("Unique of an empty tensor is not supported");
  limit_expansion({slices, call.type().size()});
  const TensorType each{DType::I64, {found(call)}};
  return {chosen_type(call), each, {DType::I64, {slices}}, each};
}

/// Every slice against every other.
struct Comparison {
  explicit Comparison(const Expansion& in) : count(sliced_shape(in)[slice_axis(in)]) {
    const int64_t width = in.type().size() / count;
    const Wire rows = in[0]
                          .cast(in.dtype() == DType::Bool ? DType::U8 : in.dtype())
                          .reshape(sliced_shape(in))
                          .move_axis(slice_axis(in), 0);
    own = rows.reshape({count, 1, width});
    other = rows.reshape({1, count, width});
    place = rows.positions(count);
    // A value equals itself, however it was rounded.
    is_itself = equal(place.along(0, 3), place.along(1, 3));
    agrees = is_itself | equal(own, other);
    first = agrees.reduce(Op::ReduceMin, {2}, false)
                .cast(DType::U8)
                .then(Op::ArgMax, {}, {{"axis", 1}});
    is_first = equal(first.reshape({count}), place);
  }

  /// Whether the other slice sorts before this one.
  Wire is_after() const {
    const Wire difference = agrees.cast(DType::U8).then(Op::ArgMin, {}, {{"axis", 2}});
    const Wire is_less = (other < own).then(Op::GatherElements, {difference}, {{"axis", 2}});
    return (is_less & ~is_itself).reshape({count, count});
  }

  int64_t count;
  Wire own;
  Wire other;
  Wire place;
  Wire is_itself;
  Wire agrees;
  /// For each slice, the first that equals it, as a column.
  Wire first;
  Wire is_first;
};

Wires expand_unique(const Expansion& in) {
  const Comparison all(in);
  const Wire precedes = in.op.flag("sorted") ? all.is_after() : all.place < all.first;
  Wire miscount = how_many(all.is_first) - static_cast<double>(found(in));
  // ONNX doesn't say where a NaN sorts, or whether it equals another.
  if (is_float(in.dtype())) miscount = miscount.then(Op::Abs) + how_many(in[0].then(Op::IsNaN));
  const Wire slots = provided_zero(
      (precedes & all.is_first).cast(DType::I64).reduce(Op::ReduceSum, {1}, false), miscount);
  const Wire members = equal(slots.positions(found(in), 0, 2), slots).cast(DType::I64);
  const Wire indices = members.then(Op::ArgMax, {}, {{"axis", 1}, {"keepdims", 0}});
  return {chosen(in, indices), indices, slots, members.reduce(Op::ReduceSum, {1}, false)};
}

// NonMaxSuppression

int64_t suppression_steps(const Call& call) {
  const Ints& most = call.op.ints("max_output_boxes_per_class");
  return most.empty() ? 0 : std::clamp<int64_t>(most[0], 0, call.shape()[1]);
}

Types suppression_type(const Call& call) {
  require_same_dtype(call);
  for (const int64_t operand : {0, 1}) require_exact_rank(call, operand, 3);
  require_shape(call, 0, {call.shape(1)[0], call.shape(1)[2], 4});
  for (const int64_t operand : {2, 3}) require_scalar(call, operand);
  limit_unrolling(suppression_steps(call));
  return {{DType::I64, {found(call), 3}}};
}

/// For each image, class and step: the best box that is left, and whether there is any.
std::pair<Wire, Wire> greedy_boxes(const Expansion& in) {
  const Shape& shape = in.shape(1);
  const Attrs along{{"axis", 2}};
  const Wire first = in[0].slice(2, 0, 2).reshape({shape[0], 1, shape[2], 2});
  const Wire second = in[0].slice(2, 2, 4).reshape(first.shape());
  const bool is_centred = in.op.flag("center_point_box");
  const Wire low = is_centred ? first - second * 0.5 : first.then(Op::Min, {second});
  const Wire high = is_centred ? first + second * 0.5 : first.then(Op::Max, {second});
  const auto area = [](const Wire& from, const Wire& to) {
    return at_least(to - from, 0).reduce(Op::ReduceProd, {3}, false);
  };
  const Wire areas = area(low, high);
  const Wire most_overlap = in[2] ? in[2].reshape({}) : first.scalar(0);
  const Wire place = first.positions(shape[2]);
  Wire is_left = in[3] ? in[3].reshape({}) < in[1]
                       : first.constant(Tensor::scalar(DType::Bool, 1)).expand(shape);
  Wires boxes{place.zeros({shape[0], shape[1], 0})};
  Wires are_boxes{is_left.slice(2, 0, 0)};
  for (int64_t step = 0; step < suppression_steps(in); ++step) {
    const Wire best = where(is_left, in[1], first.scalar(-INFINITY)).then(Op::ArgMax, {}, along);
    boxes.push_back(best);
    are_boxes.push_back(is_left.reduce(Op::ReduceMax, {2}));
    const Wire row = best.reshape({shape[0], shape[1], 1, 1}).expand({shape[0], shape[1], 1, 2});
    const auto of_best = [&](const Wire& corner) {
      return corner.expand({shape[0], shape[1], shape[2], 2})
          .then(Op::GatherElements, {row}, along);
    };
    const Wire own_low = of_best(low);
    const Wire own_high = of_best(high);
    const Wire from = low.then(Op::Max, {own_low});
    const Wire shared = area(from, high.then(Op::Min, {own_high}));
    const Wire is_close = most_overlap < shared / (areas + area(own_low, own_high) - shared);
    const Wire is_suppressed = is_close & (shared > 0);
    is_left = is_left & ~(is_suppressed | equal(place, best));
  }
  const Wire is_no_ratio = (most_overlap < 0) | (most_overlap > 1);
  return {provided_zero(concat(boxes, 2), is_no_ratio.cast(DType::I64)), concat(are_boxes, 2)};
}

Wires expand_suppression(const Expansion& in) {
  const auto [boxes, are_boxes] = greedy_boxes(in);
  const Wire positions = positions_of(in, are_boxes);
  const Wire owners = coordinates(positions, boxes.shape()).slice(0, 0, 2);
  return {
      concat({owners, boxes.reshape({1, boxes.type().size()}).gather(1, positions)}, 0).flipped()};
}

}  // namespace

Rows selecting() {
  using In = const Expansion&;
  const AttrSpec count = int_attr(kFound, 0);
  return {
      {.id = Op::TopK,
       .dtypes = {{10, kIeeeFloats}, {11, kIntegers}, {24, kBf16}},
       .attrs = {ints_attr("K").needed().as_operand(1), int_attr("axis", -1),
                 flag_attr("largest", true).from_opset(11),
                 flag_attr("sorted", true).from_opset(11)},
       .infer = top_types,
       .expand = expand_top,
       .work =
           [](const Call& call, const Types&) {
             return static_cast<double>(call.type().size() * call.op.ints("K")[0]);
           }},
      {.id = Op::NonZero,
       .dtypes = anything(9),
       .attrs = {count},
       .infer = [](const Call& call) -> Types {
         if (call.rank() == 0)
           unsupported("NonZero of a scalar is not supported, since runtimes give it two shapes");
         return {{DType::I64, {call.rank(), found(call)}}};
       },
       .expand = [](In in) -> Wires {
         return {coordinates(positions_of(in, in[0].cast(DType::Bool)), in.shape())};
       },
       .count = [](In in) { return how_many(in[0].cast(DType::Bool)); }},
      {.id = Op::Compress,
       .operands = {2, 2},
       .dtypes = since(9, kAnyDType, 28),
       .attrs = {int_attr("axis"), count},
       .infer = compress_type,
       .expand = [](In in) -> Wires { return {chosen(in, positions_of(in, in[1]))}; },
       .auxiliary_operands = {1},
       .count = [](In in) { return how_many(in[1]); }},
      {.id = Op::Unique,
       .dtypes = since(11, kAnyDType, 28),
       .attrs = {int_attr("axis"), flag_attr("sorted", true), count},
       .infer = unique_types,
       .expand = expand_unique,
       .work =
           [](const Call& call, const Types&) {
             return static_cast<double>(call.type().size() * sliced_shape(call)[slice_axis(call)]);
           },
       .optional_results = true,
       .count = [](In in) { return how_many(Comparison(in).is_first); }},
      {.id = Op::NonMaxSuppression,
       .operands = {2, 4},
       .dtypes = {{10, {DType::F32}}},
       .attrs = {ints_attr("max_output_boxes_per_class").as_operand(2),
                 flag_attr("center_point_box"), count},
       .infer = suppression_type,
       .expand = expand_suppression,
       .work =
           [](const Call& call, const Types&) {
             return 8 * static_cast<double>(call.type(1).size() * suppression_steps(call));
           },
       .count = [](In in) { return how_many(greedy_boxes(in).second); }},
  };
}

}  // namespace tgauge::ops
