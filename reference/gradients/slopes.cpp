#include "reference/gradients/slopes.h"

#include "ir/base/error.h"
#include "reference/numbers/precise.h"

namespace tgauge::reference {
namespace {

/// A formula's factors may be applied to the gradient one by one, and its divisions and roots may
/// be reciprocals.
constexpr double kFormulaRoundings = 6;

template <class Real>
double growth_by(const Float<Real>& factor) {
  return std::max(1.0, factor.finite.size());
}

template <class Real>
Float<Real> either(Float<Real> a, const Float<Real>& b) {
  a.include(b);
  return a;
}

/// 1 - x * x, also as (1 - x) * (1 + x).
template <class Real>
Float<Real> one_less_square(const Float<Real>& x, const Rounded<Real>& in) {
  const auto one = Float<Real>::of(1);
  return either(in.add(one, -in.multiply(x, x)), in.multiply(in.add(one, -x), in.add(one, x)));
}

template <class Real>
Float<Real> derivative(Op op, const Float<Real>& x, const Float<Real>& y, const Rounded<Real>& in) {
  using enum Op;
  const auto one = Float<Real>::of(1);
  switch (op) {
    case Sqrt: return in.divide(Float<Real>::of(0.5), y);
    case Exp: return y;
    case Log: return in.divide(one, x);
    case Sin: return in.function(Function::Cos, x);
    case Cos: return -in.function(Function::Sin, x);
    case Atan: return in.divide(one, in.add(one, in.multiply(x, x)));
    case Asin: return in.divide(one, in.function(Function::Sqrt, one_less_square(x, in)));
    case Acos: return -derivative(Asin, x, y, in);
    case Tanh: return one_less_square(y, in);
    case Erf: {
      const Float<Real> root_of_quarter_pi =
          function_of(Function::Sqrt, function_of(Function::Atan, one));
      return in.function(Function::Exp, -in.multiply(x, x)) / root_of_quarter_pi;
    }
    default:
      broken(fmt::format("{} has no derivative; add one to reference/gradients/slopes.cpp",
                         def_of(op).name));
  }
}

template <class Real>
Slope<Real> of_quotient(size_t operand, const Float<Real>& a, const Float<Real>& b,
                        const Float<Real>& y, const Rounded<Real>& in) {
  const Float<Real> inverse = in(reciprocal(b));
  if (operand == 0) return {inverse, 2};
  const Float<Real> slope = either(either(in.divide(y, b), in.divide(a, in.multiply(b, b))),
                                   in.multiply(a, in.multiply(inverse, inverse)));
  return {-slope, kFormulaRoundings, 0, growth_by(a) * growth_by(inverse) * growth_by(inverse)};
}

template <class Real>
Slope<Real> of_power(size_t operand, const Float<Real>& base, const Float<Real>& exponent,
                     const Float<Real>& y, const Rounded<Real>& in) {
  const Float<Real> first = operand == 0 ? exponent : y;
  const Float<Real> second = operand == 0 ? in.power(base, in.add(exponent, Float<Real>::of(-1)))
                                          : in.function(Function::Log, base);
  return {in.multiply(first, second), kFormulaRoundings, 0, growth_by(first) * growth_by(second)};
}

template <class Real>
Slope<Real> of_remainder(size_t operand, const Float<Real>& a, const Float<Real>& b,
                         const Float<Real>& y, const Rounded<Real>& in) {
  if (may_be_whole(in.divide(a, b))) return Slope<Real>::unknown();
  if (operand == 0) return Slope<Real>::unit();
  return {in.divide(in.add(y, -a), b), kFormulaRoundings};
}

template <class Real>
Slope<Real> of_magnitude(const Float<Real>& x) {
  if (!x.may_be_zero()) return Slope<Real>::unit(x.may_be_negative() ? -1 : 1);
  return {{x.exact < 0 ? -1.0 : 1.0, {-1, 1}, {}}, 1};
}

}  // namespace

template <class Real>
Slope<Real> slope_of(Op op, size_t operand, std::span<const Float<Real>> x, const Float<Real>& y,
                     const Rounded<Real>& in) {
  using enum Op;
  if (op == Min || op == Max) return slopes_of_extreme(op == Max, x)[operand];
  // A mask of -inf passes through these, on its way into a softmax.
  const bool takes_infinity =
      op == Add || op == Sub || op == Neg || op == Cast || op == Mul || op == Exp;
  const auto is_spoilt = [&](const Float<Real>& a) {
    return takes_infinity ? a.specials.nan : a.specials.any();
  };
  if (is_spoilt(y) || std::ranges::any_of(x, is_spoilt)) return Slope<Real>::unknown();
  switch (op) {
    case Add: return Slope<Real>::unit();
    case Sub: return Slope<Real>::unit(operand == 0 ? 1 : -1);
    case Neg: return Slope<Real>::unit(-1);
    case Cast: return {Float<Real>::of(1), 1};
    case Mul: return {x[1 - operand], 1};
    case Div: return of_quotient(operand, x[0], x[1], y, in);
    case Mod: return of_remainder(operand, x[0], x[1], y, in);
    case Pow: return of_power(operand, x[0], x[1], y, in);
    case Abs: return of_magnitude(x[0]);

    case Floor:
    case Round:
      return may_be_whole(x[0], op == Round ? 0.5 : 0) ? Slope<Real>::unknown()
                                                       : Slope<Real>{Float<Real>::of(0), 1};
    default: return {derivative(op, x[0], y, in), kFormulaRoundings};
  }
}

template <class Real>
std::vector<Slope<Real>> slopes_of_extreme(bool is_largest, std::span<const Float<Real>> x) {
  const auto turned = [&](size_t i) { return is_largest ? x[i] : -x[i]; };
  size_t winner = 0;
  Real floor = -kInfinity;
  bool is_spoilt = false;
  for (size_t i = 0; i < x.size(); ++i) {
    const Float<Real> own = turned(i);
    if (own.exact > turned(winner).exact) winner = i;
    floor = std::max(floor, own.least());
    is_spoilt = is_spoilt || own.specials.nan || own.specials.plus;
  }
  if (is_spoilt || !is_finite(floor)) return std::vector(x.size(), Slope<Real>::unknown());
  const auto may_win = [&](size_t i) { return turned(i).finite.hi >= floor; };
  int64_t candidates = 0;
  for (size_t i = 0; i < x.size(); ++i) candidates += may_win(i) ? 1 : 0;
  std::vector<Slope<Real>> slopes;
  slopes.reserve(x.size());
  for (size_t i = 0; i < x.size(); ++i)
    slopes.push_back(Slope<Real>::share(i == winner, may_win(i), !may_win(i) || candidates > 1));
  return slopes;
}

template <class Real>
std::vector<Slope<Real>> slopes_of_product(std::span<const Float<Real>> x) {
  if (std::ranges::any_of(x, [](const Float<Real>& a) { return a.specials.any(); }))
    return std::vector(x.size(), Slope<Real>::unknown());
  std::vector after(x.size() + 1, Float<Real>::of(1));
  double growth = 1;
  for (size_t i = x.size(); i-- > 0;) {
    after[i] = x[i] * after[i + 1];
    growth *= growth_by(x[i]);
  }
  std::vector<Slope<Real>> slopes;
  slopes.reserve(x.size());
  auto before = Float<Real>::of(1);
  for (size_t i = 0; i < x.size(); ++i) {
    // It may also be the whole product, divided by this factor unless that is zero.
    const bool is_zero = x[i].is_single() && x[i].may_be_zero();
    slopes.push_back({before * after[i + 1], static_cast<double>(x.size()) + kFormulaRoundings, 0,
                      growth * (is_zero ? 1 : growth_by(reciprocal(x[i])))});
    if (!is_zero && x[i].may_be_zero()) slopes.back() = Slope<Real>::unknown();
    before = before * x[i];
  }
  return slopes;
}

template Slope<double> slope_of(Op, size_t, std::span<const Float<double>>, const Float<double>&,
                                const Rounded<double>&);
template Slope<Precise> slope_of(Op, size_t, std::span<const Float<Precise>>, const Float<Precise>&,
                                 const Rounded<Precise>&);
template std::vector<Slope<double>> slopes_of_extreme(bool, std::span<const Float<double>>);
template std::vector<Slope<Precise>> slopes_of_extreme(bool, std::span<const Float<Precise>>);
template std::vector<Slope<double>> slopes_of_product(std::span<const Float<double>>);
template std::vector<Slope<Precise>> slopes_of_product(std::span<const Float<Precise>>);

}  // namespace tgauge::reference
