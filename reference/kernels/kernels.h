#pragma once

#include <memory>
#include <variant>
#include <vector>

#include "ir/case/contract.h"
#include "ir/ops/op_table.h"
#include "reference/elements/enclosed.h"

/// The meaning of each op that isn't left to its expansion.
namespace tgauge::reference {

template <class Real>
class Interpreter;

struct Setting {
  const Contract& contract;
  /// Inside a composite whose integer overflow is undefined.
  bool traps_overflow = false;
  /// Above this many multiply-adds a product goes through the BLAS. An input or a constant with a
  /// 64th as many elements stays in its own dtype until arithmetic needs it.
  double large_work = 0x1p20;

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
  Op primitive() const { return *call.op.def().primitive; }
  const Contract& contract() const { return setting.contract; }
};

/// Add, Sub, Mul and Div, which broadcast.
template <class Real>
Enclosed<Real> arithmetic(Op op, const Enclosed<Real>& a, const Enclosed<Real>& b,
                          const Setting& setting);

/// A function of one operand, with the error that the contract states.
template <class Real>
Enclosed<Real> approximate(Function function, const Enclosed<Real>& x, const Contract& contract);

template <class Real>
Enclosed<Real> cast(const Enclosed<Real>& x, DType to, const Contract& contract);

template <class Real>
Enclosed<Real> gather(const Task<Real>& task);

template <class Real>
using SharedResults = std::vector<std::shared_ptr<const Enclosed<Real>>>;

template <class Real>
std::shared_ptr<const Enclosed<Real>> share(Enclosed<Real> tensor) {
  return std::make_shared<const Enclosed<Real>>(std::move(tensor));
}

/// Computes one result from the operands. Every primitive has one of these.
template <class Real>
using TaskKernel = Enclosed<Real> (*)(const Task<Real>&);
/// For a node that has several results, or needs more of the graph than its operands.
template <class Real>
using NodeKernel = SharedResults<Real> (*)(Interpreter<Real>&, const Node&);
template <class Real>
using Kernels = OpTable<std::variant<TaskKernel<Real>, NodeKernel<Real>>>;

template <class Real>
const Kernels<Real>& kernels();

// The rows of that table, a file for each family.
template <class Real>
Kernels<Real>::Part elementwise_kernels();
template <class Real>
Kernels<Real>::Part movement_kernels();
template <class Real>
Kernels<Real>::Part irregular_kernels();
template <class Real>
Kernels<Real>::Part reduction_kernels();

}  // namespace tgauge::reference
