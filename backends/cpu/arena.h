#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "ir/base/shape.h"

namespace tgauge::cpu {

/// Whole pages for each storage of a program, between guard pages that fault on any access.
class Arena {
 public:
  /// Throws `std::bad_alloc` if the memory limit doesn't allow it.
  /// `sizes` has the bytes of each storage. One without any gets no guards either.
  explicit Arena(const Ints& sizes);

  /// None for an empty storage.
  std::span<char> pages(size_t storage) const { return pages_[storage]; }
  void set_writable(size_t storage, bool writable);

  /// The storage whose pages or guards hold `address`.
  std::optional<size_t> owner_of(const char* address) const;

 private:
  struct Unmap {
    size_t bytes;
    void operator()(char* start) const;
  };

  std::unique_ptr<char, Unmap> mapping_;
  std::vector<std::span<char>> pages_;
};

}  // namespace tgauge::cpu
