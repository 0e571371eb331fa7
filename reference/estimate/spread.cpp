#include "reference/estimate/spread.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace tgauge::reference {
namespace {

/// The largest of many ratios is larger than one, so a smaller group of elements has more room.
constexpr double kRoomOfGroup = 3;
constexpr double kRoomOfElement = 8;
/// An element is decided if an error of this share of its size would be beyond the estimate.
constexpr double kDecidedShare = 0.5;
/// Stands for the excess of a NaN, since JSON has no infinity.
constexpr double kEndlessExcess = 1e30;
/// A legal error stays within this many times its spread, among millions of elements.
constexpr double kSpreadsInTolerance = 6;

/// A way to sort elements into groups.
struct Partition {
  int64_t count;
  std::function<int64_t(int64_t)> group_of;
};

Partition by_coordinate(int64_t count, int64_t inner) {
  return {count, [=](int64_t i) { return i / inner % count; }};
}

Partition by_row(const Shape& shape) {
  int64_t length = 1;
  for (const int64_t dim : shape) length = dim > 1 ? dim : length;
  return by_coordinate(element_count(shape) / length, length);
}

/// By powers of 16, so that large elements don't hide the errors of small ones.
Partition by_size(const double* exact) {
  return {512, [=](int64_t i) {
            return static_cast<int64_t>((std::bit_cast<uint64_t>(exact[i]) >> 54U) & 511U);
          }};
}

/// The mean of each group, over the elements that aren't NaN.
std::vector<double> means(const std::vector<double>& values, const Partition& groups) {
  std::vector<double> sums(groups.count);
  std::vector<double> counts(groups.count);
  for (int64_t i = 0; i < std::ssize(values); ++i) {
    if (std::isnan(values[i])) continue;
    const int64_t group = groups.group_of(i);
    sums[group] += values[i];
    ++counts[group];
  }
  for (int64_t group = 0; group < groups.count; ++group)
    sums[group] /= std::max(counts[group], 1.0);
  return sums;
}

double ratio_of(double square, double variance) {
  return square == 0 ? 0 : std::min(std::sqrt(square / variance), kEndlessExcess);
}

double worst_ratio(const std::vector<double>& squares, const std::vector<double>& variances,
                   const Partition& groups) {
  const std::vector<double> errors = means(squares, groups);
  const std::vector<double> spreads = means(variances, groups);
  double worst = 0;
  for (int64_t group = 0; group < groups.count; ++group)
    worst = std::max(worst, ratio_of(errors[group], spreads[group]));
  return worst;
}

/// Up to one significant digit.
double rounded_up(double value) {
  if (!std::isnormal(value) || value < 0) return 0;
  const int exponent = static_cast<int>(std::floor(std::log10(value)));
  const double power = std::pow(10, std::abs(exponent));
  return exponent < 0 ? std::ceil(value * power) / power : std::ceil(value / power) * power;
}

/// Models mask with the lowest float as they do with an infinity.
bool is_endless(double value, DType dtype) {
  return is_float(dtype) && std::abs(value) >= float_format(dtype).max_finite * 0.99;
}

/// Whether the values are indices, counts or truths, of which a neighbour is another answer
/// altogether. Narrower integers are quantised numbers.
bool is_discrete(DType dtype) {
  return dtype == DType::Bool || (!is_float(dtype) && byte_size(dtype) > 2);
}

double squared_error(double answer, double from, DType dtype) {
  if (is_discrete(dtype)) return answer == from ? 0 : 1;
  if (is_endless(from, dtype) && is_endless(answer, dtype) && (answer < 0) == (from < 0)) return 0;
  const double error = answer - from;
  return std::isnan(error) ? INFINITY : error * error;
}

}  // namespace

double median_size(std::span<const double> values) {
  std::vector<double> sample;
  for (size_t i = 0; i < values.size(); i += (values.size() / 4099) + 1) {
    if (std::isnormal(values[i])) sample.push_back(std::abs(values[i]));
  }
  if (sample.empty()) return 0;
  const auto middle = sample.begin() + (std::ssize(sample) / 2);
  std::ranges::nth_element(sample, middle);
  return *middle;
}

Spread::Spread(const Sample& exact, DType dtype)
    : exact_(exact.values.packed()),
      dtype_(dtype),
      history_(exact.history),
      squares_(exact_.size()),
      peaks_(exact_.size()) {}

void Spread::add(const Sample& run, double loudness) {
  const Array packed = run.values.packed();
  const double* values = packed.data();
  const double* exact = exact_.data();
  const double scale = run.history.has_jumped ? 1 : 1 / (loudness * loudness);
  for (size_t i = 0; i < squares_.size(); ++i) {
    const double square = scale * squared_error(values[i], exact[i], dtype_);
    squares_[i] += square;
    peaks_[i] = std::max(peaks_[i], square);
  }
  ++runs_;
  history_ |= run.history;
}

