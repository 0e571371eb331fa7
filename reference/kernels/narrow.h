#pragma once

#include "reference/kernels/kernels.h"

namespace tgauge::reference {

/// A Cast to a narrow dtype. It is there to lose digits, so no contract lets a compiler keep them.
template <class Real>
Enclosed<Real> narrowing_cast(const Task<Real>& task);

template <class Real>
Enclosed<Real> bit_cast(const Task<Real>& task);

}  // namespace tgauge::reference
