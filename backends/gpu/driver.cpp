#include "backends/gpu/driver.h"

#include <bit>
#include <map>

#include "backends/gpu/driver_api.h"
#include "ir/base/error.h"

namespace tgauge::gpu {
namespace {

// From cuda.h.
constexpr int kCapabilityMajor = 75;
constexpr int kCapabilityMinor = 76;
constexpr int kJitErrorLog = 5;
constexpr int kJitErrorLogBytes = 6;
constexpr unsigned kStreamNonBlocking = 1;
constexpr unsigned kEventWithoutTiming = 2;

/// What a kernel leaves unwritten then shows as a wrong result, and not as the case before.
constexpr unsigned char kPoison = 0xa5;

using Handle = void*;

class Gpu final : public Device {
 public:
  Gpu() {
    api_.call("cuInit", 0U);
    int device = 0;
    api_.call("cuDeviceGet", &device, 0);
    std::array<int, 2> capability{};
    api_.call("cuDeviceGetAttribute", &capability.front(), kCapabilityMajor, device);
    api_.call("cuDeviceGetAttribute", &capability.back(), kCapabilityMinor, device);
    architecture_ = (10 * capability[0]) + capability[1];
    Handle context = nullptr;
    api_.call("cuDevicePrimaryCtxRetain", &context, device);
    api_.call("cuCtxSetCurrent", context);
  }

  int architecture() const override { return architecture_; }

  void load(const std::string& ptx) override {
    unload();
    std::array<char, 4096> log{};
    std::array options = {kJitErrorLog, kJitErrorLogBytes};
    std::array<void*, 2> values = {log.data(), std::bit_cast<void*>(log.size() - 1)};
    const int result = api_.result_of("cuModuleLoadDataEx", &module_, ptx.c_str(), 2U,
                                      options.data(), values.data());
    api_.check("cuModuleLoadDataEx", result, log.data());
  }

  Address allocate(size_t bytes, std::string_view /*name*/) override {
    Address address = 0;
    api_.call("cuMemAlloc_v2", &address, bytes);
    allocations_.push_back(address);
    api_.call("cuMemsetD8_v2", address, kPoison, bytes);
    // No stream of ours waits for the one that fills it.
    synchronise();
    return address;
  }

  Descriptor encode(const EncodeTiled& map) override {
    alignas(128) Descriptor descriptor{};
    // The driver wants a list of strides even for one dim.
    std::vector<uint64_t> strides = map.strides;
    strides.push_back(0);
    api_.call("cuTensorMapEncodeTiled", descriptor.data(), map.data_type,
              static_cast<uint32_t>(map.dims.size()), map.base, map.dims.data(), strides.data(),
              map.box.data(), map.element_strides.data(), map.interleave, map.swizzle,
              map.l2_promotion, map.fill);
    return descriptor;
  }

  void upload(Address to, std::string_view from, Stream stream) override {
    api_.call("cuMemcpyHtoDAsync_v2", to, from.data(), from.size(), handle_of(stream));
  }

  void download(std::span<char> to, Address from, Stream stream) override {
    api_.call("cuMemcpyDtoHAsync_v2", to.data(), from, to.size(), handle_of(stream));
  }

  void launch(const Launch& launch, Stream stream) override {
    Handle function = nullptr;
    api_.call("cuModuleGetFunction", &function, module_, launch.kernel.c_str());
    std::vector<const void*> arguments;
    arguments.reserve(launch.arguments.size());
    for (const std::string& bytes : launch.arguments) arguments.push_back(bytes.data());
    api_.call("cuLaunchKernel", function, launch.grid.x, launch.grid.y, launch.grid.z,
              launch.block.x, launch.block.y, launch.block.z, launch.dynamic_shared_bytes,
              handle_of(stream), arguments.data(), Handle());
  }

  void record(Event event, Stream stream) override {
    Handle& handle = events_[event];
    if (handle == nullptr) api_.call("cuEventCreate", &handle, kEventWithoutTiming);
    api_.call("cuEventRecord", handle, handle_of(stream));
  }

  void wait(Stream stream, Event event) override {
    api_.call("cuStreamWaitEvent", handle_of(stream), events_.at(event), 0U);
  }

  void synchronise() override { api_.call("cuCtxSynchronize"); }

  void clear() override {
    synchronise();
    for (const auto& [event, handle] : std::exchange(events_, {}))
      api_.call("cuEventDestroy_v2", handle);
    for (const Address address : std::exchange(allocations_, {}))
      api_.call("cuMemFree_v2", address);
    unload();
  }

 private:
  Handle handle_of(Stream stream) {
    Handle& handle = streams_[stream];
    if (handle == nullptr) api_.call("cuStreamCreate", &handle, kStreamNonBlocking);
    return handle;
  }

  void unload() {
    if (module_ != nullptr) api_.call("cuModuleUnload", std::exchange(module_, nullptr));
  }

  DriverApi api_;
  int architecture_ = 0;
  Handle module_ = nullptr;
  std::vector<Address> allocations_;
  std::map<Stream, Handle> streams_;
  std::map<Event, Handle> events_;
};

}  // namespace

std::unique_ptr<Device> open_gpu() {
  try {
    return std::make_unique<Gpu>();
  } catch (const std::runtime_error& error) {
    reject("there is no GPU to use: {}; --target cuda-sim runs the same kernels without one",
           error.what());
  }
}

}  // namespace tgauge::gpu
