#pragma once

#include <vector>

#include "lowering/loops/program.h"

/// What code generation needs to know about where a kernel reads and writes.
namespace tgauge::codegen {

/// An element's position in its storage, with all its affine indices gathered into one term.
loops::Expr position_of(const loops::Program& program, const loops::Element& element);

/// The storages that a kernel uses, in ascending order.
std::vector<loops::StorageId> storages_of(const loops::Program& program,
                                          const loops::Kernel& kernel);

/// The loop that is the whole body of `outer`, if one long loop can stand for the two: that is, if
/// a step of `outer` moves everything as far as all the steps of the inner loop do. Else null.
const loops::For* mergeable_inner(const loops::Program& program, const loops::For& outer);

}  // namespace tgauge::codegen
