#pragma once

#include "reference/kernels/indexing.h"
#include "reference/kernels/kernels.h"

namespace tgauge::reference {

enum class Fold : uint8_t { Sum, Product, Max, Min };

/// Combines the terms of each group, in whatever orders the contract allows.
template <class Real>
Enclosed<Real> fold(Fold kind, const Enclosed<Real>& x, const Grouping& groups,
                    const TensorType& result, const Setting& setting);

/// Sums the products of each group.
template <class Real>
Enclosed<Real> dot(const Enclosed<Real>& left, const Enclosed<Real>& right, const Grouping& groups,
                   const TensorType& result, const Setting& setting);

/// A sum, product or dot (with a `right`) of floats in any order.
template <class Real>
Enclosed<Real> fold_in_any_order(Fold kind, const Enclosed<Real>& left, const Enclosed<Real>* right,
                                 const Grouping& groups, const TensorType& result,
                                 const Setting& setting);

/// What a tensor core may make of an operand. The unrounded value stays inside.
template <class Real>
Enclosed<Real> with_fewer_bits(const Enclosed<Real>& x, const Contract& contract);

/// A convolution's sums, with a number added to each channel.
template <class Real>
Enclosed<Real> with_bias(const Enclosed<Real>& sums, Enclosed<Real> bias, const Setting& setting);

/// The position within each group of its largest or smallest term.
template <class Real>
Enclosed<Real> position_of_extreme(Fold kind, bool prefers_last, const Enclosed<Real>& x,
                                   const Grouping& groups, const TensorType& result);

}  // namespace tgauge::reference
