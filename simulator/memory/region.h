#pragma once

#include <span>
#include <string>
#include <vector>

#include "simulator/device.h"
#include "simulator/memory/stamp.h"

namespace tgauge::gpu::sim {

/// The history of some bytes that have only ever been accessed together.
struct Cell {
  Stamp write;
  /// The last read or atomic.
  Stamp latest;
  /// One before it that it isn't ordered with. Two are enough for a write to find its race, unless
  /// parts of a block synchronise among themselves.
  Stamp rival;
};

/// An allocation, or a global or shared variable.
class Region {
 public:
  Region() = default;
  Region(std::string_view its_name, Address its_base, size_t bytes);

  size_t size() const { return size_; }
  bool holds(uint64_t offset, size_t bytes) const {
    return offset <= size_ && bytes <= size_ - offset;
  }
  char* at(uint64_t offset) { return &bytes_[offset]; }

  std::span<Cell> cells(uint64_t offset, size_t bytes) {
    if (((offset | bytes) & ((1U << grain_bits_) - 1)) != 0) refine(offset | bytes);
    return {&cells_[offset >> grain_bits_], bytes >> grain_bits_};
  }
  uint64_t offset_of(const Cell& cell) const { return (&cell - cells_.data()) << grain_bits_; }

  bool remembers(Stamp stamp) const { return stamp.time >= fresh_since_; }
  void forget_before(Time time) { fresh_since_ = time; }
  /// Whether some bytes of the 32-bit word at the offset are written, and some unwritten or absent.
  bool is_ragged_word(uint64_t offset) const;

  std::string name;
  Address base = 0;

 private:
  /// Splits the cells until their size divides the number.
  void refine(uint64_t multiple);

  size_t size_ = 0;
  int grain_bits_ = 0;
  Time fresh_since_ = 1;
  std::vector<char> bytes_;
  std::vector<Cell> cells_;
};

}  // namespace tgauge::gpu::sim
