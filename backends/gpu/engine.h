#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace tgauge::gpu {

/// What a target's name says: "cuda", "cuda:sm_80" or "cuda-sim:sm_90,seed=7".
struct Engine {
  bool is_simulated;
  /// Without one, the GPU's own, and the newest for the simulator.
  std::optional<int> architecture;
  uint64_t seed = 0;
};

inline constexpr int kNewestArchitecture = 90;

/// Nothing for another target. Rejects an unknown option.
std::optional<Engine> parse_engine(std::string_view name);

/// Takes "sm_80" or "sm_90", and rejects the rest.
int parse_architecture(std::string_view name);

}  // namespace tgauge::gpu
