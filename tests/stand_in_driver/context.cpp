#include "tests/stand_in_driver/context.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <mutex>

namespace tgauge::gpu::stand_in {
namespace {

thread_local CUcontext current_context = nullptr;

bool is_told_to_fail(std::string_view function) {
  const char* name = std::getenv("STAND_IN_FAIL");
  return name != nullptr && name == function;
}

CUresult result_of(DeviceError::Kind kind) {
  switch (kind) {
    case DeviceError::Kind::BadModule: return CUDA_ERROR_INVALID_PTX;
    case DeviceError::Kind::Unsupported: return CUDA_ERROR_NOT_SUPPORTED;
    default: return CUDA_ERROR_INVALID_VALUE;
  }
}

CUresult guarded(std::string_view function, const std::function<CUresult()>& body) {
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  if (is_told_to_fail(function)) return CUDA_ERROR_UNKNOWN;
  try {
    return body();
  } catch (const DeviceError& error) {
    fmt::print(stderr, "stand-in driver: {}: {}\n", function, error.what());
    const bool in_memory = error.kind == DeviceError::Kind::Memory;
    if (!in_memory && error.kind != DeviceError::Kind::Execution) return result_of(error.kind);
    // A GPU would only have queued the work, so a later call is the first to know.
    context().fault = in_memory ? CUDA_ERROR_ILLEGAL_ADDRESS : CUDA_ERROR_LAUNCH_FAILED;
    return CUDA_SUCCESS;
  }
}

CUresult with_device(std::string_view function, CUdevice device,
                     const std::function<CUresult()>& body) {
  return with_driver(function, [&] { return device == 0 ? body() : CUDA_ERROR_INVALID_DEVICE; });
}

}  // namespace

CUctx_st& context() {
  static CUctx_st only;
  return only;
}

bool is_loaded(CUfunction function) {
  return context().module &&
         std::ranges::any_of(context().module->functions,
                             [&](const auto& named) { return &named.second == function; });
}

CUresult with_driver(std::string_view function, const std::function<CUresult()>& body) {
  return guarded(function, [&] { return context().device ? body() : CUDA_ERROR_NOT_INITIALIZED; });
}

CUresult with_context(std::string_view function, const std::function<CUresult()>& body) {
  return with_driver(function, [&] {
    if (current_context == nullptr) return CUDA_ERROR_INVALID_CONTEXT;
    return context().fault != CUDA_SUCCESS ? context().fault : body();
  });
}

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
extern "C" {

CUresult cuInit(unsigned flags) {
  return guarded(__func__, [&] {
    if (flags != 0) return CUDA_ERROR_INVALID_VALUE;
    const char* chosen = std::getenv("STAND_IN_ARCHITECTURE");
    const int architecture =
        chosen != nullptr ? static_cast<int>(std::strtol(chosen, nullptr, 10)) : 90;
    if (architecture == 0) return CUDA_ERROR_NO_DEVICE;
    if (!context().device) context().device = make_simulator({architecture});
    return CUDA_SUCCESS;
  });
}

CUresult cuGetErrorName(CUresult error, const char** name) {
#define NAMED(result) \
  {                   \
    result, #result   \
  }
  static const std::map<CUresult, const char*> names{
      NAMED(CUDA_SUCCESS),
      NAMED(CUDA_ERROR_INVALID_VALUE),
      NAMED(CUDA_ERROR_OUT_OF_MEMORY),
      NAMED(CUDA_ERROR_NOT_INITIALIZED),
      NAMED(CUDA_ERROR_NO_DEVICE),
      NAMED(CUDA_ERROR_INVALID_DEVICE),
      NAMED(CUDA_ERROR_INVALID_CONTEXT),
      NAMED(CUDA_ERROR_INVALID_PTX),
      NAMED(CUDA_ERROR_INVALID_HANDLE),
      NAMED(CUDA_ERROR_NOT_FOUND),
      NAMED(CUDA_ERROR_ILLEGAL_ADDRESS),
      NAMED(CUDA_ERROR_LAUNCH_FAILED),
      NAMED(CUDA_ERROR_NOT_SUPPORTED),
      NAMED(CUDA_ERROR_UNKNOWN),
  };
#undef NAMED
  *name = nullptr;
  return guarded(__func__, [&] {
    if (!names.contains(error)) return CUDA_ERROR_INVALID_VALUE;
    *name = names.at(error);
    return CUDA_SUCCESS;
  });
}

CUresult cuDeviceGetCount(int* count) {
  return with_driver(__func__, [&] {
    *count = 1;
    return CUDA_SUCCESS;
  });
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return with_device(__func__, ordinal, [&] {
    *device = ordinal;
    return CUDA_SUCCESS;
  });
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  return with_device(__func__, device, [&] {
    const int architecture = context().device->architecture();
    switch (attribute) {
      case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: *value = architecture / 10; break;
      case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: *value = architecture % 10; break;
      default: return CUDA_ERROR_NOT_SUPPORTED;
    }
    return CUDA_SUCCESS;
  });
}

CUresult cuDeviceGetName(char* name, int size, CUdevice device) {
  return with_device(__func__, device, [&] {
    if (size <= 0) return CUDA_ERROR_INVALID_VALUE;
    name[std::string_view("Tensorgauge stand-in").copy(name, size - 1)] = '\0';
    return CUDA_SUCCESS;
  });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* retained, CUdevice device) {
  return with_device(__func__, device, [&] {
    context().is_retained = true;
    *retained = &context();
    return CUDA_SUCCESS;
  });
}

CUresult cuCtxSetCurrent(CUcontext chosen) {
  return with_driver(__func__, [&] {
    if (chosen != nullptr && (chosen != &context() || !context().is_retained))
      return CUDA_ERROR_INVALID_CONTEXT;
    current_context = chosen;
    return CUDA_SUCCESS;
  });
}

CUresult cuCtxSynchronize() {
  return with_context(__func__, [] {
    context().device->synchronise();
    return CUDA_SUCCESS;
  });
}
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)

}  // namespace tgauge::gpu::stand_in
