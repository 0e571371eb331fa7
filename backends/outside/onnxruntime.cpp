#include "backends/outside/onnxruntime.h"

#include "backends/outside/python.h"

namespace tgauge {

std::unique_ptr<Target> make_onnxruntime_target(const TargetOptions& options) {
  return std::make_unique<PythonTarget>(options, "adapters/ort.py", options.argument(),
                                        "onnxruntime");
}

}  // namespace tgauge
