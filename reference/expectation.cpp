#include "reference/expectation.h"

#include <fmt/core.h>

#include <algorithm>

#include "ir/base/text.h"

namespace tgauge {
namespace {

using reference::Float;
using reference::Int;

constexpr double kDecidedShare = 0.01;
constexpr double kDecidedUlps = 4;

bool is_narrow(const Float<double>& x, DType dtype) {
  if (x.is_single()) return true;
  // A maximum that may pass a NaN on or drop it has two answers, and both are exact.
  if (std::isnan(x.exact) && x.finite.is_point() && !x.specials.infinite()) return true;
  if (x.specials.any() || !std::isfinite(x.exact)) return false;
  // Below the normal numbers a dtype has no relative precision, as for a masked softmax weight.
  // In f16 those numbers reach up to 6e-5, which is too far to call zero.
  if (nearest_in(dtype, x.exact) == 0 && dtype != DType::F16 &&
      x.finite.size() < float_format(dtype).min_normal)
    return true;
  return is_close(x.exact, std::max(x.exact - x.finite.lo, x.finite.hi - x.exact), dtype);
}

/// A quantised dtype may be one step off. In a wider one, a neighbour is another index or count.
bool is_narrow(const Int& x, DType dtype) {
  const Wide distance = std::max(x.exact - x.lo, x.hi - x.exact);
  const Wide steps = dtype != DType::Bool && byte_size(dtype) <= 2 ? 1 : 0;
  return distance <= steps ||
         static_cast<double>(distance) <= kDecidedShare * std::abs(static_cast<double>(x.exact));
}

bool holds(const Float<double>& x, double value) {
  if (std::isnan(value)) return x.specials.nan;
  if (std::isinf(value)) return value > 0 ? x.specials.plus : x.specials.minus;
  return x.finite.contains(value);
}

double representative(const Float<double>& x, DType dtype) {
  const double nearest = nearest_in(dtype, x.exact);
  if (holds(x, nearest)) return nearest;
  if (!x.finite.empty())
    return std::clamp(std::isnan(nearest) ? 0 : nearest, x.finite.lo, x.finite.hi);
  return x.specials.nan ? NAN : x.least();
}

std::string range_text(const std::string& lo, const std::string& hi) {
  return lo == hi ? lo : fmt::format("[{}, {}]", lo, hi);
}

std::string integer_set_text(const Int& x, DType dtype) {
  if (dtype == DType::Bool && !x.is_single()) return "false or true";
  if (dtype == DType::Bool) return x.lo != 0 ? "true" : "false";
  if (x.holes == 0 || x.hi - x.lo >= 64) return range_text(integer_text(x.lo), integer_text(x.hi));
  std::vector<std::string> members;
  for (Wide value = x.lo; value <= x.hi; ++value) {
    if (x.contains(value)) members.push_back(integer_text(value));
  }
  return join(members, " or ");
}

}  // namespace

bool is_close(double value, double distance, DType dtype) {
  const double size = std::abs(value);
  return distance <= kDecidedShare * size ||
         distance <= kDecidedUlps * reference::ulp_at(size, float_format(dtype));
}

Expectation Expectation::anything(const TensorType& type) {
  Expectation expectation{type};
  expectation.floats.resize(is_float(type.dtype) ? type.size() : 0, Float<double>::of(0));
  expectation.ints.resize(is_float(type.dtype) ? 0 : type.size(), Int::of(0));
  expectation.allow_anything();
  return expectation;
}

void Expectation::allow_anything() {
  for (Float<double>& x : floats) x.allow_anything();
  for (Int& x : ints) x = {x.exact, lowest(type.dtype), highest(type.dtype)};
}

bool Expectation::permits(const Tensor& answer, int64_t position) const {
  return is_float(type.dtype) ? holds(floats[position], answer.real(position))
                              : ints[position].contains(answer.integer(position));
}

bool Expectation::is_decided(int64_t position) const {
  return is_float(type.dtype) ? is_narrow(floats[position], type.dtype)
                              : is_narrow(ints[position], type.dtype);
}

int64_t Expectation::count_decided() const {
  int64_t count = 0;
  for (int64_t i = 0; i < size(); ++i) count += is_decided(i) ? 1 : 0;
  return count;
}

Tensor Expectation::rounded() const {
  std::vector<double> reals;
  std::vector<Wide> integers;
  reals.reserve(floats.size());
  integers.reserve(ints.size());
  for (const Float<double>& x : floats) reals.push_back(representative(x, type.dtype));
  for (const Int& x : ints) integers.push_back(x.exact);
  return is_float(type.dtype) ? Tensor::from_reals(type, reals)
                              : Tensor::from_integers(type, integers);
}

std::string Expectation::exact_text(int64_t position) const {
  if (!is_float(type.dtype)) return integer_set_text(Int::of(ints[position].exact), type.dtype);
  return digits.empty() ? float_text(DType::F64, floats[position].exact + 0.0) : digits[position];
}

std::string Expectation::permitted_text(int64_t position) const {
  if (!is_float(type.dtype)) return integer_set_text(ints[position], type.dtype);
  const Float<double>& x = floats[position];
  std::vector<std::string> choices;
  if (!x.finite.empty()) {
    choices.push_back(
        range_text(float_text(type.dtype, x.finite.lo), float_text(type.dtype, x.finite.hi)));
  }
  if (x.specials.minus) choices.emplace_back("-inf");
  if (x.specials.plus) choices.emplace_back("inf");
  if (x.specials.nan) choices.emplace_back("nan");
  return join(choices, " or ");
}

}  // namespace tgauge
