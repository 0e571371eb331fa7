#pragma once

#include <type_traits>

#include "reference/elements/enclosed.h"
#include "reference/kernels/indexing.h"

/// Loops that apply a function to each element, of either kind, of one tensor or of two.
namespace tgauge::reference {

/// A tensor whose element at each position is `make(position)`.
template <class Real, class Make>
Enclosed<Real> generated(TensorType type, const Make& make) {
  Enclosed<Real> result{std::move(type)};
  const int64_t size = result.type.size();
  const auto fill = [&](auto& elements) { fill_with(elements, size, make); };
  if constexpr (std::is_same_v<decltype(make(0)), Int>) {
    fill(result.ints);
  } else {
    fill(result.floats);
  }
  return result;
}

/// `combine(i, j)` for each pair of positions that broadcasting brings together.
template <class Real, class Combine>
Enclosed<Real> paired(DType dtype, const Enclosed<Real>& a, const Enclosed<Real>& b,
                      const Combine& combine) {
  const Shape shape = broadcast(a.type.shape, b.type.shape);
  const Broadcast left(a.type.shape, shape);
  const Broadcast right(b.type.shape, shape);
  return generated<Real>({dtype, shape}, [&](int64_t i) { return combine(left[i], right[i]); });
}

/// The same for a function that takes two floats or two integers.
template <class Real, class Combine>
Enclosed<Real> zipped(DType dtype, const Enclosed<Real>& a, const Enclosed<Real>& b,
                      const Combine& combine) {
  if (a.holds_floats()) {
    return paired(dtype, a, b,
                  [&](int64_t i, int64_t j) { return combine(a.floats[i], b.floats[j]); });
  }
  return paired(dtype, a, b, [&](int64_t i, int64_t j) { return combine(a.ints[i], b.ints[j]); });
}

}  // namespace tgauge::reference
