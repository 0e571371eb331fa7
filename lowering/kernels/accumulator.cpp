#include "lowering/kernels/accumulator.h"

#include <cmath>

namespace tgauge::loops {
namespace {

Expr starting_value(const KernelBuilder& kernel, Opcode combine) {
  const LoweringOptions& options = kernel.options();
  const DType dtype = kernel.result().dtype;
  if (options.fault == Fault::MaxFromZero && combine == Opcode::Max) return literal(dtype, 0);
  const bool rounds = combine == Opcode::Add || combine == Opcode::Mul;
  return identity_of(combine, rounds ? options.contract.accumulator(dtype) : dtype);
}

}  // namespace

Expr identity_of(Opcode combine, DType dtype) {
  if (combine == Opcode::Add) return literal(dtype, 0);
  if (combine == Opcode::Mul) return literal(dtype, 1);
  if (is_float(dtype)) return literal(dtype, combine == Opcode::Max ? -INFINITY : INFINITY);
  const Wide end = combine == Opcode::Max ? lowest(dtype) : highest(dtype);
  return {dtype, {Integer{static_cast<int64_t>(end)}}};
}

Accumulator::Accumulator(KernelBuilder& kernel, Opcode combine)
    : kernel_(kernel), combine_(combine), total_(kernel.local(starting_value(kernel, combine))) {}

void Accumulator::take(const Expr& term) {
  const DType dtype = total_.dtype();
  // Products stay in order, since another order can overflow where this one doesn't.
  const bool any_order = combine_ == Opcode::Add && is_float(dtype) &&
                         kernel_.options().contract.allows(Term::ReductionOrder);
  kernel_.assign(total_, {dtype, {Apply{combine_, {total_, cast(term, dtype)}, any_order}}});
}

void Accumulator::take_product(const Expr& a, const Expr& b) {
  take(cast(a, total_.dtype()) * cast(b, total_.dtype()));
}

}  // namespace tgauge::loops
