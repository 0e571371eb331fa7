#include "fuzz/mutation/site.h"
#include "fuzz/patterns/patterns.h"
#include "fuzz/rules/rules.h"

namespace tgauge::patterns {
namespace {

void view_chain(Draft& draft, Wire x) {
  for (int64_t links = draft.choose.between(2, 3); links > 0; --links) {
    x = then_one_of(
        draft, x,
        {Op::Transpose, Op::Transpose, Op::Transpose, Op::Reshape, Op::Reshape, Op::Slice,
         Op::Expand, Op::Unsqueeze, Op::Pad, Op::Concat, Op::Gather, Op::Tile});
  }
}

/// Two views of one kind, which could become one or none. The first chooses its own operand.
void repeated_view(Draft& draft, Wire /*x*/) {
  const OpDef& op =
      def_of(draft.choose.one_of({Op::Transpose, Op::Transpose, Op::Slice, Op::Slice, Op::Pad,
                                  Op::Pad, Op::Concat, Op::Reshape, Op::Squeeze, Op::Unsqueeze,
                                  Op::Expand, Op::Gather, Op::Tile, Op::Trilu, Op::Resize}));
  rules::rule_for(op)(draft, op);
  const Node first = draft.graph().nodes().back();
  const Wire y = draft.wire(first.results.front());
  if (op.id != Op::Pad || first.op.choice("mode") != "constant" || draft.choose.chance(0.5)) {
    rules::apply(draft, op, y);
    return;
  }
  // Pads that add up to nothing.
  mutation::Site site = mutation::site_of(draft, first);
  Attrs attrs = first.op.attrs();
  for (int64_t& amount : std::get<Ints>(attrs["pads"])) amount = -amount;
  site.op = Operation(op, std::move(attrs));
  site.operands[0] = y;
  mutation::add(draft, site);
}

/// Transposes that cancel if the op between them is rewritten for the other layout.
void other_layout(Draft& draft, Wire x) {
  const Ints perm = draw_permutation(draft.choose, x.rank());
  Ints inverse(perm.size());
  for (int64_t axis = 0; axis < x.rank(); ++axis) inverse[perm[axis]] = axis;
  const Wire y = then_anything(draft, x.transpose(perm));
  if (y.rank() == x.rank() && includes(draft, 0.8)) y.transpose(inverse);
}

/// A view that the op after it could absorb.
void absorbed_view(Draft& draft, Wire x) {
  then_anything(
      draft,
      then_one_of(draft, x, {Op::Expand, Op::Reshape, Op::Slice, Op::Pad, Op::Concat, Op::Cast}));
}

/// Pieces of one value, as a compiler would get them from one Split, and then perhaps joined again.
void pieces(Draft& draft, Wire x) {
  if (includes(draft, 0.4, 3)) x = then_one_of(draft, x, {Op::Concat, Op::Concat, Op::Transpose});
  const int64_t axis = draft.choose.below(x.rank());
  const int64_t length = x.shape()[axis];
  const int64_t count = std::min(length, draft.choose.between(2, 3));
  const double gather_chance = draft.choose.one_of({0.0, 0.0, 0.5, 1.0});
  Wires parts;
  for (int64_t part = 0; part < count; ++part) {
    const int64_t start = length * part / count;
    const int64_t end = length * (part + 1) / count;
    if (end - start == 1 && draft.choose.chance(gather_chance)) {
      x.then(Op::Gather, {x.constant(Tensor::scalar(DType::I64, static_cast<double>(start)))},
             {{"axis", axis}});
    } else {
      parts.push_back(x.slice(axis, start, end));
    }
  }
  if (draft.choose.chance(0.3)) draft.choose.shuffle(parts);
  if (!parts.empty() && includes(draft, 0.6))
    parts[0].then(Op::Concat, {parts.begin() + 1, parts.end()}, {{"axis", axis}});
}

/// Parts that go through one op each, and are then joined, perhaps in another order or direction.
void split_and_join(Draft& draft, Wire x) {
  then_one_of(draft, x, {Op::Split});
  const Node split = draft.graph().nodes().back();
  Wires parts;
  for (const ValueId id : split.results) parts.push_back(draft.wire(id));
  if (includes(draft, 0.3, std::ssize(parts))) {
    const Op op = draft.choose.one_of({Op::Relu, Op::Neg, Op::Add, Op::Mul, Op::LeakyRelu});
    for (Wire& part : parts) part = then_one_of(draft, part, {op});
  }
  if (draft.choose.chance(0.4)) draft.choose.shuffle(parts);
  if (draft.choose.chance(0.2)) parts.back() = parts.front();
  if (parts.size() > 2 && draft.choose.chance(0.2)) parts.pop_back();
  const int64_t axis = draft.choose.chance(0.25) ? draft.any_axis(x) : split.op.integer("axis");
  parts[0].then(Op::Concat, {parts.begin() + 1, parts.end()}, {{"axis", axis}});
}

/// A view that adds elements, and one that could take just those away again.
void grown_and_cut(Draft& draft, Wire x) {
  const Wire grown = then_one_of(draft, x, {Op::Concat, Op::Concat, Op::Pad, Op::Tile, Op::Expand});
  if (grown.rank() != x.rank() || draft.choose.chance(0.5)) {
    then_one_of(draft, grown, {Op::Split, Op::Slice, Op::Gather});
    return;
  }
  Ints starts;
  Ints ends;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    const int64_t added = std::max<int64_t>(grown.shape()[axis] - x.shape()[axis], 0);
    starts.push_back(draft.choose.one_of<int64_t>({0, added, draft.choose.between(0, added)}));
    ends.push_back(starts.back() + x.shape()[axis]);
  }
  grown.then(Op::Slice, {}, {{"starts", starts}, {"ends", ends}});
}

/// A shape that comes out as it went in makes nodes look needless.
void same_shape(Draft& draft, Wire x) {
  const Wire y = draft.choose.chance(0.7)
                     ? then_same_shape(draft, x)
                     : then_one_of(draft, x, {Op::Transpose, Op::DepthToSpace, Op::SpaceToDepth})
                           .reshape(x.shape());
  then_one_of(draft, y, {Op::Add, Op::Mul, Op::Neg, Op::Relu});
}

/// An axis is split, the parts change places, and axes merge again: a channel shuffle, a pixel
/// shuffle, or the heads of attention.
void shuffle(Draft& draft, Wire x) {
  Shape shape = x.shape();
  const int64_t axis = draft.choose.below(x.rank());
  const Shape parts = draw_factors(draft.choose, draft.choose.between(2, 3), shape[axis]);
  shape.insert(shape.erase(shape.begin() + axis), parts.begin(), parts.end());
  const Wire split = x.reshape(shape);
  const Wire moved = draft.choose.chance(0.5) ? split.move_axis(axis, axis + 1)
                                              : then_one_of(draft, split, {Op::Transpose});
  if (draft.choose.chance(0.5)) {
    moved.reshape(x.shape());
  } else {
    then_one_of(draft, moved, {Op::Reshape});
  }
}

/// An op along axes, whose numbers a view before or after it changes.
void moved_axes(Draft& draft, Wire x) {
  const OpList views = {Op::Transpose, Op::Transpose, Op::Reshape, Op::Unsqueeze, Op::Flatten,
                        Op::Concat,    Op::Expand,    Op::Pad,     Op::Slice};
  const OpList along = {Op::ReduceSum, Op::ReduceMean, Op::ReduceMax, Op::ReduceMin, Op::ArgMax,
                        Op::Softmax,   Op::CumSum,     Op::Gather,    Op::Split,     Op::Concat,
                        Op::Squeeze,   Op::Slice,      Op::Pad,       Op::Tile,      Op::TopK};
  const bool view_comes_first = draft.choose.chance(0.7);
  x = then_one_of(draft, view_comes_first ? then_one_of(draft, x, views) : x, along);
  if (!view_comes_first || includes(draft, 0.3)) then_one_of(draft, x, views);
}

}  // namespace

Patterns views() {
  return {
      {"view chain", 3, 2, Op::Transpose, {.min_rank = 1}, view_chain},
      {"repeated view", 4.5, 2, Op::Transpose, {}, repeated_view},
      {"other layout", 5, 2, Op::Transpose, {.min_rank = 2}, other_layout},
      {"absorbed view", 2, 2, Op::Reshape, {.min_rank = 1}, absorbed_view},
      {"pieces", 2, 2, Op::Slice, {.min_rank = 1}, pieces},
      {"split and join", 2, 2, Op::Split, {.min_rank = 1}, split_and_join},
      {"grown and cut", 2, 2, Op::Concat, {.min_rank = 1}, grown_and_cut},
      {"same shape", 2.5, 2, Op::Transpose, {.min_rank = 1}, same_shape},
      {"shuffle", 1.5, 3, Op::Reshape, {.min_rank = 1, .max_rank = 4}, shuffle},
      {"moved axes", 4, 2, Op::Transpose, {.min_rank = 2}, moved_axes},
  };
}

}  // namespace tgauge::patterns
