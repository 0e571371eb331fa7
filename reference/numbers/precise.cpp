#include "reference/numbers/precise.h"

#include <algorithm>
#include <boost/multiprecision/mpfr.hpp>
#include <utility>

#include "ir/base/error.h"

namespace tgauge::reference {
namespace {

thread_local int working_bits = 128;

}  // namespace

/// Boost owns the number. Its operators only round to nearest, so MPFR's own do the rest.
struct Precise::Number {
  Number() { mpfr_set_prec(value.backend().data(), working_bits); }

  boost::multiprecision::mpfr_float value;
};

namespace {

mpfr_srcptr raw(const Precise& x) { return x.number().value.backend().data(); }

mpfr_rnd_t mode(Toward direction) {
  if (direction == Toward::Nearest) return MPFR_RNDN;
  return direction == Toward::Up ? MPFR_RNDU : MPFR_RNDD;
}

/// The number that `operation(result, arguments...)` sets.
template <class Operation, class... Arguments>
Precise computed(Operation operation, Arguments... arguments) {
  auto number = std::make_shared<Precise::Number>();
  operation(number->value.backend().data(), arguments...);
  return Precise(std::move(number));
}

Precise sigmoid(const Precise& x, Toward direction) {
  Toward against = direction;
  if (direction != Toward::Nearest) against = direction == Toward::Up ? Toward::Down : Toward::Up;
  const Precise denominator = add(computed(mpfr_exp, raw(-x), mode(against)), 1, against);
  return computed(mpfr_div, raw(1), raw(denominator), mode(direction));
}

Precise applied(Function function, const Precise& x, Toward direction) {
  const auto with = [&](auto operation) { return computed(operation, raw(x), mode(direction)); };
  switch (function) {
    case Function::Sqrt: return with(mpfr_sqrt);
    case Function::Exp: return with(mpfr_exp);
    case Function::Log: return with(mpfr_log);
    case Function::Sin: return with(mpfr_sin);
    case Function::Cos: return with(mpfr_cos);
    case Function::Atan: return with(mpfr_atan);
    case Function::Asin: return with(mpfr_asin);
    case Function::Acos: return with(mpfr_acos);
    case Function::Tanh: return with(mpfr_tanh);
    case Function::Erf: return with(mpfr_erf);
    case Function::Sigmoid: return sigmoid(x, direction);
    case Function::Pow: break;
  }
  broken("Pow takes two operands");
}

/// Keeps a lower bound off +inf, and an upper bound off -inf, as the fast tier does.
Bracket<Precise> with_finite_inside(const Precise& below, const Precise& above) {
  return {below == kInfinity ? DBL_MAX : below, above == -kInfinity ? -DBL_MAX : above};
}

}  // namespace

Precise::Scope::Scope(int bits) : outer_bits_(std::exchange(working_bits, bits)) {}

Precise::Scope::~Scope() { working_bits = outer_bits_; }

Precise::Precise(double value) {
  static const Precise zero = computed(mpfr_set_zero, 1);
  *this = value == 0 ? zero : computed(mpfr_set_d, value, MPFR_RNDN);
}

std::string Precise::text() const {
  constexpr double kDigitsPerBit = 0.30103;
  return number_->value.str(static_cast<int>(working_bits * kDigitsPerBit) - 1);
}

Precise operator-(const Precise& x) { return computed(mpfr_neg, raw(x), MPFR_RNDN); }
Precise operator+(const Precise& a, const Precise& b) { return add(a, b, Toward::Nearest); }
Precise operator-(const Precise& a, const Precise& b) {
  return computed(mpfr_sub, raw(a), raw(b), MPFR_RNDN);
}
Precise operator*(const Precise& a, const Precise& b) {
  return computed(mpfr_mul, raw(a), raw(b), MPFR_RNDN);
}
Precise operator/(const Precise& a, const Precise& b) {
  return computed(mpfr_div, raw(a), raw(b), MPFR_RNDN);
}

bool operator==(const Precise& a, const Precise& b) { return mpfr_equal_p(raw(a), raw(b)) != 0; }

std::partial_ordering operator<=>(const Precise& a, const Precise& b) {
  if (is_nan(a) || is_nan(b)) return std::partial_ordering::unordered;
  return mpfr_cmp(raw(a), raw(b)) <=> 0;
}

bool is_finite(const Precise& x) { return mpfr_number_p(raw(x)) != 0; }
bool is_nan(const Precise& x) { return mpfr_nan_p(raw(x)) != 0; }
Precise magnitude(const Precise& x) { return computed(mpfr_abs, raw(x), MPFR_RNDN); }
Precise floor_of(const Precise& x) { return computed(mpfr_rint, raw(x), MPFR_RNDD); }
Precise round_even(const Precise& x) { return computed(mpfr_rint, raw(x), MPFR_RNDN); }

Precise remainder_of(const Precise& a, const Precise& b) {
  return computed(mpfr_fmod, raw(a), raw(b), MPFR_RNDN);
}

double to_double(const Precise& x, Toward direction) { return mpfr_get_d(raw(x), mode(direction)); }

Wide to_integer(const Precise& x) {
  return x < 0 ? Wide{mpfr_get_si(raw(x), MPFR_RNDZ)} : Wide{mpfr_get_ui(raw(x), MPFR_RNDZ)};
}

double roundoff(const Precise& /*of*/) { return std::max(std::ldexp(1.0, -working_bits), DBL_MIN); }

Precise add(const Precise& a, const Precise& b, Toward direction) {
  return computed(mpfr_add, raw(a), raw(b), mode(direction));
}

Precise multiply(const Precise& a, const Precise& b, Toward direction) {
  if (a == 0 || b == 0) return 0;
  return computed(mpfr_mul, raw(a), raw(b), mode(direction));
}

Precise divide(const Precise& a, const Precise& b, Toward direction) {
  if (a == 0 || !is_finite(b)) return 0;
  return computed(mpfr_div, raw(a), raw(b), mode(direction));
}

Precise round_to(const Precise& x, const FloatFormat& format, Toward direction) {
  if (mpfr_regular_p(raw(x)) == 0) return x;
  const long exponent = std::max<long>(mpfr_get_exp(raw(x)) - 1, format.min_exponent);
  const long quantum = exponent - format.precision + 1;
  return computed([&](mpfr_ptr result) {
    mpfr_mul_2si(result, raw(x), -quantum, MPFR_RNDN);
    mpfr_rint(result, result, mode(direction));
    mpfr_mul_2si(result, result, quantum, mode(direction));
  });
}

int grain_of(const Precise& x) {
  return static_cast<int>(
      std::clamp<long>(mpfr_get_exp(raw(x)) - mpfr_min_prec(raw(x)), -10'000, 10'000));
}

template <>
Bracket<Precise> bracket_integer(Wide value) {
  const Precise exact = value < 0
                            ? computed(mpfr_set_si, static_cast<long>(value), MPFR_RNDN)
                            : computed(mpfr_set_ui, static_cast<unsigned long>(value), MPFR_RNDN);
  return {exact, exact};
}

Precise apply(Function function, const Precise& x) { return applied(function, x, Toward::Nearest); }

Bracket<Precise> bracket(Function function, const Precise& x) {
  return with_finite_inside(applied(function, x, Toward::Down), applied(function, x, Toward::Up));
}

Precise power(const Precise& base, const Precise& exponent) {
  return computed(mpfr_pow, raw(base), raw(exponent), MPFR_RNDN);
}

Bracket<Precise> bracket_power(const Precise& base, const Precise& exponent) {
  const Precise size = magnitude(base);
  return with_finite_inside(computed(mpfr_pow, raw(size), raw(exponent), MPFR_RNDD),
                            computed(mpfr_pow, raw(size), raw(exponent), MPFR_RNDU));
}

}  // namespace tgauge::reference
