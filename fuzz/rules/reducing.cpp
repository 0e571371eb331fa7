#include <algorithm>

#include "fuzz/rules/rules.h"

namespace tgauge::rules {
namespace {

void reduce(Draft& draft, const OpDef& op) {
  const Wire x =
      draft.operand(op, {.min_rank = draft.choose.chance(0.05) ? 0 : 1,
                         .domain = op.id == Op::ReduceLogSum ? Domain::Positive : Domain::Any,
                         .may_be_empty = op.id != Op::ReduceMean});
  Attrs attrs;
  maybe_set(draft, op, attrs, "keepdims");
  if (x.rank() > 0 && !draft.choose.chance(0.15)) {
    attrs["axes"] = some_axes(draft, x.rank());
  } else if (draft.choose.chance(0.6)) {
    maybe_set(draft, op, attrs, "noop_with_empty_axes");
  }
  x.then(op.id, {}, attrs);
}

void along_one_axis(Draft& draft, const OpDef& op) {
  const Wire x = draft.operand(op, {.min_rank = 1});
  Attrs attrs{{"axis", draft.any_axis(x)}};
  for (const AttrSpec& spec : op.attrs) {
    if (spec.kind == AttrKind::Flag) maybe_set(draft, op, attrs, spec.name);
  }
  x.then(op.id, {}, attrs);
}

/// The columns of a product with `rows` rows of `depth`, within the room and the work allowed.
int64_t draw_columns(Draft& draft, int64_t rows, int64_t depth) {
  const int64_t most = std::min(draft.room() / std::max<int64_t>(rows, 1),
                                draft.most_work() / 3 / std::max<int64_t>(rows * depth, 1) + 4);
  return depth <= most && draft.choose.chance(0.3) ? std::max<int64_t>(depth, 1) : draft.dim(most);
}

void matmul(Draft& draft, const OpDef& op) {
  const Wire x = draft.operand(op, {.min_rank = 1, .max_rank = 5, .may_be_empty = true});
  if (x.rank() < 2 || !draft.choose.chance(0.3)) {
    x.then(op.id, {draft.exactly({x.dtype(), right_factor_shape(draft, x.shape())})});
    return;
  }
  // The mirror image: x on the right.
  const auto mirrored = [](Shape shape) {
    if (shape.size() >= 2) std::swap(shape[shape.size() - 1], shape[shape.size() - 2]);
    return shape;
  };
  draft.exactly({x.dtype(), mirrored(right_factor_shape(draft, mirrored(x.shape())))})
      .then(op.id, {x});
}

void gemm(Draft& draft, const OpDef& op) {
  Choices& choose = draft.choose;
  const Wire x = draft.operand(op, {.min_rank = 2, .max_rank = 2});
  const int64_t trans_a = choose.chance(0.35) ? 1 : 0;
  const int64_t trans_b = choose.chance(0.5) ? 1 : 0;
  const int64_t rows = x.shape()[trans_a];
  const int64_t depth = x.shape()[1 - trans_a];
  const int64_t columns = draw_columns(draft, rows, depth);
  Attrs attrs{{"transA", trans_a}, {"transB", trans_b}};
  for (const char* factor : {"alpha", "beta"}) {
    if (is_float(x.dtype()) && choose.chance(0.4))
      attrs[factor] = choose.one_of({0.5, 2.0, -1.0, 0.3, 0.0});
  }
  const Wire right =
      draft.exactly({x.dtype(), trans_b == 1 ? Shape{columns, depth} : Shape{depth, columns}});
  const Wire bias =
      choose.chance(0.3) ? Wire() : draft.exactly({x.dtype(), draft.part_of({rows, columns})});
  x.then(op.id, {right, bias}, attrs);
}

}  // namespace

Shape right_factor_shape(Draft& draft, const Shape& x) {
  const int64_t depth = x.back();
  if (draft.choose.chance(0.1)) return {depth};
  Shape shape =
      x.size() > 2 && draft.choose.chance(0.5) ? draft.part_of({x.begin(), x.end() - 2}) : Shape();
  shape.push_back(depth);
  shape.push_back(draw_columns(draft, element_count(x, 0, std::ssize(x) - 1), depth));
  return shape;
}

Rules::Part reducing() {
  return {
      "fuzz/rules/reducing.cpp",
      {{{Op::ReduceSum, Op::ReduceProd, Op::ReduceMax, Op::ReduceMin, Op::ReduceMean, Op::ReduceL1,
         Op::ReduceL2, Op::ReduceSumSquare, Op::ReduceLogSum, Op::ReduceLogSumExp},
        reduce},
       {{Op::ArgMax, Op::ArgMin, Op::CumSum, Op::CumProd, Op::Softmax, Op::LogSoftmax, Op::Hardmax},
        along_one_axis},
       {{Op::MatMul}, matmul},
       {{Op::Gemm}, gemm}}};
}

}  // namespace tgauge::rules
