#pragma once

#include "lowering/loops/traversal.h"

namespace tgauge::loops {

/// The box of a buffer that one iteration of a loop touches.
struct Footprint {
  /// Its first corner, over the counters of that loop and those around it. Under a condition, the
  /// box may reach outside the buffer.
  std::vector<Affine> origin;
  Shape shape;

  /// An element's indices, counted from the origin.
  Exprs within(Exprs indices) const;
};

/// For accesses to one buffer, whose first `depth` loops stay fixed. Nothing, if an index isn't
/// affine, or two accesses move apart as those loops run.
/// The box may have only the first so many axes.
std::optional<Footprint> footprint_of(const Accesses& accesses, size_t depth,
                                      size_t axes = SIZE_MAX);

/// Whether one of those accesses surely touches every element of the box.
bool covers(const Access& access, const Footprint& footprint, size_t depth);

}  // namespace tgauge::loops
