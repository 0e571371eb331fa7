#include "lowering/gpu/features.h"

#include <fmt/core.h>

#include <algorithm>

#include "lowering/gpu/streams.h"

namespace tgauge::gpu {
namespace {

struct FeatureFinder {
  std::set<std::string> found;

  void look_at(const Ops& ops) {
    for (const Op& op : ops) std::visit(*this, op.kind);
  }
  void operator()(const Repeat& loop) { look_at(loop.body); }
  void operator()(const When& branch) { look_at(branch.body); }
  void operator()(const Let&) {}
  void operator()(const Guard&) {}

  void operator()(const Plain& plain) {
    for (const loops::Access& access : loops::accesses_in(plain.block)) {
      if (access.writes() && access.store->is_atomic) found.insert("atomics");
    }
  }

  void operator()(const Instruction& instruction) {
    switch (instruction.intrinsic) {
      case Intrinsic::Barrier: found.insert("barriers"); break;
      case Intrinsic::Shuffle: found.insert("shuffles"); break;
      case Intrinsic::Mma: found.insert("mma"); break;
      case Intrinsic::LoadMatrices:
      case Intrinsic::LoadTransposedMatrices: found.insert("ldmatrix"); break;
      default: break;
    }
  }
};

}  // namespace

std::set<std::string> features_of(const Module& module) {
  FeatureFinder finder;
  for (const DeviceKernel& kernel : module.kernels) {
    finder.look_at(kernel.body);
    if (!kernel.shared.empty()) finder.found.insert("shared memory");
    if (kernel.stream != kFirstKernelStream) finder.found.insert("more streams");
    for (const auto& [storage, map, stages] : kernel.maps) {
      const std::string swizzle = map.swizzle == 0 ? "no" : fmt::format("{}-byte", map.swizzle);
      finder.found.insert(
          fmt::format("TMA {}, {} swizzle", map.is_stored ? "stores" : "loads", swizzle));
      if (stages > 1) finder.found.insert("TMA pipelines");
    }
  }
  return std::move(finder.found);
}

}  // namespace tgauge::gpu
