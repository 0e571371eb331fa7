#pragma once

#include "ir/onnx/importer/draft.h"
#include "ir/onnx/importer/model_node.h"

namespace tgauge::importer {

/// Rewrites a node whose meaning depends on the model's opset or on the draft's conventions, in
/// the cases where that shows. The node must fit its row of the op table already.
void settle_meaning(ModelNode& node, Draft& draft);

}  // namespace tgauge::importer
