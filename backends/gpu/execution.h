#pragma once

#include "lowering/gpu/module.h"
#include "simulator/device.h"

namespace tgauge::gpu {

/// Checks tensor maps, and has the device encode each only once.
class Descriptors {
 public:
  explicit Descriptors(Device& device) : device_(device) {}

  /// The map's base is an address. Throws a `DeviceError` that names the rule that it breaks.
  const Descriptor& of(const TensorMap& map);

 private:
  Device& device_;
  std::vector<std::pair<TensorMap, Descriptor>> known_;
};

/// A module on a device, with its buffers. The device is cleared for it.
class Execution {
 public:
  Execution(Device& device, const Module& module, const std::string& ptx);

  /// Carries out the plan.
  std::vector<Tensor> run(const std::vector<Tensor>& inputs);
  /// After `run`: the seconds that the kernels take, without the copies, in each of several tries.
  std::vector<double> time_kernels();

 private:
  Launch launch_of(const HostCommand& command);
  /// Queues each command through `queue`, with the waits around it.
  void follow_plan(const std::function<void(const HostCommand&, Stream)>& queue);

  Device& device_;
  const Module& module_;
  std::map<loops::StorageId, Address> addresses_;
  Descriptors descriptors_;
};

/// The seconds that one call of `queue` takes on the device, in each of several tries. Calls come
/// in batches, which hides the time that it takes to start and to wait.
std::vector<double> time_on(Device& device, const std::function<void()>& queue);

}  // namespace tgauge::gpu
