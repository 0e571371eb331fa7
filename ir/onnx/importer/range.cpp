#include "ir/onnx/importer/range.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "ir/base/error.h"
#include "ir/base/limits.h"

namespace tgauge::importer {
namespace {

int64_t checked_length(double wanted) {
  require(wanted <= limits::kTensorElements,
          "it makes {} elements, above the limit of {} a tensor; use a shorter range", wanted,
          limits::kTensorElements);
  return static_cast<int64_t>(std::max(wanted, 0.0));
}

ValueId integer_range(const Tensor& start, const Tensor& limit, const Tensor& delta,
                      const std::string& name, Draft& draft) {
  const Wide first = start.integer(0);
  const Wide step = delta.integer(0);
  const Wide wanted = (limit.integer(0) - first + step + (step > 0 ? -1 : 1)) / step;
  const TensorType type{start.dtype(), {checked_length(static_cast<double>(wanted))}};
  const auto elements = [=] {
    std::string bytes;
    bytes.reserve(type.bytes());
    for (int64_t i = 0; i < type.size(); ++i) {
      const Wide whole = first + (i * step);
      bytes += Tensor::from_integers({type.dtype, {}}, std::span(&whole, 1)).bytes();
    }
    return Tensor(type, std::move(bytes));
  };
  return draft.constant(type, elements, name);
}

/// The largest power of two that divides `value`.
double grain_of(double value) {
  if (value == 0) return INFINITY;
  int exponent = 0;
  const int bits = kF64Format.precision;
  const auto digits =
      static_cast<uint64_t>(std::ldexp(std::frexp(std::abs(value), &exponent), bits));
  return std::ldexp(1.0, exponent - bits + std::countr_zero(digits));
}

struct FloatRange {
  double start;
  double limit;
  double delta;
  DType working;

  double length(RangeQuotient rounding) const {
    const double distance = limit - start;
    if (rounding == RangeQuotient::Double) return std::ceil(distance / delta);
    if (rounding == RangeQuotient::Mixed) return std::ceil(nearest_in(working, distance) / delta);
    const double quotient =
        nearest_in(DType::F32, nearest_in(DType::F32, distance) / nearest_in(DType::F32, delta));
    // Operands in f64 may lie outside f32's range.
    return std::isnormal(quotient) ? std::ceil(quotient) : length(RangeQuotient::Double);
  }

  /// Whether `dtype` holds every element, and every multiple of delta that leads to one.
  bool is_exact_in(DType dtype, int64_t count) const {
    if (count <= 1) return true;
    const double reach = std::abs(start) + (static_cast<double>(count - 1) * std::abs(delta));
    const double grain = std::min(grain_of(start), grain_of(delta));
    return reach < std::ldexp(grain, float_format(dtype).precision);
  }

  /// The exact elements, moved by `side` times the most that a legal evaluation is off. ONNX's text
  /// says start + i * delta, and its function adds delta i times. Neither rounds more than i + 1
  /// times, or anything larger than `largest`.
  Tensor elements(const TensorType& type, int side) const {
    const double u = float_format(working).unit_roundoff;
    std::vector<double> values(type.size(), start);
    for (size_t i = 1; i < values.size(); ++i) {
      const long double step = static_cast<long double>(i) * delta;
      const long double exact = start + step;
      const long double largest =
          std::max({std::abs(exact - step), std::abs(step), std::abs(exact)});
      const long double error = largest * std::expm1(static_cast<double>(i + 1) * u);
      values[i] = static_cast<double>(exact + (side * error));
    }
    return Tensor::from_reals(type, values);
  }
};

}  // namespace

ValueId add_range(const Tensor& start, const Tensor& limit, const Tensor& delta, DType working,
                  const std::string& name, Draft& draft) {
  require(delta.real(0) != 0, "its delta can't be 0");
  const DType dtype = start.dtype();
  if (!is_float(dtype)) return integer_range(start, limit, delta, name, draft);

  const FloatRange range{start.real(0), limit.real(0), delta.real(0), working};
  const int64_t length = checked_length(range.length(draft.conventions().range));
  const bool unsure_length = std::ranges::any_of(all_conventions(), [&](const Conventions& other) {
    return std::max(range.length(other.range), 0.0) != static_cast<double>(length);
  });
  if (unsure_length) {
    draft.doubts().range = true;
    draft.doubts().rounded_results.insert(name);
  }

  const auto constant = [&](DType held_in, int side, std::string called = {}) {
    const TensorType type{held_in, {length}};
    return draft.constant(type, [=] { return range.elements(type, side); }, std::move(called));
  };
  if (range.is_exact_in(dtype, length) && !unsure_length) return constant(dtype, 0, name);

  const int spread = range.is_exact_in(working, length) ? 0 : 1;
  const ValueIds operands{constant(working, 0), constant(working, -spread),
                          constant(working, spread)};
  const Operation open(Op::Unspecified,
                       {{"of", "Range"}, {"unsure_length", unsure_length ? 1 : 0}});
  if (dtype == working) return draft.add(open, operands, {{name}}).front();
  const Operation cast(Op::Cast, {{"to", std::string(to_string(dtype))}});
  return draft.add(cast, draft.add(open, operands, {}), {{name}}).front();
}

}  // namespace tgauge::importer
