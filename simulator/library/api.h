#pragma once

#include <cstdint>

/// The simulator as a C library, for python/tgauge_kernels/simulated.py. A process has one device,
/// with one stream. A call that can fail gives 0, or else 1 + its `DeviceError::Kind`.
extern "C" {

struct TgaugeSettings {
  /// For the order of blocks and warps.
  uint64_t seed;
  /// Warp instructions, for each launch that runs all its blocks.
  uint64_t step_limit;
  int32_t architecture;
  /// The threads that may share a launch's blocks.
  int32_t jobs;
  /// `SimulatorOptions::poison`, or -1 for none.
  int32_t poison;
  /// Run only a few of a launch's blocks, each for at most this many steps. 0 runs all.
  int32_t sampled_steps;
  /// Whether unordered writes of equal bytes are a race.
  int32_t equal_writes_race;
};

struct TgaugeLaunch {
  uint32_t grid[3];
  uint32_t block[3];
  uint32_t dynamic_shared_bytes;

  // The launch fills these in.
  /// Some block didn't run, or didn't run to its end.
  int32_t was_sampled;
  /// Of a sample: how many blocks ran, or 0 if one of them didn't run to its end.
  uint32_t finished_blocks;
  int32_t used_tensor_cores;
  /// An atomic or a reduction on global memory.
  int32_t used_global_atomics;
  uint64_t steps;
};

/// Memory and modules stay as they are.
void tgauge_configure(const TgaugeSettings* settings);
/// The message of the last call that failed.
const char* tgauge_error();

/// `host` is where the bytes lie until they are released. With `is_filled` they hold the poison.
/// Otherwise they are zeros, and take no memory until they are touched.
int tgauge_allocate(uint64_t bytes, const char* name, int is_filled, uint64_t* address,
                    void** host);
int tgauge_release(uint64_t address);
/// The host has written the allocation, so all of it counts as written before any later launch.
int tgauge_note_written(uint64_t address);
/// How many bytes the stores of kernels have written to it. A byte counts each time, and each block
/// of a sample counts as much as the busiest.
uint64_t tgauge_stored_bytes(uint64_t address);
/// A kernel's write to a protected allocation is an error, so its reads need no history.
int tgauge_protect(uint64_t address, int is_protected);

/// Earlier modules stay loaded, each with its own variables.
int tgauge_load(const char* ptx, int32_t* module);
int tgauge_variable(int32_t module, const char* name, uint64_t* address, void** host,
                    uint64_t* bytes);
/// `sizes` has room for `*count` of them, and `*count` becomes the kernel's own number.
int tgauge_parameter_sizes(int32_t module, const char* kernel, uint64_t* sizes, int32_t* count);
/// `arguments` has the bytes of each parameter, one after another and without padding.
int tgauge_launch(int32_t module, const char* kernel, const char* arguments, TgaugeLaunch* launch);

/// As `cuTensorMapEncodeTiled`. `settings` are its interleave, swizzle, L2 promotion and fill.
int tgauge_encode_tiled(char* map, uint32_t data_type, uint32_t rank, uint64_t base,
                        const uint64_t* dims, const uint64_t* strides, const uint32_t* box,
                        const uint32_t* element_strides, const uint32_t* settings);
}
