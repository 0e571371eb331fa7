#include <cuda.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <vector>

#include "tests/support/catch.h"

namespace {

constexpr const char* kModule = R"(.version 8.6 .target sm_80 .address_size 64
.entry put(.param .u64 to, .param .u8 value) {
  .reg .b64 %to; .reg .b16 %value;
  ld.param.b64 %to, [to]; ld.param.b8 %value, [value]; st.global.b8 [%to], %value;
}
.entry stop() { trap; })";

using Results = std::vector<int>;

/// A driver's state lasts as long as its process, so each scenario has one of its own.
Results in_child(Results (*scenario)()) {
  std::array<int, 2> ends{};
  REQUIRE(pipe(ends.data()) == 0);
  const pid_t child = fork();
  if (child == 0) {
    const Results results = scenario();
    _exit(write(ends[1], results.data(), results.size() * sizeof(int)) < 0 ? 1 : 0);
  }
  close(ends[1]);
  Results results;
  for (int result = 0; read(ends[0], &result, sizeof result) > 0;) results.push_back(result);
  close(ends[0]);
  waitpid(child, nullptr, 0);
  return results;
}

struct Client {
  Client() {
    CUcontext context = nullptr;
    cuInit(0);
    cuDevicePrimaryCtxRetain(&context, 0);
    cuCtxSetCurrent(context);
    cuModuleLoadDataEx(&module, kModule, 0, nullptr, nullptr);
    cuMemAlloc(&bytes, 4);
    cuMemsetD8(bytes, 9, 4);
  }

  CUresult launch(const char* name, size_t offset, CUstream stream = nullptr,
                  unsigned shared_bytes = 0) {
    cuModuleGetFunction(&function, module, name);
    CUdeviceptr to = bytes + offset;
    char value = 5;
    std::array<void*, 2> arguments{&to, &value};
    return cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, shared_bytes, stream, arguments.data(),
                          nullptr);
  }

  CUmodule module = nullptr;
  CUfunction function = nullptr;
  CUdeviceptr bytes = 0;
};

TEST_CASE("calls need cuInit and then a context") {
  CHECK(in_child([] { return Results{cuCtxSynchronize(), cuInit(0), cuCtxSynchronize()}; }) ==
        Results{CUDA_ERROR_NOT_INITIALIZED, CUDA_SUCCESS, CUDA_ERROR_INVALID_CONTEXT});
}

TEST_CASE("the environment takes away the device or a function") {
  CHECK(in_child([] {
          setenv("STAND_IN_ARCHITECTURE", "0", 1);
          return Results{cuInit(0)};
        }) == Results{CUDA_ERROR_NO_DEVICE});
  CHECK(in_child([] {
          Client client;
          setenv("STAND_IN_FAIL", "cuMemFree_v2", 1);
          return Results{cuMemFree(client.bytes), cuCtxSynchronize()};
        }) == Results{CUDA_ERROR_UNKNOWN, CUDA_SUCCESS});
}

TEST_CASE("a kernel runs on what was set") {
  CHECK(in_child([] {
          Client client;
          CUstream blocking = nullptr;
          cuStreamCreate(&blocking, CU_STREAM_DEFAULT);
          client.launch("put", 1, blocking);
          std::array<char, 2> host{};
          cuMemcpyDtoHAsync(host.data(), client.bytes, host.size(), blocking);
          return Results{cuCtxSynchronize(),
                         host[0],
                         host[1],
                         cuMemFree(client.bytes),
                         cuModuleUnload(client.module),
                         cuMemFree(client.bytes)};
        }) == Results{CUDA_SUCCESS, 9, 5, CUDA_SUCCESS, CUDA_SUCCESS, CUDA_ERROR_INVALID_VALUE});
}

TEST_CASE("a fault shows at a later call, and stays") {
  CHECK(in_child([] {
          Client client;
          return Results{client.launch("put", 4), cuCtxSynchronize(), cuMemFree(client.bytes)};
        }) == Results{CUDA_SUCCESS, CUDA_ERROR_ILLEGAL_ADDRESS, CUDA_ERROR_ILLEGAL_ADDRESS});
  CHECK(in_child([] { return Results{Client().launch("stop", 0), cuCtxSynchronize()}; }) ==
        Results{CUDA_SUCCESS, CUDA_ERROR_LAUNCH_FAILED});
}

TEST_CASE("a non-blocking stream doesn't wait for a memset") {
  CHECK(in_child([] {
          Client client;
          CUstream stream = nullptr;
          cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING);
          return Results{client.launch("put", 0, stream), cuCtxSynchronize()};
        }) == Results{CUDA_SUCCESS, CUDA_ERROR_ILLEGAL_ADDRESS});
}

TEST_CASE("more than 48 KiB of shared memory must be asked for") {
  CHECK(in_child([] {
          Client client;
          return Results{
              client.launch("put", 0, nullptr, 50'000),
              cuFuncSetAttribute(client.function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                 50'000),
              client.launch("put", 0, nullptr, 50'000)};
        }) == Results{CUDA_ERROR_INVALID_VALUE, CUDA_SUCCESS, CUDA_SUCCESS});
}

}  // namespace
