#pragma once

#include <string_view>
#include <vector>

#include "fuzz/generator/draft.h"
#include "ir/ops/op_table.h"

/// How the generator makes a node of each op. A rule may go wrong now and then: the builder, the
/// profile and the reference refuse what is illegal or undefined, and the draft tries again.
namespace tgauge::rules {

using Rule = void (*)(Draft& draft, const OpDef& op);

using Rules = OpTable<Rule>;

const Rules& table();

// The rows of that table, a file for each family.
Rules::Part elementwise();
Rules::Part movement();
Rules::Part irregular();
Rules::Part reducing();
Rules::Part windows();
Rules::Part normalising();
Rules::Part quantised();
Rules::Part sequences();
Rules::Part images();
Rules::Part tables();
Rules::Part fused();

/// Adds nodes that pass through a narrow dtype, and end in f32.
void add_narrow_group(Draft& draft);

inline Rule rule_for(const OpDef& op) { return table().at(op); }

/// Runs the op's rule with `x` as its operand, and gives the first result.
Wire apply(Draft& draft, const OpDef& op, const Wire& x);

// Shared between rules.

/// Sets a flag or a choice to any of its values, now and then, if the case's opset has it.
void maybe_set(Draft& draft, const OpDef& op, Attrs& attrs, std::string_view attr);
/// Some of the axes below `rank`, at least one, in any order and of either sign.
Ints some_axes(Draft& draft, int64_t rank);
/// Weights for a product with `x`, on the right.
Shape right_factor_shape(Draft& draft, const Shape& x);

struct Convolution {
  Shape weights;
  int64_t out_channels;
  Attrs attrs;
};

Convolution draw_convolution(Draft& draft, const Shape& x, bool transposed);

/// A scale and a zero point under which `dtype` covers about [-8, 8].
Wire draw_scale(Draft& draft, DType scale_dtype, DType dtype, const Shape& shape);
Wire draw_zero_point(Draft& draft, DType dtype, const Shape& shape);

}  // namespace tgauge::rules
