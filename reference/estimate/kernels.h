#pragma once

#include <optional>

#include "ir/ops/op_table.h"
#include "reference/estimate/history.h"
#include "reference/estimate/noise.h"

/// Ops on plain doubles, each with noise of the size that its legal rounding has.
namespace tgauge::reference {

/// One node to evaluate, in one run.
struct NoisyTask {
  const Call& call;
  /// An omitted operand is false.
  std::vector<Array> operands;
  const TensorType& result;
  const Contract& contract;
  Noise noise;
  /// What the exact run noted about this node for later runs. It is empty in the exact run itself.
  std::optional<double>& note;
  /// What happens in this node.
  History history;

  const Array& operator[](size_t operand) const { return operands[operand]; }
  Op primitive() const { return *call.op.def().primitive; }
  const FloatFormat& format() const { return float_format(result.dtype); }

  /// Returns `decisions`, after comparing them with those of the exact run.
  Array decided(const Array& decisions);
  /// Returns `nullopt` for integers that have left their dtype or what doubles hold.
  std::optional<Array> unless_overflowed(Array values) const;
};

/// Returns `nullopt` where it leaves the node to `by_definition`, as a missing row does.
using NoisyKernel = std::optional<Array> (*)(NoisyTask&);
using NoisyKernels = OpTable<NoisyKernel>;

NoisyKernels::Part noisy_elementwise();
NoisyKernels::Part noisy_movement();
NoisyKernels::Part noisy_sums();

/// Adds to a composite's result, which came from its expansion, the errors of its other forms.
Array with_composite_noise(const NoisyTask& task, Array result);

/// Evaluates a node in the interpreter that defines it, and draws its errors from its enclosures.
/// That is slower than a kernel, and its noise has the size of the worst case.
std::vector<Array> by_definition(NoisyTask& task, size_t results);

/// The root mean square of a sample of the finite elements.
double typical_size(const Array& array);

}  // namespace tgauge::reference
