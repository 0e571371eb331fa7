#pragma once

#include <vector>

#include "ir/case/contract.h"
#include "ir/ops/op.h"
#include "reference/elements/enclosed.h"

/// The meaning of each primitive.
namespace tgauge::reference {

struct Setting {
  const Contract& contract;
  /// Inside a composite whose integer overflow is undefined.
  bool traps_overflow = false;

  bool reassociates() const { return contract.allows(Term::Reassociation); }
  bool guards_range() const { return reassociates() && contract.allows(Term::RangeGuard); }
};

/// One node to evaluate.
template <class Real>
struct Task {
  const Call& call;
  /// An omitted operand is null.
  std::vector<const Enclosed<Real>*> operands;
  const TensorType& result;
  Setting setting;

  const Enclosed<Real>& operator[](size_t operand) const { return *operands[operand]; }
  const Operation& op() const { return call.op; }
  Primitive primitive() const { return *call.op.def().primitive; }
  const Contract& contract() const { return setting.contract; }
};

/// Add, Sub, Mul and Div, which broadcast.
template <class Real>
Enclosed<Real> arithmetic(Primitive op, const Enclosed<Real>& a, const Enclosed<Real>& b,
                          const Setting& setting);

/// A function of one operand, with the error that the contract states.
template <class Real>
Enclosed<Real> approximate(Function function, const Enclosed<Real>& x, const Contract& contract);

template <class Real>
Enclosed<Real> cast(const Enclosed<Real>& x, DType to, const Contract& contract);

template <class Real>
Enclosed<Real> elementwise(const Task<Real>& task);

/// The views, Concat, Pad and Where.
template <class Real>
Enclosed<Real> movement(const Task<Real>& task);

template <class Real>
Enclosed<Real> gather(const Task<Real>& task);

template <class Real>
Enclosed<Real> scatter(const Task<Real>& task);

/// The reductions, CumSum, MatMul and the windows.
template <class Real>
Enclosed<Real> reduction(const Task<Real>& task);

}  // namespace tgauge::reference
