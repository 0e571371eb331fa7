#pragma once

#include <variant>

#include "ir/ops/geometry.h"
#include "reference/dense/blocks.h"

namespace tgauge::reference {

/// An operand of a product. Large weights are converted and changed a panel at a time, so they are
/// never held as doubles.
struct Factor {
  Array values;
  /// If set, it changes the elements before they are multiplied.
  BlockWork change;
};

/// The sums of products of a MatMul, a Conv or a ConvTranspose, without its bias, through the BLAS.
class Product {
 public:
  explicit Product(const Call& call);

  const Shape& shape() const { return shape_; }
  /// The terms of one sum, counting the taps that fall outside a convolution's input.
  int64_t depth() const { return depth_; }
  /// The terms of one element's sum, without those taps.
  int64_t terms_at(int64_t position) const;
  int64_t most_terms() const;

  Array operator()(const Factor& left, const Factor& right) const;
  /// The products that make up one element, in program order.
  std::vector<double> terms(const Array& left, const Array& right, int64_t position) const;

 private:
  struct Convolution {
    Window window;
    bool is_transposed;
    /// See `tap_offsets`.
    Ints offsets;
    /// For each place of the result, how many of its taps lie inside the input.
    Ints taps_inside;
  };

  void multiply_matrices(const MatMulDims& dims, const Factor& left, const Factor& right,
                         double* result) const;
  void convolve(const Convolution& own, const Factor& image, const Factor& weights,
                double* result) const;
  /// The weights, as a row of `depth` numbers for each output channel.
  static Array filters_of(const Convolution& own, const Array& weights);

  std::variant<MatMulDims, Convolution> geometry_;
  Shape shape_;
  int64_t depth_ = 0;
};

}  // namespace tgauge::reference
