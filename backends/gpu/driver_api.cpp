#include "backends/gpu/driver_api.h"

#include <dlfcn.h>

#include <cstdlib>

#include "ir/base/error.h"
#include "simulator/device.h"

namespace tgauge::gpu {
namespace {

using Kind = DeviceError::Kind;

Kind kind_of(std::string_view error) {
  const auto has = [&](std::string_view part) {
    return error.find(part) != std::string_view::npos;
  };
  if (has("OUT_OF_MEMORY") || has("UNSUPPORTED_PTX_VERSION")) return Kind::Unsupported;
  if (has("PTX") || has("IMAGE")) return Kind::BadModule;
  if (has("ADDRESS")) return Kind::Memory;
  return has("INVALID") ? Kind::BadCall : Kind::Execution;
}

void* open_driver() {
  const char* chosen = std::getenv("TGAUGE_CUDA_DRIVER");
  void* library = dlopen(chosen != nullptr ? chosen : "libcuda.so.1", RTLD_NOW);
  if (library == nullptr) reject("NVIDIA's driver can't be loaded ({})", dlerror());
  return library;
}

}  // namespace

DriverApi::DriverApi() : library_(open_driver()) {}

void* DriverApi::symbol(const char* name) const {
  void* found = dlsym(library_, name);
  if (found == nullptr)
    throw DeviceError(Kind::Unsupported, fmt::format("the driver has no {}; update it", name));
  return found;
}

void DriverApi::check(const char* name, int result, std::string_view details) const {
  if (result == 0) return;
  const char* known = nullptr;
  const std::string error =
      result_of("cuGetErrorName", result, &known) == 0 ? known : std::to_string(result);
  const Kind kind = kind_of(error);
  // A kernel's fault comes out of whichever call is next, so that call's name would only mislead.
  const bool is_of_call = kind != Kind::Memory && kind != Kind::Execution;
  throw DeviceError(kind, fmt::format("{} gave {}{}{}", is_of_call ? name : "the GPU", error,
                                      details.empty() ? "" : ": ", details));
}

}  // namespace tgauge::gpu
