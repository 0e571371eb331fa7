#include "lowering/kernels/accumulator.h"

namespace tgauge::loops {
namespace {

DType total_dtype(const KernelBuilder& kernel, Opcode combine) {
  const bool rounds = combine == Opcode::Add || combine == Opcode::Mul;
  return rounds ? kernel.options().contract.accumulator(kernel.result().dtype)
                : kernel.result().dtype;
}

}  // namespace

bool may_reorder(Opcode combine, DType dtype, const Contract& contract) {
  if (!is_float(dtype) || combine == Opcode::Min || combine == Opcode::Max) return true;
  // Products stay in order, since another order can overflow where this one doesn't.
  return combine == Opcode::Add && contract.allows(Term::ReductionOrder);
}

Accumulator::Accumulator(KernelBuilder& kernel, Opcode combine)
    : kernel_(kernel),
      combine_(combine),
      dtype_(total_dtype(kernel, combine)),
      totals_(dtype_ == kernel.result().dtype
                  ? kernel.result_buffer()
                  : kernel.temporary(kTotalSuffix, {dtype_, kernel.result().shape})) {}

Accumulator::Accumulator(KernelBuilder& kernel, Opcode combine, const Shape& shape)
    : kernel_(kernel),
      combine_(combine),
      dtype_(total_dtype(kernel, combine)),
      totals_(kernel.temporary(kTotalSuffix, {dtype_, shape})) {}

void Accumulator::start(const Point& point) {
  const bool from_zero = kernel_.options().fault == Fault::MaxFromZero && combine_ == Opcode::Max;
  kernel_.add({{totals_, point}, from_zero ? literal(dtype_, 0) : identity_of(combine_, dtype_)});
}

void Accumulator::take(const Point& point, const Expr& term) {
  kernel_.add({{totals_, point},
               cast(term, dtype_),
               combine_,
               may_reorder(combine_, dtype_, kernel_.options().contract)});
}

void Accumulator::take_product(const Point& point, const Expr& a, const Expr& b) {
  take(point, cast(a, dtype_) * cast(b, dtype_));
}

void Accumulator::take_last(const Point& point, const Expr& term) {
  kernel_.add({{totals_, point}, cast(term, dtype_), combine_});
}

Expr Accumulator::value(const Point& point) const {
  return cast(kernel_.load(totals_, point), kernel_.result().dtype);
}

void Accumulator::finish(const Point& point) {
  if (totals_ != kernel_.result_buffer()) kernel_.store(point, value(point));
}

}  // namespace tgauge::loops
