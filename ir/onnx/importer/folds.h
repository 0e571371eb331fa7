#pragma once

#include <string_view>

#include "ir/onnx/importer/draft.h"
#include "ir/onnx/importer/model_node.h"

namespace tgauge::importer {

/// Gives the values that stand for a node's results. They are constants, as far as ONNX pins them
/// down.
using Fold = ValueIds (*)(ModelNode&, Draft&);

/// Null unless the op is folded away at import.
Fold find_fold(std::string_view op);

}  // namespace tgauge::importer
