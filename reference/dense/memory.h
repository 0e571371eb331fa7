#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace tgauge::reference {

/// For a program's start. The reference makes and drops large lists all the time, and by default
/// glibc hands each back to the kernel, so that it has to be faulted in again.
void keep_freed_memory();

/// Call this before large memory is first touched, which huge pages make several times cheaper.
void prefer_huge_pages(void* memory, size_t bytes);

/// The elements aren't initialised.
std::shared_ptr<double> room_for_doubles(int64_t count);

}  // namespace tgauge::reference
