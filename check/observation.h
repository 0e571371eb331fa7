#pragma once

#include <functional>

#include "ir/onnx/import.h"
#include "targets/compiler.h"

/// Learning from a compiler what the ops that we lack give, without blaming its faults on the
/// model.
namespace tgauge {

/// An `Observer` that uses ONNX Runtime without optimisation, if that is installed.
std::vector<Tensor> observe_on_onnxruntime(const std::string& model,
                                           const std::vector<NamedTensor>& inputs, int outputs);

/// Runs models on `target`, which must outlive it, and throws `RunError` for a finding. Null if the
/// target doesn't read ONNX.
Observer observer_on(Compiler& compiler);

using ModelImport = std::function<Imported(const Observer&)>;

/// Calls `import` with `target`. If the target fails, or gives results that don't fit the model,
/// ONNX Runtime stands in, so that checking the case shows the failure. If that can't either, the
/// target runs the file `model` whole, and its failure there is thrown as a `RunError`.
Imported import_observing(const fs::path& model, const Observer& target, const ModelImport& import);

}  // namespace tgauge
