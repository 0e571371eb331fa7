#pragma once

#include <memory>
#include <optional>

#include "ir/base/tensor.h"

namespace tgauge::reference {

/// An immutable array of plain numbers, which are read as doubles. It is a view: a stored tensor
/// stays in its own dtype, and slicing, transposing and broadcasting copy nothing.
class Array {
 public:
  Array() = default;
  explicit Array(const Tensor& tensor);

  /// `fill` gets room for the elements, and writes all of them in row-major order.
  template <class Fill>
  static Array made(Shape shape, const Fill& fill) {
    Array array;
    fill(array.allocate(std::move(shape)));
    return array;
  }
  static Array filled(const Shape& shape, double value);

  /// False for one that was made without elements, as for an omitted operand.
  explicit operator bool() const { return owner_ != nullptr; }
  const Shape& shape() const { return shape_; }
  int64_t rank() const { return std::ssize(shape_); }
  int64_t size() const { return element_count(shape_); }
  /// The distance in memory between neighbours along an axis, in elements.
  int64_t stride(int64_t axis) const { return strides_[axis]; }

  Array transposed(const Ints& perm) const;
  Array sliced(int64_t axis, int64_t start, int64_t count, int64_t step = 1) const;
  Array broadcast_to(const Shape& shape) const;
  /// Copies only if the strides can't express the new shape.
  Array reshaped(Shape shape) const;
  /// The same elements as doubles in row-major order, for `data`.
  Array packed() const;
  const double* data() const;

  /// `count` elements from the row-major position `begin` on. They are put into `scratch`, unless
  /// they are doubles that lie in order already.
  const double* read(int64_t begin, int64_t count, double* scratch) const;
  void copy(int64_t begin, int64_t count, double* to) const;
  double at(int64_t position) const;

  /// Rounds to nearest. A whole stored tensor of that dtype comes back unchanged.
  Tensor rounded(DType dtype) const;

 private:
  double* allocate(Shape shape);
  bool is_in_order() const;

  std::shared_ptr<const void> owner_;
  /// Set if `owner_` is a tensor.
  const Tensor* tensor_ = nullptr;
  const char* first_ = nullptr;
  DType stored_ = DType::F64;
  Shape shape_;
  Ints strides_;
};

}  // namespace tgauge::reference
