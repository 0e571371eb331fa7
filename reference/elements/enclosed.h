#pragma once

#include <span>
#include <vector>

#include "ir/base/tensor.h"
#include "reference/dense/memory.h"
#include "reference/dense/threads.h"
#include "reference/elements/float.h"
#include "reference/elements/integer.h"
#include "reference/elements/region.h"

namespace tgauge::reference {

/// Gives an empty list `size` elements.
template <class Element>
void make_room(std::vector<Element>& elements, int64_t size) {
  elements.reserve(size);
  prefer_huge_pages(elements.data(), size * sizeof(Element));
  elements.resize(size);
}

/// Sets each element to `make(position)`. For a long list of doubles' elements, several threads
/// call `make`.
template <class Element, class Make>
void refill(std::vector<Element>& elements, const Make& make) {
  // An element that a call returns goes through memory, in pieces that stall its reader.
  const auto fill = [&](int64_t begin, int64_t end) __attribute__((flatten)) {
    for (int64_t i = begin; i < end; ++i) elements[i] = make(i);
  };
  const int64_t size = std::ssize(elements);
  // Integers may be undefined, and the first that is should be the one that is named.
  constexpr bool kIsShared = std::is_trivially_copyable_v<Element> && !std::is_same_v<Element, Int>;
  kIsShared&& size > kElementsInTask ? in_ranges(size, 1, fill) : fill(0, size);
}

/// The same for an empty list, which gets `size` elements.
template <class Element, class Make>
void fill_with(std::vector<Element>& elements, int64_t size, const Make& make) {
  if constexpr (std::is_trivially_copyable_v<Element>) {
    // `push_back` would take each element's address, and so keep it out of registers.
    make_room(elements, size);
    refill(elements, make);
  } else {
    elements.reserve(size);
    for (int64_t i = 0; i < size; ++i) elements.push_back(make(i));
  }
}

/// A tensor as the reference knows it. The dtype says which of the two lists is in use.
template <class Real>
struct Enclosed {
  TensorType type;
  std::vector<Float<Real>> floats;
  std::vector<Int> ints;
  Region<Real> region;

  /// An input or a constant.
  static Enclosed of(const Tensor& tensor, const Contract& contract);
  /// The elements of `tensors`, one after the other, as a vector.
  static Enclosed joined(std::span<const Enclosed* const> tensors);

  bool holds_floats() const { return is_float(type.dtype); }
  int64_t size() const { return holds_floats() ? std::ssize(floats) : std::ssize(ints); }
  bool has_specials() const;

  [[gnu::always_inline]] Part<Real> part(int64_t position) const {
    return region.parts.empty() ? Part<Real>::leaf(floats[position].finite)
                                : region.parts[position];
  }

  /// A tensor of `shape` that holds the elements at `positions`. The region goes along.
  Enclosed picked(Shape shape, const Ints& positions) const;

  /// Lets one element also be what an element of `other` may be. This ends the region.
  void include(int64_t position, const Enclosed& other, int64_t other_position);
  /// Lets each element also be what the same one of `other` may be. Either's region goes on.
  void include(const Enclosed& other);
  void allow_anything(int64_t position);
};

}  // namespace tgauge::reference
