#include <algorithm>

#include "reference/dense/threads.h"
#include "reference/kernels/totals.h"

namespace tgauge::reference {
namespace {

/// An element as the inner loops want it, in one cache line.
template <class Real>
struct Multiplicand {
  Real exact;
  Part<Real> part;
};

template <class Real>
class AnyOrderFold {
 public:
  AnyOrderFold(Fold kind, const Enclosed<Real>& left, const Enclosed<Real>* right,
               const Setting& setting)
      : kind_(kind),
        left_(left),
        right_(right),
        setting_(setting),
        has_specials_(left.has_specials() || (right != nullptr && right->has_specials())),
        term_counts_(right != nullptr ? term_counts(left, setting) * term_counts(*right, setting)
                                      : term_counts(left, setting)),
        left_factors_(factors_of(left)),
        right_factors_(right != nullptr ? factors_of(*right) : std::vector<Multiplicand<Real>>()) {}

  Enclosed<Real> run(const Grouping& groups, const TensorType& type) const {
    Enclosed<Real> result = room_for_totals<Real>(type, setting_);
    TotalSettler<Real> settler(kind_, term_counts_, setting_, result);
    Total<Real> total(kind_);
    double most_terms = 0;
    groups([&](const Group& group) {
      allow_interruption();
      if (!group.continues) total = Total<Real>(kind_);
      accumulate(group, total);
      if (has_specials_) accumulate_specials(group, total);
      const bool is_alone = total.terms == 1 && group.left.size() == 1 && right_ == nullptr;
      settler.store(group.output, total, is_alone ? &left_.floats[group.left.front()] : nullptr);
      most_terms = std::max(most_terms, total.terms);
    });
    if (!result.region.parts.empty()) result.region.counts = settler.region_counts(most_terms);
    return result;
  }

 private:
  std::vector<Multiplicand<Real>> factors_of(const Enclosed<Real>& x) const {
    const bool widened = widens(setting_, x.type.dtype);
    std::vector<Multiplicand<Real>> factors;
    fill_with(factors, x.size(), [&](int64_t i) -> Multiplicand<Real> {
      return {x.floats[i].exact, widened ? Part<Real>::leaf(x.floats[i].finite) : x.part(i)};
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

  Fold kind_;
  const Enclosed<Real>& left_;
  const Enclosed<Real>* right_;
  const Setting& setting_;
  bool has_specials_;
  Counts term_counts_;
  std::vector<Multiplicand<Real>> left_factors_;
  std::vector<Multiplicand<Real>> right_factors_;
};

}  // namespace

template <class Real>
Enclosed<Real> fold_in_any_order(Fold kind, const Enclosed<Real>& left, const Enclosed<Real>* right,
                                 const Grouping& groups, const TensorType& result,
                                 const Setting& setting) {
  return AnyOrderFold<Real>(kind, left, right, setting).run(groups, result);
}

template Enclosed<double> fold_in_any_order(Fold, const Enclosed<double>&, const Enclosed<double>*,
                                            const Grouping&, const TensorType&, const Setting&);
template Enclosed<Precise> fold_in_any_order(Fold, const Enclosed<Precise>&,
                                             const Enclosed<Precise>*, const Grouping&,
                                             const TensorType&, const Setting&);

}  // namespace tgauge::reference
