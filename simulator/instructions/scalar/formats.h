#pragma once

#include "simulator/instructions/instruction.h"

/// The float formats, by way of `double`, which holds all their values.
namespace tgauge::gpu::sim {

double half_to_double(const Type& type, Word bits);

inline double to_double(const Type& type, Word bits) {
  if (type.bits == 32) return std::bit_cast<float>(static_cast<uint32_t>(bits));
  return type.bits == 64 ? std::bit_cast<double>(bits) : half_to_double(type, bits);
}

/// A NaN narrower than f64 becomes the GPU's canonical one.
Word from_double(const Type& type, double value, Rounding rounding = Rounding::Nearest);
/// The float for ±`magnitude` × 2^`exponent`.
Word round_to_float(const Type& type, bool negative, uint64_t magnitude, int exponent,
                    Rounding rounding);

inline Word infinity(const Type& type) { return (type.mask >> 1) & ~low_bits(type.fraction_bits); }

/// Makes a subnormal a zero of the same sign.
inline Word flush(const Type& type, Word bits) {
  return (bits & infinity(type)) == 0 ? bits & type.top_bit() : bits;
}

/// An operand, after `.ftz`.
inline double float_operand(const Form& form, Word bits) {
  return to_double(form.source, form.flushes ? flush(form.source, bits) : bits);
}

/// A result, after `.sat`, `.relu`, rounding and `.ftz`.
Word float_result(const Form& form, double value);

}  // namespace tgauge::gpu::sim
