#include "simulator/memory/draft.h"

#include "simulator/memory/rerun.h"

namespace tgauge::gpu::sim {
namespace {

/// The count is a power of two, and divides the first.
void set_bits(std::span<uint64_t> words, size_t first, size_t count) {
  for (size_t bit = first; bit < first + count; bit += 64)
    words[bit / 64] |= low_bits(count) << bit % 64;
}

/// The first bit from `start` on that has the value, or the end.
size_t find_bit(std::span<const uint64_t> words, size_t start, bool value) {
  for (; start < 64 * words.size(); start = (start | 63) + 1) {
    const uint64_t rest = (value ? words[start / 64] : ~words[start / 64]) >> start % 64;
    if (rest != 0) return start + std::countr_zero(rest);
  }
  return start;
}

}  // namespace

void Journal::save(char* start, size_t bytes) {
  const std::scoped_lock lock(mutex_);
  pages_.try_emplace(start, start, bytes);
}

void Journal::undo() const {
  for (const auto& [start, bytes] : pages_) std::ranges::copy(bytes, start);
}

Region* Draft::open(Address address) {
  Region* real = global_.find(address);
  if (real == nullptr) return nullptr;
  const auto [entry, is_new] = views_.try_emplace(real->base);
  Region& view = entry->second;
  if (!is_new) return &view;
  view = real->view();
  view.skips_reads =
      !tracked_.contains(view.base) && (may_read_unwritten_ || real->history.is_written());
  view.history.opener = [this, real](uint64_t offset, History::Page& page) {
    journal_.save(real->at(offset), real->history.page_bytes(offset));
    page = real->history.outline(offset);
    uses_.push_back({real->base, offset});
  };
  return &view;
}

void Draft::level_stores() {
  for (auto& [base, view] : views_) {
    size_t& busiest = busiest_[base];
    busiest = std::max(busiest, view.store_traffic - (busiest * levelled_blocks_));
    view.store_traffic = busiest * (levelled_blocks_ + 1);
  }
  ++levelled_blocks_;
}

void Draft::close() {
  for (Use& use : uses_) {
    History::Page& page = views_.at(use.base).history.page(use.offset);
    const size_t grain = size_t{1} << page.grain_bits;
    size_t first = 0;
    for (const Cell& cell : page.cells) {
      if (cell.write.time > kLongAgo) set_bits(use.written, first, grain);
      if (cell.write.time > kLongAgo || cell.latest.time != 0) set_bits(use.touched, first, grain);
      first += grain;
    }
    page = {};
  }
}

void Draft::check_apart(std::span<const Draft* const> drafts) {
  std::set<Address> skimmed;
  for (const Draft* draft : drafts) {
    for (const auto& [base, view] : draft->views_) {
      if (view.was_skimmed) skimmed.insert(base);
    }
  }
  std::unordered_multimap<Address, const Use*> earlier;
  for (const Draft* draft : drafts) {
    for (const Use& use : draft->uses_) {
      if (use.written != Bits() && skimmed.contains(use.base)) throw Rerun(use.base);
      const auto [first, last] = earlier.equal_range(use.base + use.offset);
      for (auto other = first; other != last; ++other) {
        for (size_t word = 0; word < use.written.size(); ++word) {
          if (((use.written[word] & other->second->touched[word]) |
               (use.touched[word] & other->second->written[word])) != 0)
            throw Rerun();
        }
      }
      earlier.emplace(use.base + use.offset, &use);
    }
  }
}

void Draft::commit() {
  for (const Use& use : uses_) {
    History& history = global_.find(use.base)->history;
    const size_t bytes = history.page_bytes(use.offset);
    for (size_t first = find_bit(use.written, 0, true); first < bytes;) {
      const size_t end = std::min(bytes, find_bit(use.written, first, false));
      history.note_written(use.offset + first, end - first);
      first = find_bit(use.written, end, true);
    }
  }
  for (const auto& [base, view] : views_) {
    Region& real = *global_.find(base);
    real.store_traffic += view.store_traffic;
    if (!view.skips_reads && real.history.is_written()) real.history.note_written();
  }
}

}  // namespace tgauge::gpu::sim
