#pragma once

#include <cstdint>

namespace tgauge::reference {

/// A matrix of doubles. `pitch` is the distance between its rows, or between its columns if it
/// `is_transposed`.
struct MatrixView {
  const double* first;
  int64_t pitch;
  bool is_transposed = false;
};

struct ProductSize {
  int64_t rows;
  int64_t depth;
  int64_t columns;
};

/// Writes left times right, in one thread, as rows that are `pitch` apart. Each element is a plain
/// sum of products in some order. The first call tests the BLAS against a loop of our own.
void multiply(const ProductSize& size, const MatrixView& left, const MatrixView& right,
              double* result, int64_t pitch);

}  // namespace tgauge::reference
