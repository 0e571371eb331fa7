#pragma once

#include "fuzz/generator/choices.h"
#include "fuzz/generator/policy.h"
#include "ir/base/tensor.h"

/// The shapes and elements of fresh tensors.
namespace tgauge {

/// What an op needs of an operand's elements.
enum class Domain : uint8_t { Any, Positive, NonZero, WithinOne };

/// A dim of at most `limit`, often 1 or next to a vector or tile width.
int64_t draw_dim(Choices& choose, int64_t limit);

/// A shape of about `size` elements.
Shape draw_shape(Choices& choose, int64_t rank, int64_t size);

/// A shape of about `size` elements whose dims are equal, but for a leading 1 now and then.
Shape draw_cube(Choices& choose, int64_t rank, int64_t size);

/// Such dims are often equal and seldom 1, so a mix-up of axes is legal and still shows.
int64_t draw_small_dim(Choices& choose, int64_t limit);
Shape draw_small_shape(Choices& choose, int64_t rank, int64_t size);
/// Often one that moves the channels of an image, to the end or back.
Ints draw_permutation(Choices& choose, int64_t rank);

/// A dim of at most `limit` that fills whole tiles, or leaves a remainder of one.
int64_t draw_tile_dim(Choices& choose, int64_t limit);

/// A matrix of such dims, or an image with so many channels, of up to `size` elements.
Shape draw_tiles(Choices& choose, int64_t rank, int64_t size);

/// A shape of exactly `size` elements.
Shape draw_factors(Choices& choose, int64_t rank, int64_t size);

Tensor draw_tensor(Choices& choose, const TensorType& type, InputMode mode, Domain domain);

/// With seven elements in eight set to 0, so that long sums stay exact in short significands.
Tensor thinned_out(Choices& choose, const Tensor& data);

/// Elements that are drawn from those of `data`, and so suit whatever took those.
Tensor resampled(Choices& choose, const Tensor& data, const Shape& shape);

/// Whole numbers in [least, most].
Tensor draw_integers(Choices& choose, const TensorType& type, int64_t least, int64_t most);

/// A number that optimisers treat specially: 0, 1, -1, a power of two, or a neighbour of one.
double draw_notable(Choices& choose, DType dtype, Domain domain);

}  // namespace tgauge
