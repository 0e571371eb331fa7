#pragma once

#include <functional>

#include "check/checker.h"
#include "ir/onnx/import.h"

/// Checking a case of any depth, such as a whole network.
namespace tgauge {

struct ModelRequest {
  bool explain = false;
  /// After each window.
  std::function<void(double share_done)> on_progress;
};

/// Runs the case whole. Where its enclosures grow too wide, it is judged in windows as well.
Outcome check_model(Checker& checker, const Case& subject, const ModelRequest& request = {});

/// An `Observer` that uses ONNX Runtime without optimisation, if that is installed.
std::vector<Tensor> observe_on_onnxruntime(const std::string& model,
                                           const std::vector<NamedTensor>& inputs, int outputs);

/// Runs models on `target`, which must outlive it, or on ONNX Runtime where the target fails. Null
/// if the target doesn't read ONNX.
Observer observer_on(Target& target);

}  // namespace tgauge
