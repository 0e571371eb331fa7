#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ir/base/tensor.h"
#include "reference/elements/float.h"
#include "reference/elements/integer.h"

namespace tgauge {

/// What a contract permits for each element of one tensor.
struct Expectation {
  TensorType type;
  /// For a float dtype. The finite ends are values of the dtype.
  std::vector<reference::Float<double>> floats;
  std::vector<reference::Int> ints;
  /// The exact values to the working precision, where they were asked for.
  std::vector<std::string> digits;
  /// Whether a NaN or an infinity may occur in this tensor or on the way to it.
  bool involves_specials = false;

  /// Permits every value, for where nothing is known.
  static Expectation anything(const TensorType& type);
  void allow_anything();

  int64_t size() const { return std::ssize(floats) + std::ssize(ints); }

  /// `answer` must have this type.
  bool permits(const Tensor& answer, int64_t position) const;

  /// Whether the enclosure is one value, or within 1% or 4 ulp of the exact one.
  bool is_decided(int64_t position) const;
  int64_t count_decided() const;

  /// A permitted answer, as near the exact values as the dtype and the contract allow.
  Tensor rounded() const;

  std::string exact_text(int64_t position) const;
  /// "1.5", "[1.5, 1.75]" or "[0, 1] or nan".
  std::string permitted_text(int64_t position) const;
};

/// Whether `distance` is at most 1% or 4 ulp of `value`, whichever is wider.
bool is_close(double value, double distance, DType dtype);

}  // namespace tgauge
