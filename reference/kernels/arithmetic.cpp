#include <algorithm>

#include "ir/case/forms.h"
#include "reference/kernels/kernels.h"
#include "reference/kernels/mapping.h"

namespace tgauge::reference {
namespace {

template <class Real>
Enclosed<Real> integer_arithmetic(Op op, const Enclosed<Real>& a, const Enclosed<Real>& b,
                                  const Setting& setting) {
  const IntArithmetic in_dtype(a.type.dtype, setting.traps_overflow);
  auto operation = &IntArithmetic::add;
  if (op == Op::Sub) operation = &IntArithmetic::subtract;
  if (op == Op::Mul) operation = &IntArithmetic::multiply;
  if (op == Op::Div) operation = &IntArithmetic::divide;
  return paired(a.type.dtype, a, b,
                [&](int64_t i, int64_t j) { return (in_dtype.*operation)(a.ints[i], b.ints[j]); });
}

/// Add, Sub or Mul on its own, whatever made its operands.
template <class Real>
Enclosed<Real> rounded_once(Op op, const Enclosed<Real>& a, const Enclosed<Real>& b,
                            const Rounding& round) {
  return paired(a.type.dtype, a, b, [&](int64_t i, int64_t j) {
    if (op == Op::Mul) return round(a.floats[i] * b.floats[j]);
    return round(a.floats[i] + (op == Op::Sub ? -b.floats[j] : b.floats[j]));
  });
}

/// Add, Sub or Mul as the latest step of a region.
template <Op kOp, class Real>
Enclosed<Real> extend_region(const Enclosed<Real>& a, const Enclosed<Real>& b,
                             const Setting& setting) {
  constexpr bool kIsProduct = kOp == Op::Mul;
  const auto combined = [](const auto& x, const auto& y) {
    if constexpr (kIsProduct) {
      return x * y;
    } else {
      return x + (kOp == Op::Sub ? -y : y);
    }
  };
  Region<Real> region{
      {}, kIsProduct ? a.region.counts * b.region.counts : a.region.counts + b.region.counts};
  const TensorType type{a.type.dtype, broadcast(a.type.shape, b.type.shape)};
  make_room(region.parts, type.size());
  Settler settle(Rounding(setting.contract, a.type.dtype), region.counts, setting.guards_range(),
                 1);
  if (!kIsProduct && std::min(a.region.counts.degree, b.region.counts.degree) == 1 &&
      !setting.contract.allows(Form::UnboundedMasks))
    settle.expect_no_new_product();

  const Broadcast left(a.type.shape, type.shape);
  const Broadcast right(b.type.shape, type.shape);
  Enclosed<Real> result = generated<Real>(type, [&](int64_t position) {
    const int64_t i = left[position];
    const int64_t j = right[position];
    const Float<Real>& x = a.floats[i];
    const Float<Real>& y = b.floats[j];
    Part<Real> part = combined(a.part(i), b.part(j));
    Specials specials;
    bool is_finite = true;
    if (x.specials.any() || y.specials.any()) {
      specials =
          reordered(combined(x, y).specials, x.specials | y.specials, region.counts, kIsProduct);
      is_finite = !x.finite.empty() && !y.finite.empty();
    }
    Real exact = combined(x.exact, y.exact);
    Float<Real> element = is_finite ? settle(part, std::move(exact), specials)
                                    : settle.not_finite(part, std::move(exact), specials);
    region.parts[position] = std::move(part);
    return element;
  });
  result.region = std::move(region);
  return result;
}

/// Whether this is how models make an attention mask: zeros and ones, perhaps as 1 - m, times the
/// lowest float. Reordering through that product would wipe out the scores that it is added to.
template <class Real>
bool makes_mask(const Enclosed<Real>& bits, const Enclosed<Real>& factor) {
  const auto equals = [](const Float<Real>& x, double value) {
    return x.is_single() && x.finite.contains(value);
  };
  const double lowest = -float_format(factor.type.dtype).max_finite;
  if (!std::ranges::all_of(factor.floats, [&](auto& x) { return equals(x, lowest); })) return false;
  for (int64_t i = 0; i < bits.size(); ++i) {
    if (bits.part(i).mass > 2 || !(equals(bits.floats[i], 0) || equals(bits.floats[i], 1)))
      return false;
  }
  return true;
}

/// A division joins a region as a product with the divisor's reciprocal, which is a new leaf that
/// has been rounded once, and may have underflowed.
template <class Real>
Enclosed<Real> reciprocals(const Enclosed<Real>& x, const Rounding& round) {
  Region<Real> region{{}, {.within_term = 1, .degree = 2}};
  make_room(region.parts, x.size());
  Enclosed<Real> result = generated<Real>(x.type, [&](int64_t i) {
    const Float<Real> inverse = reciprocal(x.floats[i]);
    region.parts[i] = Part<Real>::leaf(inverse.finite);
    return round(inverse);
  });
  result.region = std::move(region);
  return result;
}

template <class Real>
Enclosed<Real> quotients(const Enclosed<Real>& a, const Enclosed<Real>& b, const Setting& setting) {
  const Rounding round(setting.contract, a.type.dtype);
  const bool may_use_reciprocal = setting.contract.may_use_reciprocal();
  const Enclosed<Real> inverses =
      may_use_reciprocal || setting.reassociates() ? reciprocals(b, round) : Enclosed<Real>();
  const auto on_its_own = [&](int64_t i, int64_t j) {
    if (!may_use_reciprocal) return round(a.floats[i] / b.floats[j]);
    Float<Real> quotient = round(a.floats[i] * inverses.floats[j]);
    // A reciprocal that was rounded outward holds the true one.
    if (!round.has_excess_precision()) quotient.include(round(a.floats[i] / b.floats[j]));
    return quotient;
  };

  Enclosed<Real> result = setting.reassociates() ? extend_region<Op::Mul>(a, inverses, setting)
                                                 : paired(a.type.dtype, a, b, on_its_own);
  const bool starts_region = setting.reassociates() && a.region.parts.empty();
  const Broadcast left(a.type.shape, result.type.shape);
  const Broadcast right(b.type.shape, result.type.shape);
  refill(result.floats, [&](int64_t i) {
    Float<Real> quotient = starts_region ? on_its_own(left[i], right[i]) : result.floats[i];
    // A product with the reciprocal would miss the exact value by a digit.
    quotient.exact = a.floats[left[i]].exact / b.floats[right[i]].exact;
    return quotient;
  });
  return result;
}

}  // namespace

template <class Real>
Enclosed<Real> arithmetic(Op op, const Enclosed<Real>& a, const Enclosed<Real>& b,
                          const Setting& setting) {
  if (!a.holds_floats()) return integer_arithmetic(op, a, b, setting);
  if (op == Op::Div) return quotients(a, b, setting);
  const auto is_mask = [&] {
    return op == Op::Mul && !setting.contract.allows(Form::UnboundedMasks) &&
           (makes_mask(a, b) || makes_mask(b, a));
  };
  if (!setting.reassociates() || is_mask())
    return rounded_once(op, a, b, {setting.contract, a.type.dtype});
  if (op == Op::Add) return extend_region<Op::Add>(a, b, setting);
  if (op == Op::Sub) return extend_region<Op::Sub>(a, b, setting);
  return extend_region<Op::Mul>(a, b, setting);
}

template Enclosed<double> arithmetic(Op, const Enclosed<double>&, const Enclosed<double>&,
                                     const Setting&);
template Enclosed<Precise> arithmetic(Op, const Enclosed<Precise>&, const Enclosed<Precise>&,
                                      const Setting&);

}  // namespace tgauge::reference
