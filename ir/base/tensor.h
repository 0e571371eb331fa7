#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ir/base/shape.h"

namespace tgauge {

/// An immutable array in row-major order, little-endian. Copies share their bytes.
class Tensor {
 public:
  /// Rejects bytes of the wrong length.
  Tensor(TensorType type, std::string bytes);

  /// Rounds to nearest for a float dtype, and truncates for the others.
  static Tensor from_reals(TensorType type, std::span<const double> values);
  /// Wraps for an integer dtype.
  static Tensor from_integers(TensorType type, std::span<const Wide> values);
  static Tensor filled(TensorType type, double value);
  /// The one element of `element`, in every position of `shape`.
  static Tensor repeating(const Tensor& element, Shape shape);
  static Tensor scalar(DType dtype, double value) { return filled({dtype, {}}, value); }
  static Tensor from_ints(const Ints& values, DType dtype = DType::I64);

  const TensorType& type() const { return type_; }
  DType dtype() const { return type_.dtype; }
  const Shape& shape() const { return type_.shape; }
  int64_t size() const { return std::ssize(*bytes_) / byte_size(type_.dtype); }
  std::string_view bytes() const { return *bytes_; }

  /// The element's value, of any dtype. Only 64-bit integers can lose digits.
  double real(int64_t position) const;
  /// The element's value, for an integer or boolean dtype.
  Wide integer(int64_t position) const;
  /// The shortest text that reads back as this element.
  std::string text(int64_t position) const;
  std::vector<double> reals() const;

  Tensor reshaped(Shape shape) const;
  /// A tensor of `shape` that holds the elements at `positions`.
  Tensor picked(Shape shape, std::span<const int64_t> positions) const;
  bool all_equal(double value) const;

  /// Compares bits: -0 differs from 0, and a NaN equals itself.
  bool operator==(const Tensor& other) const {
    return type_ == other.type_ && bytes() == other.bytes();
  }

 private:
  TensorType type_;
  std::shared_ptr<const std::string> bytes_;
};

/// The value of a float dtype that is nearest to `value`; ties go to even.
double nearest_in(DType dtype, double value);

/// The shortest text that reads back as `value`, which the float dtype must hold.
std::string float_text(DType dtype, double value);

}  // namespace tgauge
