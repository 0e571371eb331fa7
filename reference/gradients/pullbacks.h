#pragma once

#include <vector>

#include "reference/gradients/adjoint.h"
#include "reference/kernels/kernels.h"

/// How each kind of node hands the gradients by its results back to its operands.
namespace tgauge::reference {

template <class Real>
struct Pullback {
  const Task<Real>& task;
  const Enclosed<Real>& result;
  /// For each result. It is empty if no gradient has reached that one.
  std::vector<const Adjoints<Real>*> from;
  /// For each operand. It is null if that doesn't vary.
  std::vector<Adjoints<Real>*> to;
  Chain<Real>& chain;

  void give_up() const {
    for (Adjoints<Real>* adjoints : to) {
      if (adjoints == nullptr) continue;
      for (Adjoint<Real>& adjoint : *adjoints) adjoint.is_unknown = true;
    }
  }
};

template <class Real>
using Pullbacks = OpTable<void (*)(const Pullback<Real>&)>;

/// A composite without a row is pulled back through its expansion.
template <class Real>
const Pullbacks<Real>& pullbacks();

}  // namespace tgauge::reference
