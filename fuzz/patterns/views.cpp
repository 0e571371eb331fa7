#include "fuzz/patterns/patterns.h"

namespace tgauge::patterns {
namespace {

void view_chain(Draft& draft, Wire x) {
  const OpList ops = {Op::Transpose, Op::Transpose, Op::Transpose, Op::Reshape,
                      Op::Reshape,   Op::Slice,     Op::Expand,    Op::Unsqueeze,
                      Op::Pad,       Op::Concat,    Op::Gather,    Op::Tile};
  const OpList alike = {draft.choose.one_of(ops)};
  const bool mixed = draft.choose.chance(0.4);
  for (int64_t links = draft.choose.between(2, 3); links > 0; --links)
    x = then_one_of(draft, x, mixed ? ops : alike);
}

/// Transposes that cancel if the op between them is rewritten for the other layout.
void other_layout(Draft& draft, Wire x) {
  Ints perm = count_up(0, x.rank());
  draft.choose.shuffle(perm);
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
  const int64_t axis = draft.choose.below(x.rank());
  const int64_t length = x.shape()[axis];
  const int64_t count = std::min(length, draft.choose.between(2, 3));
  const bool gathers = count == length && draft.choose.chance(0.5);
  Wires parts;
  for (int64_t part = 0; part < count; ++part) {
    parts.push_back(
        gathers ? x.then(Op::Gather,
                         {x.constant(Tensor::scalar(DType::I64, static_cast<double>(part)))},
                         {{"axis", axis}})
                : x.slice(axis, length * part / count, length * (part + 1) / count));
  }
  if (draft.choose.chance(0.3)) draft.choose.shuffle(parts);
  if (!gathers && includes(draft, 0.6))
    parts[0].then(Op::Concat, {parts.begin() + 1, parts.end()}, {{"axis", axis}});
}

}  // namespace

Patterns views() {
  return {
      {"view chain", 5, 2, Op::Transpose, {.min_rank = 1}, view_chain},
      {"other layout", 5, 2, Op::Transpose, {.min_rank = 2}, other_layout},
      {"absorbed view", 2, 2, Op::Reshape, {.min_rank = 1}, absorbed_view},
      {"pieces", 1.5, 2, Op::Slice, {.min_rank = 1}, pieces},
  };
}

}  // namespace tgauge::patterns
