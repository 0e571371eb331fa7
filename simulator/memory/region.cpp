#include "simulator/memory/region.h"

#include <bit>

namespace tgauge::gpu::sim {

constexpr size_t kWordBytes = 4;
constexpr size_t kCoarsestGrain = 64;

Region::Region(std::string_view its_name, Address its_base, size_t bytes)
    : name(its_name),
      base(its_base),
      size_(bytes),
      grain_bits_(std::countr_zero(bytes | kCoarsestGrain)),
      bytes_(bytes + kWordBytes),
      cells_((bytes >> grain_bits_) + 1) {}

bool Region::is_ragged_word(uint64_t offset) const {
  const uint64_t first = offset - offset % kWordBytes;
  if (first >= size_) return false;
  size_t written = 0;
  for (uint64_t byte = first; byte < first + kWordBytes && byte < size_; ++byte) {
    if (remembers(cells_[byte >> grain_bits_].write)) ++written;
  }
  return written != 0 && written != kWordBytes;
}

void Region::refine(uint64_t multiple) {
  const int bits = std::countr_zero(multiple);
  std::vector<Cell> finer;
  finer.reserve(cells_.size() << (grain_bits_ - bits));
  for (const Cell& cell : cells_) finer.insert(finer.end(), 1U << (grain_bits_ - bits), cell);
  cells_ = std::move(finer);
  grain_bits_ = bits;
}

}  // namespace tgauge::gpu::sim
