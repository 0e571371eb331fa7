#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

/// What runs PTX: a GPU through its driver, or the simulator. This header is all that the simulator
/// shares with the rest of the project.
namespace tgauge::gpu {

using Address = uint64_t;

/// Streams and events are numbers from 0 that the caller picks. No stream waits for another unless
/// it is told to.
enum class Stream : uint32_t {};
enum class Event : uint32_t {};

struct Dims {
  uint32_t x = 1;
  uint32_t y = 1;
  uint32_t z = 1;
};

struct Launch {
  std::string kernel;
  Dims grid;
  Dims block;
  uint32_t dynamic_shared_bytes = 0;
  /// The bytes of each parameter.
  std::vector<std::string> arguments;
};

/// The arguments of `cuTensorMapEncodeTiled`, with the numbers of its enums. Lists start at the
/// innermost dim.
struct EncodeTiled {
  uint32_t data_type = 0;
  Address base = 0;
  std::vector<uint64_t> dims;
  /// In bytes, for each dim but the first.
  std::vector<uint64_t> strides;
  std::vector<uint32_t> box;
  std::vector<uint32_t> element_strides;
  uint32_t interleave = 0;
  uint32_t swizzle = 0;
  uint32_t l2_promotion = 0;
  uint32_t fill = 0;

  bool operator==(const EncodeTiled&) const = default;
};

/// A `CUtensorMap`, which only the device that made it can read.
using Descriptor = std::array<char, 128>;

struct DeviceError : std::runtime_error {
  enum class Kind : uint8_t {
    /// The PTX is malformed.
    BadModule,
    /// An instruction that the simulator doesn't know, or more than it can hold.
    Unsupported,
    /// An argument that the driver refuses.
    BadCall,
    /// A stray, misaligned, uninitialised, racing or premature access.
    Memory,
    /// A trap, an illegal instruction, a divergent barrier or a deadlock.
    Execution,
  };

  DeviceError(Kind what_kind, const std::string& message)
      : std::runtime_error(message), kind(what_kind) {}

  Kind kind;
};

/// Any call may throw a `DeviceError`, also for work that an earlier one queued.
class Device {
 public:
  Device() = default;
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  virtual ~Device() = default;

  /// The compute capability, such as 90.
  virtual int architecture() const = 0;

  /// Takes the place of the module before.
  virtual void load(const std::string& ptx) = 0;
  /// At least one byte, aligned to 256 and unwritten. `name` is for messages.
  virtual Address allocate(size_t bytes, std::string_view name) = 0;
  virtual Descriptor encode(const EncodeTiled& map) = 0;

  // Host memory must stay as it is until `synchronise`.
  virtual void upload(Address to, std::string_view from, Stream stream) = 0;
  virtual void download(std::span<char> to, Address from, Stream stream) = 0;
  virtual void launch(const Launch& launch, Stream stream) = 0;

  virtual void record(Event event, Stream stream) = 0;
  /// Later work on the stream waits for what came before the event was last recorded.
  virtual void wait(Stream stream, Event event) = 0;
  /// Waits for all streams.
  virtual void synchronise() = 0;

  /// Frees all allocations, the module and the events.
  virtual void clear() = 0;
};

}  // namespace tgauge::gpu
