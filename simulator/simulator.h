#pragma once

#include <memory>

#include "simulator/device.h"

namespace tgauge::gpu {

struct SimulatorOptions {
  int architecture = 90;
  /// For the order of blocks and warps, and the delays of bulk loads.
  uint64_t seed = 0;
  /// A launch that takes more warp instructions than this is `Unsupported`.
  uint64_t step_limit = uint64_t{1} << 28;
};

/// Interprets PTX and checks every access. Commands run at once, so each throws its own errors.
class Simulator : public Device {
 public:
  // What a driver built on top of it needs.
  virtual std::vector<size_t> parameter_sizes(std::string_view kernel) const = 0;
  virtual size_t static_shared_bytes(std::string_view kernel) const = 0;
  virtual void release(Address allocation) = 0;
};

std::unique_ptr<Simulator> make_simulator(const SimulatorOptions& options);

/// For one block, static and dynamic together.
constexpr size_t max_shared_bytes(int architecture) {
  return (architecture >= 90 ? 227 : 163) * size_t{1024};
}

}  // namespace tgauge::gpu
