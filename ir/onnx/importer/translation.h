#pragma once

#include <string_view>

#include "ir/onnx/importer/draft.h"
#include "ir/onnx/importer/model_node.h"

namespace tgauge::importer {

/// Whether import knows an op of ONNX's default domain.
bool can_translate(std::string_view op);

/// Adds the node to the draft, and gives the values of its results.
ValueIds translate(ModelNode node, Draft& draft);

}  // namespace tgauge::importer
