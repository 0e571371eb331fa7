#pragma once

#include <set>

#include "lowering/gpu/tensor_map.h"
#include "lowering/loops/traversal.h"

/// A program for a GPU: what each thread of each kernel does, and what the host does.
namespace tgauge::gpu {

inline constexpr int64_t kWarp = 32;
inline constexpr int64_t kMostThreads = 1024;
/// What a block can declare statically, on every architecture.
inline constexpr int64_t kSharedBytes = int64_t{48} << 10;

constexpr int64_t divide_up(int64_t x, int64_t unit) { return (x + unit - 1) / unit; }
constexpr int64_t round_up(int64_t x, int64_t unit) { return divide_up(x, unit) * unit; }

/// A counter that belongs to no value. "thread" and "block" are set from the start.
loops::LoopId named(std::string name);
inline loops::Expr thread_number() { return loops::counter(named("thread")); }
inline loops::Expr block_number() { return loops::counter(named("block")); }

struct Op;
using Ops = std::vector<Op>;

struct Plain {
  loops::Block block;
};

/// Sets a counter for the rest of its list.
struct Let {
  loops::LoopId id;
  loops::Expr value;
};

struct Repeat {
  loops::LoopId id;
  int64_t extent;
  Ops body;
  bool is_unrolled = false;
};

struct When {
  loops::Expr condition;
  Ops body;
};

/// Ends the thread unless the condition holds.
struct Guard {
  loops::Expr condition;
};

/// Each is listed with its operands. A place is an element, and stands for those from there on.
enum class Intrinsic : uint8_t {
  Barrier,
  /// The place to set; a value; which lane's value to take, as an exclusive or.
  Shuffle,
  /// The places of a thread's 4 totals, its 8 halves of the left factor and its 4 of the right.
  Mma,
  /// The place to set; the place of this lane's row of 8 halves; the number of 8x8 matrices.
  LoadMatrices,
  LoadTransposedMatrices,
  /// Orders the thread's writes to shared memory before later copies.
  FenceCopies,
  /// The place of an mbarrier, on which one thread arrives in each phase.
  InitSignal,
  /// The mbarrier; a number of bytes. This is that arrival.
  ExpectBytes,
  /// The mbarrier; the parity of the phase.
  AwaitSignal,
  /// The tile's place; the mbarrier; the number of one of the kernel's maps; the coordinates.
  LoadTile,
  /// The same without an mbarrier.
  StoreTile,
  AwaitStores,
};

struct Instruction {
  Intrinsic intrinsic;
  loops::Exprs operands;
};

struct Op {
  std::variant<Plain, Let, Repeat, When, Guard, Instruction> kind;
};

Ops& operator+=(Ops& ops, Ops more);
Ops changed(Ops ops, const loops::ExprChange& change);

/// The storages that some work reads or writes.
struct Uses {
  std::set<loops::StorageId> reads;
  std::set<loops::StorageId> writes;

  void add(const Uses& other);
  /// Whether the two must not run at once.
  bool conflicts_with(const Uses& other) const;
};

struct SharedBuffer {
  loops::BufferId buffer;
  int64_t alignment;
};

/// Its base is an offset into the storage.
struct BoundMap {
  loops::StorageId storage;
  TensorMap map;
  /// How many of its tiles are in shared memory at once.
  int64_t stages;
};

struct DeviceKernel {
  /// Its symbol in the PTX.
  std::string name;
  /// What it computes, for messages.
  std::string label;
  loops::BufferId owner;
  int64_t blocks = 1;
  int64_t threads = kWarp;
  /// Its parameters are a pointer to each of these, and then the maps.
  std::vector<loops::StorageId> captured;
  std::vector<BoundMap> maps;
  std::vector<SharedBuffer> shared;
  /// The buffers of one thread, apart from the locals of plain loops.
  std::vector<loops::BufferId> registers;
  Ops body;
  Uses uses;
  size_t stream;
};

/// What the host queues on a stream.
struct HostCommand {
  enum class Kind : uint8_t { Upload, Launch, Download };

  Kind kind;
  /// The number of a storage, a kernel or an output.
  size_t subject;
  size_t stream;
  /// A launch's pointers, any of which may be null.
  std::vector<std::optional<loops::StorageId>> arguments;
  /// The earlier commands of other streams that must end first.
  std::vector<size_t> after;
  /// Some later command has it in `after`.
  bool is_awaited = false;
};

struct Module {
  int architecture;
  /// For its buffers and storages.
  loops::Program program;
  std::vector<DeviceKernel> kernels;
  std::vector<HostCommand> plan;

  /// The storages that the plan needs in the device's memory.
  std::set<loops::StorageId> allocations() const;
};

}  // namespace tgauge::gpu
