#include "reference/kernels/kernels.h"
#include "reference/kernels/mapping.h"

namespace tgauge::reference {
namespace {

template <class Real>
Enclosed<Real> integer_arithmetic(Primitive op, const Enclosed<Real>& a, const Enclosed<Real>& b,
                                  const Setting& setting) {
  const IntArithmetic in_dtype(a.type.dtype, setting.traps_overflow);
  auto operation = &IntArithmetic::add;
  if (op == Primitive::Sub) operation = &IntArithmetic::subtract;
  if (op == Primitive::Mul) operation = &IntArithmetic::multiply;
  if (op == Primitive::Div) operation = &IntArithmetic::divide;
  return paired(a.type.dtype, a, b,
                [&](int64_t i, int64_t j) { return (in_dtype.*operation)(a.ints[i], b.ints[j]); });
}

/// One operation on its own, whatever made its operands.
template <class Real>
Float<Real> rounded_once(Primitive op, const Float<Real>& a, const Float<Real>& b,
                         const Rounding& round, bool may_use_reciprocal) {
  if (op == Primitive::Add) return round(a + b);
  if (op == Primitive::Sub) return round(a + -b);
  if (op == Primitive::Mul) return round(a * b);
  Float<Real> quotient = round(a / b);
  if (may_use_reciprocal) quotient.include(round(a * round(reciprocal(b))));
  return quotient;
}

/// Add, Sub or Mul as the latest step of a region.
template <class Real>
Enclosed<Real> extend_region(Primitive op, const Enclosed<Real>& a, const Enclosed<Real>& b,
                             const Setting& setting) {
  const bool is_product = op == Primitive::Mul;
  Region<Real> region{
      {}, is_product ? a.region.counts * b.region.counts : a.region.counts + b.region.counts};
  region.parts.reserve(element_count(broadcast(a.type.shape, b.type.shape)));
  const Settler settle(Rounding(setting.contract, a.type.dtype), region.counts,
                       setting.guards_range(), 1);

  Enclosed<Real> result = paired(a.type.dtype, a, b, [&](int64_t i, int64_t j) {
    const Float<Real>& x = a.floats[i];
    const Float<Real> y = op == Primitive::Sub ? -b.floats[j] : b.floats[j];
    const Part<Real> other = op == Primitive::Sub ? -b.part(j) : b.part(j);
    Part<Real>& part =
        region.parts.emplace_back(is_product ? a.part(i) * other : a.part(i) + other);
    const Specials specials =
        reordered(is_product ? specials_of_product(x, y) : specials_of_sum(x, y),
                  x.specials | y.specials, region.counts, is_product);
    Real exact = is_product ? x.exact * y.exact : x.exact + y.exact;
    if (x.finite.empty() || y.finite.empty()) {
      return Float<Real>{std::move(exact), Interval<Real>::none(), specials};
    }
    return settle(part, std::move(exact), specials);
  });
  result.region = std::move(region);
  return result;
}

/// A division joins a region as a product with the divisor's reciprocal, which is a new leaf that
/// has been rounded once, and may have underflowed.
template <class Real>
Enclosed<Real> reciprocals(const Enclosed<Real>& x, const Contract& contract) {
  const Rounding round(contract, x.type.dtype);
  Region<Real> region{{}, {.within_term = 1, .degree = 2}};
  Enclosed<Real> result = generated<Real>(x.type, [&](int64_t i) {
    const Float<Real> inverse = reciprocal(x.floats[i]);
    region.parts.push_back(Part<Real>::leaf(inverse.finite));
    return round(inverse);
  });
  result.region = std::move(region);
  return result;
}

}  // namespace

template <class Real>
Enclosed<Real> arithmetic(Primitive op, const Enclosed<Real>& a, const Enclosed<Real>& b,
                          const Setting& setting) {
  if (!a.holds_floats()) return integer_arithmetic(op, a, b, setting);
  if (setting.reassociates() && op != Primitive::Div) return extend_region(op, a, b, setting);

  const Rounding round(setting.contract, a.type.dtype);
  const bool may_use_reciprocal = setting.contract.may_use_reciprocal();
  const auto on_its_own = [&] {
    return paired(a.type.dtype, a, b, [&](int64_t i, int64_t j) {
      return rounded_once(op, a.floats[i], b.floats[j], round, may_use_reciprocal);
    });
  };
  if (!setting.reassociates()) return on_its_own();

  Enclosed<Real> result =
      extend_region(Primitive::Mul, a, reciprocals(b, setting.contract), setting);
  if (a.region.parts.empty()) {
    result.floats = on_its_own().floats;
  } else {
    // The exact value is the quotient's, which the rounded reciprocal would miss by a digit.
    const Broadcast left(a.type.shape, result.type.shape);
    const Broadcast right(b.type.shape, result.type.shape);
    for (int64_t i = 0; i < result.size(); ++i) {
      result.floats[i].exact = a.floats[left[i]].exact / b.floats[right[i]].exact;
    }
  }
  return result;
}

template Enclosed<double> arithmetic(Primitive, const Enclosed<double>&, const Enclosed<double>&,
                                     const Setting&);
template Enclosed<Precise> arithmetic(Primitive, const Enclosed<Precise>&, const Enclosed<Precise>&,
                                      const Setting&);

}  // namespace tgauge::reference
