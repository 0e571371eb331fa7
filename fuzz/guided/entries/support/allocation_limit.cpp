// A few bytes of input may ask for gigabytes, within the limits of a case. The program answers that
// with `std::bad_alloc`, where AddressSanitizer's allocator would report it or take seconds.

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <new>

#include "ir/base/limits.h"

void* operator new(size_t bytes) {
  constexpr size_t kMostBytes = size_t{32} << 20U;
  if (bytes > tgauge::limits::kStoredBytes) {
    std::fputs("found: an allocation that no limit allows\n", stderr);
    std::abort();
  }
  void* memory = bytes <= kMostBytes ? std::malloc(std::max<size_t>(bytes, 1)) : nullptr;
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}

// The sanitizer's own forms of these would not match the one above.
void* operator new(size_t bytes, const std::nothrow_t&) noexcept { return std::malloc(bytes); }
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t) noexcept { std::free(memory); }
