#include <algorithm>
#include <optional>

#include "reference/kernels/folds.h"

namespace tgauge::reference {
namespace {

/// An element as the inner loops want it, in one cache line.
template <class Real>
struct Factor {
  Real exact;
  Part<Real> part;
};

/// The running sum or product of one group.
template <class Real>
struct Total {
  explicit Total(Fold kind)
      : exact(kind == Fold::Sum ? 0 : 1),
        part(Part<Real>::leaf(Interval<Real>::point(exact))),
        unrounded(Float<Real>::of(kind == Fold::Sum ? 0 : 1)) {
    if (kind == Fold::Sum) part.reach = 0;
  }

  Real exact;
  /// In a sum, the core's ends are rounded to nearest, which `finished_part` makes up for.
  Part<Real> part;
  /// Only kept up where the operands may be NaN or infinite.
  Float<Real> unrounded;
  Specials brought;
  double terms = 0;
};

template <class Real>
class AnyOrderFold {
 public:
  AnyOrderFold(Fold kind, const Enclosed<Real>& left, const Enclosed<Real>* right,
               const TensorType& result, const Setting& setting)
      : kind_(kind),
        left_(left),
        right_(right),
        setting_(setting),
        widened_(setting.contract.accumulator(result.dtype) != result.dtype),
        has_specials_(left.has_specials() || (right != nullptr && right->has_specials())),
        term_counts_(right != nullptr ? counts_of(left) * counts_of(*right) : counts_of(left)),
        left_factors_(factors_of(left)),
        right_factors_(right != nullptr ? factors_of(*right) : std::vector<Factor<Real>>()),
        result_{result, std::vector<Float<Real>>(result.size())} {
    if (setting.reassociates()) result_.region.parts.resize(result.size());
  }

  Enclosed<Real> run(const Grouping& groups) && {
    Total<Real> total(kind_);
    groups([&](const Group& group) {
      if (!group.continues) total = Total<Real>(kind_);
      accumulate(group, total);
      if (has_specials_) accumulate_specials(group, total);
      store(group, total);
    });
    return std::move(result_);
  }

 private:
  // A wider accumulator starts a new region: the operands' roundings are in another unit.
  Counts counts_of(const Enclosed<Real>& x) const { return widened_ ? Counts() : x.region.counts; }

  std::vector<Factor<Real>> factors_of(const Enclosed<Real>& x) const {
    std::vector<Factor<Real>> factors;
    fill_with(factors, x.size(), [&](int64_t i) -> Factor<Real> {
      return {x.floats[i].exact, widened_ ? Part<Real>::leaf(x.floats[i].finite) : x.part(i)};
    });
    return factors;
  }

  void accumulate(const Group& group, Total<Real>& total) const {
    total.terms += static_cast<double>(group.left.size());
    Real exact = total.exact;
    Part<Real> sum = total.part;
    const auto add_term = [&](const Real& value, const Real& lo, const Real& hi, double mass,
                              double reach, int grain) {
      exact = exact + value;
      sum = {{sum.core.lo + lo, sum.core.hi + hi},
             sum.mass + mass,
             sum.reach + reach,
             std::min(sum.grain, grain)};
    };
    for (size_t term = 0; term < group.left.size(); ++term) {
      const auto& [value, a] = left_factors_[group.left[term]];
      if (kind_ == Fold::Product) {
        exact = exact * value;
        sum = sum * a;
      } else if (right_ == nullptr) {
        add_term(value, a.core.lo, a.core.hi, a.mass, a.reach, a.grain);
      } else {
        const auto& [other, b] = right_factors_[group.right[term]];
        const Real p = a.core.lo * b.core.lo;
        const Real q = a.core.lo * b.core.hi;
        const Real r = a.core.hi * b.core.lo;
        const Real s = a.core.hi * b.core.hi;
        add_term(value * other, std::min(std::min(p, q), std::min(r, s)),
                 std::max(std::max(p, q), std::max(r, s)), a.mass * b.mass, a.reach * b.reach,
                 a.grain + b.grain);
      }
    }
    sum.grain = Part<Real>::bounded_grain(sum.grain);
    total.exact = std::move(exact);
    total.part = std::move(sum);
  }

