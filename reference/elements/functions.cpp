#include "reference/elements/functions.h"

#include <numbers>

namespace tgauge::reference {
namespace {

template <class Real>
Interval<Real> between_ends(Function function, const Interval<Real>& x) {
  const auto first = Interval<Real>::of(bracket(function, x.lo));
  return x.is_point() ? first : hull(first, Interval<Real>::of(bracket(function, x.hi)));
}

/// Sin or Cos. An interval shorter than pi holds an extreme exactly when the slope changes sign.
template <class Real>
Interval<Real> wave(Function function, const Interval<Real>& x) {
  if (!(x.hi - x.lo < 3) || x.size() > DBL_MAX) return {-1, 1};
  Interval<Real> y = between_ends(function, x);
  if (x.is_point()) return y;
  const auto slope = [&](const Real& at) {
    return function == Function::Sin ? apply(Function::Cos, at) : -apply(Function::Sin, at);
  };
  const Real first = slope(x.lo);
  const Real last = slope(x.hi);
  if (first >= 0 && last <= 0) y.hi = 1;
  if (first <= 0 && last >= 0) y.lo = -1;
  return y;
}

template <class Real>
Interval<Real> domain_of(Function function) {
  if (function == Function::Sqrt || function == Function::Log) return {0, kInfinity};
  if (function == Function::Asin || function == Function::Acos) return {-1, 1};
  return Interval<Real>::all();
}

template <class Real>
void include_value_at(Function function, double infinity, Float<Real>& y) {
  const double limit = apply(function, infinity);
  if (std::isfinite(limit)) {
    y.finite = hull(y.finite, Interval<Real>::of(bracket(function, Real(infinity))));
  } else {
    y.include(Float<Real>::of(limit));
  }
}

/// For bases that aren't negative. The function is monotonic in each operand there.
template <class Real>
Interval<Real> power_at_corners(const Interval<Real>& base, const Interval<Real>& exponent) {
  if (base.empty() || (base.hi == 0 && exponent.hi < 0)) return Interval<Real>::none();
  const auto at = [&](const Real& x) {
    auto first = Interval<Real>::of(bracket_power(magnitude(x), exponent.lo));
    if (exponent.is_point()) return first;
    return hull(first, Interval<Real>::of(bracket_power(magnitude(x), exponent.hi)));
  };
  return base.is_point() ? at(base.lo) : hull(at(base.lo), at(base.hi));
}

template <class Real>
double single_value(const Float<Real>& x) {
  return x.specials.nan ? NAN : to_double(x.least(), Toward::Nearest);
}

template <class Real>
Float<Real> power_of_specials(const Float<Real>& base, const Float<Real>& exponent) {
  Float<Real> y = Float<Real>::of(std::pow(single_value(base), single_value(exponent)));
  if (!base.is_single() || !exponent.is_single()) y.allow_anything();
  return y;
}

/// The remainders of magnitudes.
template <class Real>
Interval<Real> remainders(const Interval<Real>& a, const Interval<Real>& b) {
  if (a.empty()) return a;
  Interval<Real> widest{0, std::min(a.hi, b.hi)};
  if (a.size() > DBL_MAX) return widest;
  if (a.is_point() && b.is_point()) return Interval<Real>::point(remainder_of(a.lo, b.lo));
  const Interval<Real> quotient = a / b;
  const Real whole = floor_of(quotient.lo);
  if (whole != floor_of(quotient.hi)) return widest;
  return (a + -(Interval<Real>::point(whole) * b)).within(widest.lo, widest.hi);
}

/// The remainders by divisors that aren't negative.
template <class Real>
Interval<Real> modulo_by_positive(const Interval<Real>& a, const Interval<Real>& b,
                                  bool truncated) {
  if (b.empty() || b.hi == 0) return Interval<Real>::none();
  const Interval<Real> positive = remainders(a.within(0, kInfinity), b);
  const Interval<Real> negative = -remainders((-a).within(0, kInfinity), b);
  if (truncated || negative.empty()) return hull(positive, negative);
  const Interval<Real> raised = negative.lo < 0 ? negative + b : Interval<Real>::none();
  return hull(hull(positive, raised), negative.within(0, 0));
}

}  // namespace

template <class Real>
Float<Real> function_of(Function function, const Float<Real>& x) {
  const bool periodic = function == Function::Sin || function == Function::Cos;
  // Reducing an enormous argument would take MPFR as many bits as its exponent.
  const bool hopeless = periodic && magnitude(x.exact) > DBL_MAX;
  Float<Real> y{
      hopeless ? Real(NAN) : apply(function, x.exact), Interval<Real>::none(), {x.specials.nan}};

  const Interval<Real> domain = domain_of<Real>(function);
  const Interval<Real> inside = x.finite.within(domain.lo, domain.hi);
  if (x.finite.lo < domain.lo || x.finite.hi > domain.hi) y.specials.nan = true;
  if (function == Function::Log && inside.lo == 0) y.specials.minus = true;
  if (!inside.empty() && (function != Function::Log || inside.hi > 0)) {
    y.finite = periodic ? wave(function, inside) : between_ends(function, inside);
  }
  if (x.specials.plus) include_value_at(function, kInfinity, y);
  if (x.specials.minus) include_value_at(function, -kInfinity, y);
  return y;
}

template <class Real>
Float<Real> power_of(const Float<Real>& base, const Float<Real>& exponent) {
  const Interval<Real>& e = exponent.finite;
  Float<Real> y{0, Interval<Real>::none(), {}};
  if (base.specials.any() || exponent.specials.any()) {
    y = power_of_specials(base, exponent);
  } else {
    y.finite = power_at_corners(base.finite.within(0, kInfinity), e);
    if (base.may_be_zero() && e.lo < 0) y.specials = {false, true, true};
    if (base.may_be_negative()) {
      const Interval<Real> sizes = power_at_corners((-base.finite).within(0, kInfinity), e);
      const bool whole = e.is_point() && floor_of(e.lo) == e.lo;
      if (whole) y.finite = hull(y.finite, remainder_of(e.lo, Real(2)) == 0 ? sizes : -sizes);
      if (!whole) y.specials.nan = true;
      if (!whole && floor_of(e.hi) >= e.lo) y.finite = hull(y.finite, hull(sizes, -sizes));
    }
  }
  y.exact = power(base.exact, exponent.exact);
  return y;
}

template <class Real>
Float<Real> modulo_of(const Float<Real>& a, const Float<Real>& b, bool truncated) {
  Real exact = magnitude(a.exact) > DBL_MAX ? Real(NAN) : remainder_of(a.exact, b.exact);
  if (!truncated && exact != 0 && (exact < 0) != (b.exact < 0)) exact = exact + b.exact;
  Float<Real> y{exact,
                hull(modulo_by_positive(a.finite, b.finite.within(0, kInfinity), truncated),
                     -modulo_by_positive(-a.finite, (-b.finite).within(0, kInfinity), truncated)),
                {a.specials.any() || b.specials.nan || b.may_be_zero()}};
  if (b.specials.infinite()) {
    y.finite = hull(y.finite, a.finite);
    y.specials.plus = !truncated && b.specials.plus && a.finite.lo < 0;
    y.specials.minus = !truncated && b.specials.minus && a.finite.hi > 0;
  }
  return y;
}

template Float<double> function_of(Function, const Float<double>&);
template Float<Precise> function_of(Function, const Float<Precise>&);
template Float<double> power_of(const Float<double>&, const Float<double>&);
template Float<Precise> power_of(const Float<Precise>&, const Float<Precise>&);
template Float<double> modulo_of(const Float<double>&, const Float<double>&, bool);
template Float<Precise> modulo_of(const Float<Precise>&, const Float<Precise>&, bool);

}  // namespace tgauge::reference
