#include "lowering/schedule/footprint.h"

#include <algorithm>
#include <set>

namespace tgauge::loops {
namespace {

/// An index as the terms of the fixed loops, and the rest.
struct Motion {
  Affine fixed;
  Affine moving;
};

Motion motion_of(const Affine& form, const Nest& nest, size_t depth) {
  Motion motion{{}, form};
  for (const For* loop : std::span(nest).first(depth))
    motion.fixed.coefficients.insert(motion.moving.coefficients.extract(loop->id));
  return motion;
}

}  // namespace

Exprs Footprint::within(Exprs indices) const {
  for (size_t axis = 0; axis < origin.size(); ++axis)
    indices[axis] = indices[axis] - index(origin[axis]);
  return indices;
}

std::optional<Footprint> footprint_of(const Accesses& accesses, size_t depth, size_t axes) {
  Footprint footprint;
  for (size_t axis = 0; axis < std::min(axes, accesses.front().element->indices.size()); ++axis) {
    std::optional<Affine> fixed;
    Range all{INT64_MAX, INT64_MIN};
    for (const Access& access : accesses) {
      const auto* form = access.element->indices[axis].as<Affine>();
      if (form == nullptr) return std::nullopt;
      const Motion motion = motion_of(*form, access.loops, depth);
      if (fixed.value_or(motion.fixed) != motion.fixed) return std::nullopt;
      fixed = motion.fixed;
      const Range own = range_of(motion.moving, access.loops);
      all = {std::min(all.least, own.least), std::max(all.most, own.most)};
    }
    footprint.origin.push_back(Affine{all.least}.plus(fixed.value_or(Affine())));
    footprint.shape.push_back(all.most - all.least + 1);
  }
  return footprint;
}

bool covers(const Access& access, const Footprint& footprint, size_t depth) {
  std::set<LoopId> used;
  for (size_t axis = 0; axis < footprint.shape.size(); ++axis) {
    const Motion motion =
        motion_of(*access.element->indices[axis].as<Affine>(), access.loops, depth);
    std::multimap<int64_t, int64_t> extents;
    for (const auto& [loop, factor] : motion.moving.coefficients) {
      if (!used.insert(loop).second) return false;
      extents.emplace(std::abs(factor), extent_of(loop, access.loops));
    }
    // From the smallest stride up, none may jump over what the ones before it reach.
    int64_t reached = 1;
    for (const auto& [stride, extent] : extents) {
      if (extent > 1 && stride > reached) return false;
      reached += stride * (extent - 1);
    }
    if (reached != footprint.shape[axis]) return false;
  }
  return !access.is_guarded;
}

}  // namespace tgauge::loops
