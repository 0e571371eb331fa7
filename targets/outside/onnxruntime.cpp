#include "targets/outside/onnxruntime.h"

#include "targets/outside/python.h"

namespace tgauge {
namespace {

class OnnxRuntime final : public PythonTarget {
 public:
  explicit OnnxRuntime(const TargetOptions& options)
      : PythonTarget(options, "adapters/ort.py", options.argument(), "onnxruntime") {}

  std::string culprit(const Parts& needed) const override {
    return needed.empty() ? "none/kernel" : PythonTarget::culprit(needed);
  }

 protected:
  fs::path standalone_adapter() const override { return "adapters/peers/ort_session.py"; }
};

}  // namespace

std::unique_ptr<Target> make_onnxruntime_target(const TargetOptions& options) {
  return std::make_unique<OnnxRuntime>(options);
}

}  // namespace tgauge
