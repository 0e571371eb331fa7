#pragma once

#include <algorithm>

#include "fuzz/guided/entry.h"
#include "fuzz/guided/mutation/mutation.h"

namespace tgauge::guided {

inline std::string mutated_by_libfuzzer(std::string bytes) {
  constexpr size_t kMostGrowth = 32;
  const size_t size = bytes.size();
  bytes.resize(size + kMostGrowth);
  bytes.resize(LLVMFuzzerMutate(reinterpret_cast<uint8_t*>(bytes.data()), size, bytes.size()));
  return bytes;
}

/// The body of an `LLVMFuzzerCustomMutator`, for one of mutation.h's functions.
inline size_t mutate_in_place(decltype(mutated_text) mutation, uint8_t* data, size_t size,
                              size_t max_size, unsigned seed) {
  Random random(seed);
  const std::string mutant =
      mutation({reinterpret_cast<const char*>(data), size}, random, mutated_by_libfuzzer);
  if (mutant.size() > max_size) return LLVMFuzzerMutate(data, size, max_size);
  std::ranges::copy(mutant, data);
  return mutant.size();
}

}  // namespace tgauge::guided
