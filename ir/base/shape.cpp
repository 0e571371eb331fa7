#include "ir/base/shape.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "ir/base/error.h"
#include "ir/base/limits.h"
#include "ir/base/text.h"

namespace tgauge {

int64_t TensorType::size() const { return element_count(shape); }

std::string to_string(const TensorType& type) {
  return fmt::format("{}[{}]", to_string(type.dtype), fmt::join(type.shape, ","));
}

void check_shape(std::span<const int64_t> shape) {
  require(std::ssize(shape) <= limits::kRank, "rank {} is above the limit of {}", shape.size(),
          limits::kRank);
  // Zeros count as ones, so that the strides of an empty tensor can't overflow either.
  double size = 1;
  for (const int64_t dim : shape) {
    if (dim < 0) reject("the shape {} has a negative dim", list_text(shape));
    size *= static_cast<double>(std::max<int64_t>(dim, 1));
  }
  if (size > limits::kTensorElements) {
    reject("the shape {} is above the limit of {} elements a tensor; use smaller dims",
           list_text(shape), limits::kTensorElements);
  }
}

int64_t element_count(std::span<const int64_t> shape) {
  return std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies<>());
}

int64_t element_count(const Shape& shape, int64_t begin, int64_t end) {
  return element_count(std::span(shape).subspan(begin, end - begin));
}

Shape broadcast(const Shape& a, const Shape& b) {
  const Shape& shorter = a.size() < b.size() ? a : b;
  Shape result = a.size() < b.size() ? b : a;
  for (size_t back = 1; back <= shorter.size(); ++back) {
    const int64_t dim = shorter[shorter.size() - back];
    int64_t& merged = result[result.size() - back];
    if (merged == 1) {
      merged = dim;
    } else if (dim != 1 && dim != merged) {
      reject("the shapes {} and {} don't broadcast: from the right, dims must be equal or 1",
             list_text(a), list_text(b));
    }
  }
  return result;
}

bool broadcasts_to(const Shape& from, const Shape& to) {
  return from.size() <= to.size() &&
         std::equal(from.rbegin(), from.rend(), to.rbegin(),
                    [](int64_t dim, int64_t wanted) { return dim == wanted || dim == 1; });
}

int64_t resolve_axis(int64_t axis, int64_t rank) {
  require(axis >= -rank && axis < rank, "axis {} is out of range for rank {}", axis, rank);
  return axis < 0 ? axis + rank : axis;
}

Ints resolve_axes(const Ints& axes, int64_t rank) {
  Ints resolved;
  for (const int64_t axis : axes) {
    const int64_t front = resolve_axis(axis, rank);
    require(std::ranges::count(resolved, front) == 0, "axis {} is listed twice", front);
    resolved.push_back(front);
  }
  return resolved;
}

Ints count_up(int64_t begin, int64_t end) {
  Ints values(std::max<int64_t>(end - begin, 0));
  std::iota(values.begin(), values.end(), begin);
  return values;
}

Ints coordinates_of(int64_t position, const Shape& shape) {
  Ints coordinates(shape.size());
  for (size_t axis = shape.size(); axis-- > 0;) {
    coordinates[axis] = position % shape[axis];
    position /= shape[axis];
  }
  return coordinates;
}

}  // namespace tgauge
