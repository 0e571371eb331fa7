#pragma once

#include <vector>

#include "ir/ops/op.h"

/// Attributes with their defaults, negative values and automatic modes resolved. Each function
/// rejects a call that breaks its op's constraints.
namespace tgauge {

Ints permutation(const Call& transpose);

/// In ascending order. Serves the Reduce ops, ArgMax and ArgMin.
Ints reduced_axes(const Call& reduction);

struct SliceAxis {
  int64_t start;
  int64_t step;
  int64_t count;
};

/// One entry for each axis of the operand.
std::vector<SliceAxis> slice_axes(const Call& slice);

/// A negative amount crops, which happens before any padding.
struct PadAxis {
  int64_t before = 0;
  int64_t after = 0;
};

/// One entry for each axis of the operand.
std::vector<PadAxis> pad_axes(const Call& pad);

/// A vector operand counts as one row, or one column, with no batch dims.
struct MatMulDims {
  Shape left_batch;
  Shape right_batch;
  Shape batch;
  int64_t rows;
  int64_t depth;
  int64_t columns;
  Shape result;
};

MatMulDims matmul_dims(const Shape& left, const Shape& right);

struct WindowAxis {
  int64_t input;
  int64_t kernel;
  int64_t stride;
  int64_t dilation;
  int64_t pad_before = 0;
  int64_t pad_after = 0;
  int64_t output = 0;

  /// The distance from the first tap to just past the last.
  int64_t span() const { return ((kernel - 1) * dilation) + 1; }
};

struct Window {
  int64_t batch;
  int64_t in_channels;
  int64_t out_channels;
  int64_t groups;
  std::vector<WindowAxis> axes;

  /// One field of every spatial axis.
  Ints each(int64_t WindowAxis::* field) const;
  Shape result() const;
};

Window conv_window(const Operation& conv, const Shape& input, const Shape& weights);
Window conv_transpose_window(const Operation& conv, const Shape& input, const Shape& weights);
/// Each channel is a group of its own.
Window pool_window(const Operation& pool, const Shape& input);

}  // namespace tgauge
