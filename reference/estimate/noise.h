#pragma once

#include "ir/case/contract.h"
#include "reference/dense/blocks.h"

namespace tgauge::reference {

/// How one run of a program differs from the exact one.
struct Variation {
  uint64_t seed = 0;
  /// Multiplies all noise. It is 0 in the exact run. Runs with one seed and opposite signs err in
  /// opposite directions, so one of the two crosses any threshold that is near.
  double loudness = 0;
  /// Counts the lifelike runs, which go through a compiler's choices in turn.
  uint64_t turn = 0;

  /// Such a run behaves as hardware does: results overflow and underflow, and equal values err
  /// alike. A louder run keeps them wide, and gives each element an error of its own.
  bool is_lifelike() const { return loudness == 1; }
};

/// The most by which noise moves a value, at a loudness of 1.
struct Amount {
  /// As a share of the value.
  double relative = 0;
  double absolute = 0;
  /// If set, a further amount for each element of the block.
  const double* each = nullptr;
  /// From 0 to 1: how much of the error all elements of a tensor have in common.
  double shared = 0;
  /// The relative part is a rounding, which leaves alone a value that the format holds.
  bool spares_exact = false;
};

/// Errors that are random, and yet a pure function of a seed and of a value or its position.
class Noise {
 public:
  Noise(const Variation& variation, const Contract& contract)
      : variation_(variation), flushes_(contract.may_flush()) {}

  /// False in the exact run.
  explicit operator bool() const { return variation_.loudness != 0; }
  bool is_lifelike() const { return variation_.is_lifelike(); }
  uint64_t turn() const { return variation_.turn; }
  /// Noise that is independent of this one, and of that for any other `number`.
  Noise branch(uint64_t number) const;
  Noise silenced() const;
  /// From -1 to 1, whatever the loudness.
  double draw(uint64_t number) const;

  void add(const Block& block, const Amount& amount, const FloatFormat& format) const;
  /// The error of one rounding to `format`.
  void round(const Block& block, const FloatFormat& format) const {
    add(block, {.relative = format.unit_roundoff, .spares_exact = true}, format);
  }

 private:
  Variation variation_;
  bool flushes_;
};

/// A number that looks unrelated to either of the two.
uint64_t mixed(uint64_t a, uint64_t b);

}  // namespace tgauge::reference
