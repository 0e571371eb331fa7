// Kernels that copy through tensor maps, of 32-bit elements.
#include "faults.h"

#define KERNEL extern "C" __global__ void

struct alignas(64) Map {
  unsigned long long opaque[16];
};
using Mbarrier = unsigned long long;

__device__ unsigned shared(const void* pointer) { return __cvta_generic_to_shared(pointer); }

__device__ void fence_proxy() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }

__device__ void initialise(Mbarrier* barrier) {
  asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(shared(barrier)) : "memory");
  asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
  fence_proxy();
}

__device__ void expect(Mbarrier* barrier, int bytes) {
  asm volatile(
      "mbarrier.arrive.expect_tx.release.cta.shared::cta.b64 _, [%0], %1;" ::"r"(shared(barrier)),
      "r"(bytes)
      : "memory");
}

__device__ bool try_wait(Mbarrier* barrier, int parity) {
  int over;
  asm volatile(
      "{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %2; selp.b32 %0, 1, 0, p; }"
      : "=r"(over)
      : "r"(shared(barrier)), "r"(parity)
      : "memory");
  return over != 0;
}

__device__ void load(void* tile, const Map* map, int x, int y, Mbarrier* barrier) {
  asm volatile(
      "cp.async.bulk.tensor.2d.shared::cluster.global.tile.mbarrier::complete_tx::bytes "
      "[%0], [%1, {%2, %3}], [%4];" ::"r"(shared(tile)),
      "l"(map), "r"(x), "r"(y), "r"(shared(barrier))
      : "memory");
}

__device__ void store(const Map* map, int x, int y, const void* tile) {
  asm volatile(
      "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3];\n"
      "cp.async.bulk.commit_group;" ::"l"(map),
      "r"(x), "r"(y), "r"(shared(tile))
      : "memory");
}

__device__ void wait_for_stores() { asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory"); }

// Loads a box, with a thread for each element, and writes out the tile as it lies.
template <class Load>
__device__ void show_tile(int* out, Load start_load) {
  __shared__ __align__(1024) int tile[1024];
  __shared__ Mbarrier barrier;
  if (threadIdx.x == 0) initialise(&barrier);
  __syncthreads();
  if (threadIdx.x == 0) {
    expect(&barrier, 4 * blockDim.x);
    start_load(tile, &barrier);
  }
  while (!try_wait(&barrier, 0)) continue;
  out[threadIdx.x] = tile[threadIdx.x];
}

KERNEL show_2d(const __grid_constant__ Map map, int* out, int x, int y) {
  show_tile(out, [&](int* tile, Mbarrier* barrier) { load(tile, &map, x, y, barrier); });
}

KERNEL show_5d(const __grid_constant__ Map map, int* out) {
  show_tile(out, [&](int* tile, Mbarrier* barrier) {
    asm volatile(
        "cp.async.bulk.tensor.5d.shared::cta.global.mbarrier::complete_tx::bytes "
        "[%0], [%1, {4, 1, 0, 1, 1}], [%2];" ::"r"(shared(tile)),
        "l"(&map), "r"(shared(barrier))
        : "memory");
  });
}

// Stores a box of 8 by 8, of which only the first 6 rows and 5 columns have values.
KERNEL store_clipped(const __grid_constant__ Map map) {
  __shared__ __align__(128) int tile[8][8];
  if (threadIdx.y < 6 && threadIdx.x < 5)
    tile[threadIdx.y][threadIdx.x] = 10 * threadIdx.y + threadIdx.x;
  __syncthreads();
  if (threadIdx.x + threadIdx.y != 0) return;
  fence_proxy();
  store(&map, 0, 0, tile);
  wait_for_stores();
}

// Each block doubles a column of boxes, 8 rows high, through a ring of two stages.
KERNEL double_tiles(const __grid_constant__ Map from, const __grid_constant__ Map to, int steps,
                    Fault fault) {
  __shared__ __align__(1024) int stages[2][512];
  __shared__ __align__(1024) int results[256];
  __shared__ Mbarrier full[2];
  const bool leads = threadIdx.x == 0;
  const int x = blockIdx.x * blockDim.x / 8;
  const int bytes = 4 * blockDim.x;
  Map copy = from;
  const auto fill = [&](int step) {
    expect(&full[step % 2], fault == Fault::TooManyBytes  ? 2 * bytes
                            : fault == Fault::TooFewBytes ? bytes / 2
                                                          : bytes);
    load(stages[step % 2] + (fault == Fault::MisalignedTile ? 4 : 0),
         fault == Fault::LocalMap ? &copy : &from,
         x + (fault == Fault::MisalignedCoordinate ? 1 : 0), 8 * step, &full[step % 2]);
  };

  if (leads) {
    initialise(&full[0]);
    initialise(&full[1]);
  }
  if (fault != Fault::NoBarrierAfterInit) __syncthreads();
  if (leads) {
    fill(0);
    fill(1);
  }
  for (int step = 0; step < steps; ++step) {
    Mbarrier* barrier = &full[step % 2];
    if (fault == Fault::WaitsOnce) {
      try_wait(barrier, step / 2 % 2);
    } else if (fault != Fault::NoWait) {
      while (!try_wait(barrier, fault == Fault::WrongParity ? 0 : step / 2 % 2)) continue;
    }
    results[threadIdx.x] = 2 * stages[step % 2][threadIdx.x];
    const bool refills = leads && step + 2 < steps + (fault == Fault::ExtraLoad ? 1 : 0);
    if (refills && fault == Fault::EarlyRefill) fill(step + 2);
    if (fault != Fault::NoProxyFence) fence_proxy();
    if (fault != Fault::NoBarrierBeforeStore) __syncthreads();
    if (leads) {
      store(&to, x, fault == Fault::NegativeStore ? -1 : 8 * step, results);
      if (fault != (step + 1 < steps ? Fault::NoWaitForStore : Fault::NoWaitForLastStore))
        wait_for_stores();
    }
    __syncthreads();
    if (refills) fill(step + 2);
  }
}
