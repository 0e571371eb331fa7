#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace tgauge::gpu {

/// NVIDIA's driver, opened when it is first needed, so that building needs no toolkit.
/// `$TGAUGE_CUDA_DRIVER` names another library to open in its place.
class DriverApi {
 public:
  /// Rejects a machine without the driver.
  DriverApi();

  /// The `CUresult` of a function, given its versioned name. The arguments must have the widths of
  /// its parameters in cuda.h. Without that header the types agree only in the C ABI, as `int` does
  /// with an enum, so the sanitizer that compares their C++ names doesn't apply.
  template <class... Arguments>
  [[clang::no_sanitize("function")]] int result_of(const char* name, Arguments... arguments) const {
    return reinterpret_cast<int (*)(Arguments...)>(symbol(name))(arguments...);
  }

  /// Throws a `DeviceError` unless it succeeds.
  template <class... Arguments>
  void call(const char* name, Arguments... arguments) const {
    check(name, result_of(name, arguments...));
  }

  void check(const char* name, int result, std::string_view details = {}) const;

 private:
  void* symbol(const char* name) const;

  void* library_;
};

}  // namespace tgauge::gpu
