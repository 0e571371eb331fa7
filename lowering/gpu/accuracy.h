#pragma once

#include "ir/case/contract.h"
#include "lowering/loops/program.h"

/// A GPU's functions are less accurate than the C library's, and than some contracts allow.
namespace tgauge::gpu {

/// Throws `UnsupportedError` for a primitive in f64 that the contract wants more accurate.
void check_accuracy(const Graph& primitives, const Contract& contract);

/// Computes such a function of an f32 in f64.
void widen_functions(loops::Program& program, const Contract& contract);

}  // namespace tgauge::gpu
