#pragma once

#include "lowering/gpu/module.h"
#include "lowering/schedule/dependence.h"

/// What the GPU steps ask of a nest.
namespace tgauge::gpu {

/// Grids and threads count in 32 bits.
inline constexpr double kMostIterationsSpread = 0x1p30;

/// A pair of accesses that keeps the loop's iterations from running at once. Atomic updates don't,
/// nor do the loop's own local buffers.
std::optional<std::string> carried_dependence(const loops::Program& program, const loops::For& loop,
                                              const loops::Nest& outer,
                                              const loops::Exemption& is_exempt = {});

/// The loop that is this one's whole body, or null.
const loops::For* only_loop_in(const loops::For& loop);

/// All that must hold for a store in the block to run, with each "and" taken apart.
loops::Exprs conditions_of(const loops::Store& store, const loops::Block& block);

bool reads_memory(const loops::Expr& expr);

/// Whether the condition says just that the element isn't past the end of one of its axes.
bool is_upper_bound(const loops::Program& program, const loops::Expr& condition,
                    const loops::Element& element);

Uses uses_of(const loops::Program& program, std::span<const loops::Stmt> block);

}  // namespace tgauge::gpu
