#include "simulator/simulator.h"

#include <algorithm>

#include "simulator/errors.h"
#include "simulator/machine/machine.h"
#include "simulator/memory/tensor_map.h"
#include "simulator/ptx/reader.h"

namespace tgauge::gpu {
namespace sim {
namespace {

class CheckingSimulator final : public Simulator {
 public:
  explicit CheckingSimulator(const SimulatorOptions& options) : machine_(options) {}

  int architecture() const override { return machine_.options.architecture; }

  void load(const std::string& ptx) override {
    machine_.module = read_module(ptx, architecture(), decoder_);
    machine_.global.load(machine_.module);
  }

  Address allocate(size_t bytes, std::string_view name) override {
    return machine_.global.allocate(bytes, name);
  }

  Descriptor encode(const EncodeTiled& map) override {
    return encode_tensor_map(map, architecture());
  }

  void upload(Address to, std::string_view from, Stream stream) override {
    if (!from.empty())
      std::ranges::copy(from, copied_bytes(to, from.size(), Access::Write, stream, "an upload"));
  }

  void download(std::span<char> to, Address from, Stream stream) override {
    if (to.empty()) return;
    std::copy_n(copied_bytes(from, to.size(), Access::Read, stream, "a download"), to.size(),
                to.begin());
  }

  void launch(const Launch& launch, Stream stream) override {
    run_launch(machine_, launch, stream);
  }

  void record(Event event, Stream stream) override { streams().record(event, stream); }
  void wait(Stream stream, Event event) override { streams().wait(stream, event); }
  void synchronise() override { streams().synchronise(); }
  void clear() override { machine_ = Machine(machine_.options); }

  std::vector<size_t> parameter_sizes(std::string_view kernel) const override {
    std::vector<size_t> sizes;
    for (const uint32_t slot : machine_.module.kernel(kernel).parameters)
      sizes.push_back(machine_.module.privates[slot].size);
    return sizes;
  }

  size_t static_shared_bytes(std::string_view kernel) const override {
    return machine_.module.static_shared_bytes(machine_.module.kernel(kernel));
  }

  void release(Address allocation) override { machine_.global.release(allocation); }

 private:
  Streams& streams() { return machine_.checker.streams; }

  char* copied_bytes(Address address, size_t bytes, Access access, Stream stream,
                     const char* description) {
    machine_.checker.begin_command(stream, description);
    try {
      Region* region = machine_.global.find(address);
      if (region == nullptr) fail_stray(access, address);
      return machine_.checker.touch(*region, address - region->base, bytes, access, {});
    } catch (const DeviceError& error) {
      fail(error.kind, "{}, in {}", error.what(), description);
    }
  }

  /// Outlasts `clear`, since an opcode means the same in every module.
  Decoder decoder_;
  Machine machine_;
};

}  // namespace
}  // namespace sim

std::unique_ptr<Simulator> make_simulator(const SimulatorOptions& options) {
  return std::make_unique<sim::CheckingSimulator>(options);
}

}  // namespace tgauge::gpu
