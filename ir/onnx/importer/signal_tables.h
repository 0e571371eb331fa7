#pragma once

#include "ir/onnx/importer/draft.h"
#include "ir/onnx/importer/model_node.h"

/// The folds of the ops that make tables for signal processing.
namespace tgauge::importer {

/// HannWindow, HammingWindow and BlackmanWindow.
ValueIds fold_window(ModelNode& node, Draft& draft);
ValueIds fold_mel_weights(ModelNode& node, Draft& draft);

}  // namespace tgauge::importer
