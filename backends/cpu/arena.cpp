#include "backends/cpu/arena.h"

#include <sys/mman.h>
#include <unistd.h>

#include <new>

namespace tgauge::cpu {
namespace {

/// On each side of each storage. A multiple of any page size, and wide enough for a stray row.
constexpr size_t kGuardBytes = size_t{64} << 10;

size_t in_whole_pages(size_t bytes) {
  const size_t page = sysconf(_SC_PAGESIZE);
  return (bytes + page - 1) / page * page;
}

}  // namespace

Arena::Arena(const Ints& sizes) {
  size_t total = 2 * kGuardBytes;
  for (const int64_t size : sizes)
    total += size == 0 ? 0 : kGuardBytes + in_whole_pages(size) + kGuardBytes;
  void* start = mmap(nullptr, total, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) throw std::bad_alloc();
  mapping_ = {static_cast<char*>(start), Unmap{total}};

  char* next = mapping_.get() + (2 * kGuardBytes);
  for (const int64_t size : sizes) {
    pages_.emplace_back(size == 0 ? mapping_.get() + kGuardBytes : next + kGuardBytes,
                        in_whole_pages(size));
    if (size == 0) continue;
    next += kGuardBytes + pages_.back().size() + kGuardBytes;
    set_writable(pages_.size() - 1, true);
  }
}

void Arena::Unmap::operator()(char* start) const { munmap(start, bytes); }

void Arena::set_writable(size_t storage, bool writable) {
  const int access = writable ? PROT_READ | PROT_WRITE : PROT_READ;
  if (pages_[storage].empty()) return;
  if (mprotect(pages_[storage].data(), pages_[storage].size(), access) < 0) throw std::bad_alloc();
}

std::optional<size_t> Arena::owner_of(const char* address) const {
  for (size_t storage = 0; storage < pages_.size(); ++storage) {
    const char* start = pages_[storage].data();
    const char* end = start + pages_[storage].size();
    if (start != end && address >= start - kGuardBytes && address < end + kGuardBytes)
      return storage;
  }
  return std::nullopt;
}

}  // namespace tgauge::cpu
