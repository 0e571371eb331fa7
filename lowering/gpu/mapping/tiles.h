#pragma once

#include "lowering/gpu/mapping/writer.h"
#include "lowering/schedule/steps.h"

/// Tiles that the copy engine moves between a buffer and shared memory.
namespace tgauge::gpu {

/// The part of a buffer that one iteration of a loop reads, or writes.
struct Tile {
  loops::BufferId buffer;
  TensorMap map;
  /// For each dim of the map: the buffer's axis, and where the tile starts on it.
  Ints axes;
  std::vector<loops::Affine> origin;
  /// A swizzled box is only one span wide, so a tile may be several side by side.
  int64_t boxes = 1;
  int64_t element_bytes;
  /// How many iterations' tiles are in shared memory at once.
  int64_t stages = 1;

  /// A swizzle's pattern repeats after eight rows.
  int64_t alignment() const { return map.swizzle != 0 ? 8 * map.swizzle : 128; }
  int64_t box_bytes() const { return element_count(map.box) * element_bytes; }
  /// The elements from one box to the next.
  int64_t box_pitch() const { return round_up(box_bytes(), alignment()) / element_bytes; }
  int64_t most_shared_bytes() const;
};

/// For a `tma` step.
std::variant<Tile, loops::Refusal> plan_tile(const loops::Program& program, const loops::Site& site,
                                             const Step& step, int architecture);

/// Writes the copies of one tile.
class TileWriter {
 public:
  /// `serial` has the loops that the whole block runs through, down to the tile's own. It is empty
  /// if that loop is dealt out to the blocks.
  TileWriter(KernelWriter& writer, const Tile& tile, const loops::Nest& serial);

  const Tile& tile() const { return tile_; }
  /// For code that counts on zeros outside the buffer. Otherwise floats get NaN, which shows.
  void fill_with_zeros();

  /// For the first thread, at the kernel's start.
  Ops set_up() const;
  /// For the first thread, before the loop: the loads that the first iterations don't start.
  Ops prefetch() const;
  /// One iteration, with the tile in the buffer's place.
  Ops around(Ops body) const;

 private:
  loops::Expr in_shared_memory(const loops::Element& element) const;
  loops::Expr stage_of(const loops::Expr& use) const { return remainder(use, stages_); }
  /// For each box of the iteration that is so many ahead.
  Ops copies(Intrinsic intrinsic, int64_t ahead) const;
  Ops load(int64_t ahead) const;

  KernelWriter* writer_;
  Tile tile_;
  const loops::For* loop_;
  int64_t stages_;
  /// How many tiles have come before this iteration's.
  loops::Expr use_;
  size_t map_;
  loops::BufferId memory_;
  loops::BufferId signals_{};
};

}  // namespace tgauge::gpu
