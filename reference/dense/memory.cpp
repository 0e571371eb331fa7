#include "reference/dense/memory.h"

#include <malloc.h>
#include <sys/mman.h>

#include <new>

namespace tgauge::reference {

void keep_freed_memory() {
  mallopt(M_MMAP_THRESHOLD, 16 << 20);
  mallopt(M_TRIM_THRESHOLD, 48 << 20);
}

void prefer_huge_pages(void* memory, size_t bytes) {
  constexpr size_t kHugePage = size_t{1} << 21U;
  if (bytes >= 2 * kHugePage && std::align(kHugePage, kHugePage, memory, bytes) != nullptr)
    madvise(memory, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
}

std::shared_ptr<double> room_for_doubles(int64_t count) {
  auto* memory = static_cast<double*>(operator new(count * sizeof(double)));
  prefer_huge_pages(memory, count * sizeof(double));
  return {memory, [](double* own) { operator delete(own); }};
}

}  // namespace tgauge::reference
