#pragma once

#include <span>
#include <variant>

#include "ir/routine/routine.h"
#include "reference/elements/float.h"
#include "reference/elements/integer.h"
#include "reference/gradients/tape.h"

namespace tgauge::reference {

/// A value of a loop program.
template <class Real>
struct Scalar {
  std::variant<Int, Float<Real>> element;
  int64_t on_tape = Tape<Real>::kFixed;

  bool is_real() const { return element.index() == 1; }
  const Int& integer() const { return std::get<Int>(element); }
  const Float<Real>& real() const { return std::get<Float<Real>>(element); }

  /// Also allows whatever `other` does. The exact value stays.
  void include(const Scalar& other) {
    if (is_real()) return std::get<Float<Real>>(element).include(other.real());
    std::get<Int>(element).include(other.integer());
  }
};

/// The operation `op` with a result of `dtype`. It is noted on the tape, unless that is null.
/// `from` is the dtype of the last operand.
template <class Real>
Scalar<Real> apply_to_scalars(Op op, DType from, DType dtype, std::span<const Scalar<Real>> x,
                              const Contract& contract, Tape<Real>* tape);

}  // namespace tgauge::reference