std::vector<double> Spread::variances() const {
  std::vector<double> variances(squares_.size());
  // A jump that just one run has seen is no less legal.
  for (size_t i = 0; i < variances.size(); ++i)
    variances[i] = std::max(squares_[i] / runs_, peaks_[i] / 4);
  // An element that no run moved, as behind a ReLU, may be about to move as the others do.
  const double usual = is_float(dtype_) ? median_size(variances) : 1e-4;
  const FloatFormat& format = float_format(dtype_);
  const double* exact = exact_.data();
  for (size_t i = 0; i < variances.size(); ++i) {
    double& own = variances[i];
    if (own == 0) own = usual;
    if (is_float(dtype_) && !is_endless(exact[i], dtype_)) {
      const double rounding = (format.unit_roundoff * std::abs(exact[i])) + format.min_normal;
      own = std::max(own, rounding * rounding / 3);
    }
    if (!std::isfinite(own) || (is_discrete(dtype_) && peaks_[i] > 0)) own = NAN;
  }
  return variances;
}

Deviation Spread::measure(const Array& answer, const Array& other) const {
  const int64_t size = exact_.size();
  Deviation deviation;
  if (size == 0) return deviation;
  const double* exact = exact_.data();
  const Array actual = answer.packed();
  const Array from = other ? other.packed() : exact_;
  std::vector<double> variances = this->variances();
  std::vector<double> squares(size);
  std::vector<double> sizes(size);
  bool is_excused = false;
  const double* given = actual.data();
  const double* wanted = from.data();
  for (int64_t i = 0; i < size; ++i) {
    // Two answers differ by the errors of both.
    if (other) variances[i] *= 2;
    const bool may_overflow =
        history_.is_wild || std::abs(exact[i]) > float_format(dtype_).max_finite / 4;
    if (may_overflow && !std::isnan(variances[i]) &&
        std::isinf(squared_error(given[i], wanted[i], dtype_))) {
      variances[i] = NAN;
      is_excused = true;
    }
    const bool is_open = std::isnan(variances[i]);
    squares[i] = is_open ? NAN : squared_error(given[i], wanted[i], dtype_);
    sizes[i] = is_open || is_endless(exact[i], dtype_) ? NAN : exact[i] * exact[i];
  }

  OutputEstimate& summary = deviation.summary;
  summary.has_jumps = history_.has_jumped;
  const Partition whole = by_coordinate(1, 1);
  const double mean_size = means(sizes, whole).front();
  // A tensor of zeros has no size to be a share of.
  const double unit = mean_size > 0 ? mean_size : 1;
  summary.error = ratio_of(means(squares, whole).front(), unit);
  summary.spread = ratio_of(means(variances, whole).front(), unit);
  summary.rtol = rounded_up(kSpreadsInTolerance * std::min(summary.spread, 1.0));
  summary.excess = worst_ratio(squares, variances, whole);

  const Shape& shape = exact_.shape();
  std::vector<Partition> partitions{by_row(shape), by_size(exact)};
  for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    if (shape[axis] > 1 && shape[axis] < size)
      partitions.push_back(
          by_coordinate(shape[axis], element_count(shape, axis + 1, std::ssize(shape))));
  }
  for (const Partition& groups : partitions)
    summary.excess =
        std::max(summary.excess, worst_ratio(squares, variances, groups) / kRoomOfGroup);

  judge_elements(squares, variances, sizes, deviation);
  // A NaN or an infinity that may be legal is no reason to accuse, and none to pass either.
  if (is_excused) summary.decided_elements = 0;
  return deviation;
}

void Spread::judge_elements(const std::vector<double>& squares,
                            const std::vector<double>& variances, const std::vector<double>& sizes,
                            Deviation& deviation) const {
  const double* exact = exact_.data();
  const Partition rows = by_row(exact_.shape());
  const Partition classes = by_size(exact);
  // A few runs say little about one element, so its neighbours speak for it too.
  const std::vector<double> of_row = means(variances, rows);
  const std::vector<double> of_class = means(variances, classes);
  const std::vector<double> row_sizes = means(sizes, rows);
  // For normal values, 1.5 medians are their root mean square.
  const double usual_size = std::max(1.5 * median_size({exact, squares.size()}),
                                     is_float(dtype_) ? 16 * float_format(dtype_).min_normal : 1);
  OutputEstimate& summary = deviation.summary;
  double furthest = -1;
  for (int64_t i = 0; i < std::ssize(squares); ++i) {
    if (std::isnan(variances[i])) continue;
    const int64_t row = rows.group_of(i);
    const double pooled = std::min(of_row[row], of_class[classes.group_of(i)]);
    const double variance = std::max(variances[i], pooled);
    const double spread = std::sqrt(variance);
    const double scale = std::max({std::abs(exact[i]), usual_size, std::sqrt(row_sizes[row])});
    summary.decided_elements += kMostExcess * spread <= kDecidedShare * scale ? 1 : 0;
    if (!is_endless(exact[i], dtype_)) {
      summary.atol = std::max(summary.atol, (kSpreadsInTolerance * std::sqrt(pooled)) -
                                                (summary.rtol * std::abs(exact[i])));
    }
    if (const double ratio = ratio_of(squares[i], variance); ratio > furthest) {
      furthest = ratio;
      deviation.worst = i;
      deviation.worst_spread = spread;
    }
  }
  summary.atol = rounded_up(summary.atol);
  summary.excess = std::max(summary.excess, furthest / kRoomOfElement);
}

}  // namespace tgauge::reference