  void accumulate_specials(const Group& group, Total<Real>& total) const {
    for (size_t term = 0; term < group.left.size(); ++term) {
      Float<Real> next = left_.floats[group.left[term]];
      if (right_ != nullptr) {
        const Float<Real>& other = right_->floats[group.right[term]];
        const Specials brought = next.specials | other.specials;
        next = next * other;
        next.specials = reordered(next.specials, brought, term_counts_, true);
      }
      total.brought = total.brought | next.specials;
      total.unrounded = kind_ == Fold::Sum ? total.unrounded + next : total.unrounded * next;
    }
  }

  Part<Real> finished_part(const Total<Real>& total) const {
    Part<Real> part = total.part;
    // The sum of no terms is a zero, which as a factor hides no overflow of the others.
    part.reach = std::max(part.reach, 1.0);
    if (!(part.mass <= DBL_MAX / 2)) return Part<Real>::unbounded();
    const bool was_rounded = !part.fits(DBL_MANT_DIG) || part.grain < DBL_MIN_EXP - DBL_MANT_DIG;
    if (kind_ == Fold::Sum && was_rounded) {
      part.core = part.core.widened((total.terms + 2) *
                                    ((roundoff(total.exact) * part.mass) + DBL_TRUE_MIN));
    }
    return part;
  }

  /// The specials of a total, in any order.
  Specials specials_of(const Total<Real>& total, const Counts& counts) const {
    if (!has_specials_) return {};
    return reordered(total.unrounded.specials, total.brought, counts, kind_ == Fold::Product);
  }

  void store(const Group& group, const Total<Real>& total) {
    const DType dtype = result_.type.dtype;
    const double terms = std::max(total.terms, 1.0);
    const Counts counts =
        kind_ == Fold::Sum ? term_counts_.sum_of(terms) : term_counts_.product_of(terms);
    if (!settle_ || terms != settled_terms_) {
      // The order of a product decides whether it overflows, with or without reassociation.
      settle_.emplace(Rounding(setting_.contract, setting_.contract.accumulator(dtype)), counts,
                      setting_.guards_range() || kind_ == Fold::Product, terms);
      settled_terms_ = terms;
    }

    Part<Real> part = finished_part(total);
    Float<Real>& element = result_.floats[group.output];
    if (total.terms == 1 && group.left.size() == 1 && right_ == nullptr) {
      element = left_.floats[group.left.front()];
    } else if (total.unrounded.finite.empty()) {
      element = settle_->not_finite(part, total.exact, specials_of(total, counts));
    } else {
      element = (*settle_)(part, total.exact, specials_of(total, counts));
    }
    if (widened_) element = Rounding(setting_.contract, dtype)(element);
    if (!setting_.reassociates()) return;

    if (widened_) {
      const Part<Real> rounded = Part<Real>::leaf(element.finite);
      part = {rounded.core, std::max(part.mass, rounded.mass), std::max(part.reach, rounded.reach),
              std::min(part.grain, rounded.grain)};
    }
    result_.region.parts[group.output] = std::move(part);
    result_.region.counts =
        result_.region.counts.or_else(widened_ ? Counts{1, 1, counts.degree} : counts);
  }

  Fold kind_;
  const Enclosed<Real>& left_;
  const Enclosed<Real>* right_;
  const Setting& setting_;
  bool widened_;
  bool has_specials_;
  Counts term_counts_;
  std::vector<Factor<Real>> left_factors_;
  std::vector<Factor<Real>> right_factors_;
  Enclosed<Real> result_;
  std::optional<Settler> settle_;
  double settled_terms_ = 0;
};

}  // namespace

template <class Real>
Enclosed<Real> fold_in_any_order(Fold kind, const Enclosed<Real>& left, const Enclosed<Real>* right,
                                 const Grouping& groups, const TensorType& result,
                                 const Setting& setting) {
  return AnyOrderFold<Real>(kind, left, right, result, setting).run(groups);
}

template Enclosed<double> fold_in_any_order(Fold, const Enclosed<double>&, const Enclosed<double>*,
                                            const Grouping&, const TensorType&, const Setting&);
template Enclosed<Precise> fold_in_any_order(Fold, const Enclosed<Precise>&,
                                             const Enclosed<Precise>*, const Grouping&,
                                             const TensorType&, const Setting&);

}  // namespace tgauge::reference
