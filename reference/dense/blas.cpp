#include "reference/dense/blas.h"

#include <blis.h>

#include <cstdlib>
#include <string>
#include <vector>

#include "ir/base/error.h"

namespace tgauge::reference {
namespace {

#ifdef __x86_64__
/// On a processor that is newer than it is, BLIS falls back on kernels that are three times as
/// slow. It only takes another choice from the environment, which is safe to change before any
/// thread runs.
[[gnu::constructor]] void choose_kernels_by_features() {
  constexpr const char* kChoice = "BLIS_ARCH_TYPE";
  __builtin_cpu_init();
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
      std::getenv(kChoice) != nullptr)
    return;
  const arch_t kernels = __builtin_cpu_supports("avx512vl") ? BLIS_ARCH_SKX : BLIS_ARCH_HASWELL;
  setenv(kChoice, std::to_string(kernels).c_str(), 0);
  bli_init();
  unsetenv(kChoice);
}
#endif

void call_blas(const ProductSize& size, const MatrixView& left, const MatrixView& right,
               double* result, int64_t pitch) {
  const auto turn = [](const MatrixView& x) { return x.is_transposed ? CblasTrans : CblasNoTrans; };
  const auto narrow = [](int64_t count) { return static_cast<int>(count); };
  cblas_dgemm(CblasRowMajor, turn(left), turn(right), narrow(size.rows), narrow(size.columns),
              narrow(size.depth), 1, left.first, narrow(left.pitch), right.first,
              narrow(right.pitch), 0, result, narrow(pitch));
}

/// On whole numbers, whose sums are exact in any order.
bool agrees_with_plain_loop(const ProductSize& size, bool is_transposed) {
  const auto [rows, depth, columns] = size;
  const auto numbers = [](int64_t count) {
    std::vector<double> values(count);
    for (int64_t i = 0; i < count; ++i) values[i] = static_cast<double>((i * i % 1009) - 504);
    return values;
  };
  const std::vector<double> left = numbers(rows * depth);
  const std::vector<double> right = numbers(depth * columns);
  std::vector<double> result(rows * columns);
  call_blas(size, {left.data(), depth},
            {right.data(), is_transposed ? depth : columns, is_transposed}, result.data(), columns);
  // Every row and every column is met, at a fraction of the cost of all elements.
  for (int64_t i = 0; i < rows * columns; i += columns > 64 ? 37 : 1) {
    const auto [row, column] = std::pair(i / columns, i % columns);
    double sum = 0;
    for (int64_t k = 0; k < depth; ++k) {
      sum += left[(row * depth) + k] *
             right[is_transposed ? (column * depth) + k : (k * columns) + column];
    }
    if (sum != result[i]) return false;
  }
  return true;
}

/// Some builds of a BLAS are wrong on processors that are newer than they are. Small and large
/// matrices take different kernels.
bool is_blas_right() {
  const ProductSize small{13, 19, 11};
  const ProductSize large{263, 269, 271};
  return agrees_with_plain_loop(small, false) && agrees_with_plain_loop(small, true) &&
         agrees_with_plain_loop(large, false) && agrees_with_plain_loop(large, true);
}

}  // namespace

void multiply(const ProductSize& size, const MatrixView& left, const MatrixView& right,
              double* result, int64_t pitch) {
  static const bool is_right = is_blas_right();
  invariant(is_right,
            "the BLAS library gives wrong products on this processor; install a newer one");
  call_blas(size, left, right, result, pitch);
}

}  // namespace tgauge::reference
