#pragma once

#include "ir/case/verdict.h"
#include "reference/estimate/sampler.h"

namespace tgauge::reference {

/// An answer whose excess is above this is beyond the estimate.
inline constexpr double kMostExcess = 3;

/// Of a sample of the magnitudes that are finite and not zero.
double median_size(std::span<const double> values);

/// How an answer compares with a spread.
struct Deviation {
  OutputEstimate summary;
  /// The position of the element that is furthest out for its spread, and that spread.
  int64_t worst = 0;
  double worst_spread = 0;
};

/// How far the legal answers for one tensor spread, going by the runs so far.
class Spread {
 public:
  Spread(const Sample& exact, DType dtype);

  void add(const Sample& run, double loudness);

  const Array& exact() const { return exact_; }
  bool may_jump() const { return history_.may_jump; }

  /// Measures the answer from the exact values, or from `other` if that is given.
  Deviation measure(const Array& answer, const Array& other = {}) const;

 private:
  /// NaN for an element that can't be judged.
  std::vector<double> variances() const;
  /// Adds what single elements show: the worst, how many are decided, and the absolute tolerance.
  void judge_elements(const std::vector<double>& squares, const std::vector<double>& variances,
                      const std::vector<double>& sizes, Deviation& deviation) const;

  Array exact_;
  DType dtype_;
  /// Of all runs together.
  History history_;
  double runs_ = 0;
  /// Of each element's errors at a loudness of 1: the sum of their squares, and the largest square.
  std::vector<double> squares_;
  std::vector<double> peaks_;
};

}  // namespace tgauge::reference
