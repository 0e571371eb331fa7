#pragma once

#include <cstdint>

namespace tgauge::reference {
namespace detail {

#ifdef __x86_64__
template <class Body>
[[gnu::target("avx2,fma"), gnu::flatten]] void avx2_loop(int64_t count, Body body) {
  for (int64_t i = 0; i < count; ++i) body(i);
}

template <class Body>
[[gnu::target("avx512f,avx512dq,avx512vl"), gnu::flatten]] void avx512_loop(int64_t count,
                                                                            Body body) {
  for (int64_t i = 0; i < count; ++i) body(i);
}
#endif

}  // namespace detail

/// Calls `body(i)` for each i below `count`, in a loop that is compiled for wide vectors too. All
/// versions give the same bits. The body should capture by value, and have no branch.
template <class Body>
void vector_loop(int64_t count, Body body) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512vl")) return detail::avx512_loop(count, body);
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
    return detail::avx2_loop(count, body);
#endif
  for (int64_t i = 0; i < count; ++i) body(i);
}

}  // namespace tgauge::reference
