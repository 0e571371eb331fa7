#pragma once

#include <string_view>

#include "ir/onnx/importer/draft.h"
#include "ir/onnx/importer/model_node.h"

namespace tgauge::importer {

/// Rewrites a node of an old opset, or one with parts that have no effect, as the op table has it.
/// That may add nodes in front of it.
void respell(ModelNode& node, Draft& draft);

/// Whether `respell` has a rule for the op.
bool has_respelling(std::string_view op);

}  // namespace tgauge::importer
