#pragma once

#include <mutex>
#include <set>
#include <unordered_map>

#include "simulator/memory/global.h"

namespace tgauge::gpu::sim {

/// What the pages of global memory held before a launch, so that it can be undone.
class Journal {
 public:
  /// Each thread calls this before it changes the bytes, and only the first call counts.
  void save(char* start, size_t bytes);
  void undo() const;

 private:
  std::mutex mutex_;
  std::unordered_map<char*, std::string> pages_;
};

/// Global memory as one host thread sees it during a synchronous launch: the real bytes, with a
/// history of its own that ends with the launch. A region's reads are skipped until it is written.
class Draft {
 public:
  /// `tracked` has the bases of the regions whose reads are never skipped.
  Draft(GlobalMemory& global, Journal& journal, const std::set<Address>& tracked,
        bool may_read_unwritten)
      : global_(global),
        journal_(journal),
        tracked_(tracked),
        may_read_unwritten_(may_read_unwritten) {}

  /// What the address is in or near, or null.
  [[gnu::always_inline]] Region* find(Address address) {
    Region*& recent = recent_[kGlobalWindow.slot(address) % recent_.size()];
    if (recent == nullptr || kGlobalWindow.slot(recent->base) != kGlobalWindow.slot(address))
      recent = open(address);
    return recent;
  }

  /// After each block of a sample: counts the stores of every block so far as those of the
  /// busiest, since blocks at the edges store less.
  void level_stores();
  /// After the last block: keeps only which bytes were touched, and which written.
  void close();
  /// Throws a `Rerun` if one of the closed drafts wrote what another touched.
  static void check_apart(std::span<const Draft* const> drafts);
  /// Tells the real regions what a closed draft wrote.
  void commit();

 private:
  /// One for each byte of a page.
  using Bits = std::array<uint64_t, History::kPageBytes / 64>;

  struct Use {
    Address base;
    uint64_t offset;
    Bits touched{};
    Bits written{};
  };

  Region* open(Address address);

  GlobalMemory& global_;
  Journal& journal_;
  const std::set<Address>& tracked_;
  bool may_read_unwritten_;
  /// By base.
  std::unordered_map<Address, Region> views_;
  std::array<Region*, 64> recent_{};
  /// Of each page that was opened.
  std::deque<Use> uses_;
  size_t levelled_blocks_ = 0;
  /// By base: the most bytes that one of those blocks has stored.
  std::unordered_map<Address, size_t> busiest_;
};

}  // namespace tgauge::gpu::sim
