#include "backends/gpu/toolkit.h"

#include <cstdlib>
#include <vector>

#include "ir/base/error.h"
#include "ir/base/files.h"
#include "ir/base/text.h"
#include "targets/checkout.h"

namespace tgauge::gpu {
namespace {

fs::path libdevice_path() {
  const fs::path inside = "nvvm/libdevice/libdevice.10.bc";
  std::error_code ignored;
  for (const char* variable : {"TGAUGE_CUDA", "CUDA_HOME"}) {
    const char* folder = std::getenv(variable);
    if (folder == nullptr || *folder == '\0') continue;
    require(fs::exists(folder / inside, ignored),
            "${} has no {}; point it at a CUDA Toolkit, or unset it", variable, inside.string());
    return folder / inside;
  }
  std::vector<fs::path> folders = {"/usr/local/cuda"};
  if (const auto venv = checkout_venv()) folders.push_back(*venv / "cuda");
  for (const fs::path& folder : folders) {
    if (fs::exists(folder / inside, ignored)) return folder / inside;
  }
  reject(
      "GPU kernels need libdevice; run `./dev peers cuda`, or point $TGAUGE_CUDA at a CUDA "
      "Toolkit");
}

}  // namespace

const std::string& libdevice() {
  constexpr int64_t kMostBytes = int64_t{64} << 20;
  static const std::string bitcode = read_file(libdevice_path(), kMostBytes);
  return bitcode;
}

}  // namespace tgauge::gpu
