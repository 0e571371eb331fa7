#include "check/runs.h"

namespace tgauge {

Executable* CompiledOnce::for_run(const Case& test_case) {
  if (!checker_.capabilities().takes_any_shapes || test_case.onnx_source == nullptr) return nullptr;
  if (model_ == nullptr || *model_ != *test_case.onnx_source) {
    model_ = test_case.onnx_source;
    executable_ = checker_.compiler()
                      .compile(test_case, {checker_.contract_for(test_case), nullptr, time_limit_})
                      .executable;
  }
  return executable_.get();
}

}  // namespace tgauge
