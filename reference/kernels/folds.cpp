#include "reference/kernels/folds.h"

#include <algorithm>

#include "ir/case/forms.h"
#include "reference/dense/threads.h"

namespace tgauge::reference {
namespace {

/// Runs `total = step(total, group, term)` over each group.
template <class Element, class Step>
std::vector<Element> in_order(const Grouping& groups, int64_t size, const Element& start,
                              const Step& step) {
  std::vector<Element> results(size, start);
  Element total = start;
  groups([&](const Group& group) {
    allow_interruption();
    if (!group.continues) total = start;
    for (size_t term = 0; term < group.left.size(); ++term) total = step(total, group, term);
    results[group.output] = total;
  });
  return results;
}

std::vector<Int> fold_integers(Fold kind, const std::vector<Int>& x, const Grouping& groups,
                               const TensorType& result, const Setting& setting) {
  const IntArithmetic in_dtype(result.dtype, setting.traps_overflow);
  const std::array<Wide, 4> starts = {0, 1, lowest(result.dtype), highest(result.dtype)};
  return in_order(groups, result.size(), Int::of(starts[static_cast<size_t>(kind)]),
                  [&](const Int& total, const Group& group, size_t term) {
                    const Int& next = x[group.left[term]];
                    if (kind == Fold::Sum) return in_dtype.add(total, next);
                    if (kind == Fold::Product) return in_dtype.multiply(total, next);
                    return kind == Fold::Max ? maximum(total, next) : minimum(total, next);
                  });
}

template <class Real>
std::vector<Float<Real>> float_extremes(Fold kind, const std::vector<Float<Real>>& x,
                                        const Grouping& groups, int64_t size,
                                        const Contract& contract) {
  const auto start = Float<Real>::of(kind == Fold::Max ? -kInfinity : kInfinity);
  std::vector<Float<Real>> results(size, start);
  groups([&](const Group& group) {
    Float<Real>& best = results[group.output];
    Extreme<Real> extreme(kind == Fold::Max, best);
    for (const int64_t term : group.left) extreme.add(x[term]);
    best = extreme.result();
    if (!best.specials.nan || !contract.allows(Form::ForgetfulExtremes)) return;
    // A chain of compare-and-select forgets whatever came before a NaN.
    for (const int64_t term : group.left) best.include(x[term]);
  });
  return results;
}

/// A term is a candidate if it can beat all that go before it in a tie, and match the others.
/// `least` and `most` give the ends of a term, turned so that the larger wins.
template <class Key>
Int candidates(const std::vector<Key>& exact, const std::vector<Key>& least,
               const std::vector<Key>& most, bool prefers_last) {
  const auto best_of = [&](const std::vector<Key>& keys) {
    int64_t best = 0;
    for (int64_t i = 1; i < std::ssize(keys); ++i) {
      if (keys[i] > keys[best] || (prefers_last && keys[i] == keys[best])) best = i;
    }
    return best;
  };
  const int64_t leader = best_of(least);
  Ints possible;
  for (int64_t i = 0; i < std::ssize(most); ++i) {
    const bool wins_tie = prefers_last ? i >= leader : i <= leader;
    if (most[i] > least[leader] || (wins_tie && most[i] == least[leader])) possible.push_back(i);
  }
  const int64_t exact_winner = best_of(exact);
  Int position{std::ranges::binary_search(possible, exact_winner) ? exact_winner : leader,
               possible.front(), possible.back(), ~uint64_t{0}};
  for (const int64_t i : possible) {
    if (i - possible.front() < 64)
      position.holes &= ~(uint64_t{1} << static_cast<unsigned>(i - possible.front()));
  }
  return position;
}

}  // namespace

template <class Real>
Enclosed<Real> fold(Fold kind, const Enclosed<Real>& x, const Grouping& groups,
                    const TensorType& result, const Setting& setting) {
  if (!x.holds_floats())
    return {.type = result, .ints = fold_integers(kind, x.ints, groups, result, setting)};
  if (kind == Fold::Max || kind == Fold::Min)
    return {result, float_extremes(kind, x.floats, groups, result.size(), setting.contract)};
  if (setting.contract.allows(Term::ReductionOrder)) {
    return fold_in_any_order<Real>(kind, x, nullptr, groups, result, setting);
  }
  const Rounding round(setting.contract, result.dtype);
  return {result, in_order(groups, result.size(), Float<Real>::of(kind == Fold::Sum ? 0 : 1),
                           [&](const Float<Real>& total, const Group& group, size_t term) {
                             const Float<Real>& next = x.floats[group.left[term]];
                             return round(kind == Fold::Sum ? total + next : total * next);
                           })};
}

template <class Real>
Enclosed<Real> dot(const Enclosed<Real>& left, const Enclosed<Real>& right, const Grouping& groups,
                   const TensorType& result, const Setting& setting) {
  if (!left.holds_floats()) {
    const IntArithmetic in_dtype(result.dtype, setting.traps_overflow);
    return {.type = result,
            .ints = in_order(groups, result.size(), Int(),
                             [&](const Int& total, const Group& group, size_t term) {
                               return in_dtype.add(
                                   total, in_dtype.multiply(left.ints[group.left[term]],
                                                            right.ints[group.right[term]]));
                             })};
  }
  if (setting.contract.allows(Term::ReductionOrder)) {
    return fold_in_any_order(Fold::Sum, left, &right, groups, result, setting);
  }
  const Rounding round(setting.contract, result.dtype);
  return {result, in_order(groups, result.size(), Float<Real>::of(0),
                           [&](const Float<Real>& total, const Group& group, size_t term) {
                             return round(total + round(left.floats[group.left[term]] *
                                                        right.floats[group.right[term]]));
                           })};
}

template <class Real>
Enclosed<Real> position_of_extreme(Fold kind, bool prefers_last, const Enclosed<Real>& x,
                                   const Grouping& groups, const TensorType& result) {
  Enclosed<Real> positions{.type = result, .ints = std::vector<Int>(result.size())};
  const auto among_integers = [&](const Ints& terms) {
    std::array<std::vector<Wide>, 3> keys;
    for (const int64_t term : terms) {
      const Int& a = x.ints[term];
      keys[0].push_back(kind == Fold::Max ? a.exact : -a.exact);
      keys[1].push_back(kind == Fold::Max ? a.lo : -a.hi);
      keys[2].push_back(kind == Fold::Max ? a.hi : -a.lo);
    }
    return candidates(keys[0], keys[1], keys[2], prefers_last);
  };
  const auto among_floats = [&](const Ints& terms) {
    std::array<std::vector<Real>, 3> keys;
    for (const int64_t term : terms) {
      const Float<Real> a = kind == Fold::Max ? x.floats[term] : -x.floats[term];
      // Compilers differ on where a NaN ranks, and on what it does to the search.
      if (a.specials.nan) return Int{std::ssize(keys[0]), 0, std::ssize(terms) - 1};
      keys[0].push_back(a.exact);
      keys[1].push_back(a.least());
      keys[2].push_back(a.most());
    }
    return candidates(keys[0], keys[1], keys[2], prefers_last);
  };
  groups([&](const Group& group) {
    positions.ints[group.output] =
        x.holds_floats() ? among_floats(group.left) : among_integers(group.left);
  });
  return positions;
}

template Enclosed<double> fold(Fold, const Enclosed<double>&, const Grouping&, const TensorType&,
                               const Setting&);
template Enclosed<Precise> fold(Fold, const Enclosed<Precise>&, const Grouping&, const TensorType&,
                                const Setting&);
template Enclosed<double> dot(const Enclosed<double>&, const Enclosed<double>&, const Grouping&,
                              const TensorType&, const Setting&);
template Enclosed<Precise> dot(const Enclosed<Precise>&, const Enclosed<Precise>&, const Grouping&,
                               const TensorType&, const Setting&);
template Enclosed<double> position_of_extreme(Fold, bool, const Enclosed<double>&, const Grouping&,
                                              const TensorType&);
template Enclosed<Precise> position_of_extreme(Fold, bool, const Enclosed<Precise>&,
                                               const Grouping&, const TensorType&);

}  // namespace tgauge::reference
