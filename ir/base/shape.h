#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "ir/base/dtype.h"

namespace tgauge {

using Ints = std::vector<int64_t>;
using Shape = Ints;

struct TensorType {
  DType dtype = DType::F32;
  Shape shape;

  int64_t rank() const { return std::ssize(shape); }
  int64_t size() const;
  int64_t bytes() const { return size() * byte_size(dtype); }
  bool operator==(const TensorType&) const = default;
};

/// "f32[2,3]"
std::string to_string(const TensorType& type);

/// Rejects a negative dim, or a rank or size past the limits. Other code may then multiply dims
/// without overflow.
void check_shape(std::span<const int64_t> shape);

int64_t element_count(std::span<const int64_t> shape);

/// The product of the dims in [begin, end).
int64_t element_count(const Shape& shape, int64_t begin, int64_t end);

/// The shape to which numpy's rules stretch both. Rejects shapes that don't fit.
Shape broadcast(const Shape& a, const Shape& b);
bool broadcasts_to(const Shape& from, const Shape& to);

/// `axis` counted from the front. Rejects one outside [-rank, rank).
int64_t resolve_axis(int64_t axis, int64_t rank);

/// Resolves each axis and rejects repeats. The order is kept.
Ints resolve_axes(const Ints& axes, int64_t rank);

/// begin, begin + 1, ..., end - 1
Ints count_up(int64_t begin, int64_t end);

/// The coordinates of a row-major position.
Ints coordinates_of(int64_t position, const Shape& shape);

}  // namespace tgauge
