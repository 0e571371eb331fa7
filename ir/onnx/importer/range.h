#pragma once

#include "ir/onnx/importer/draft.h"

namespace tgauge::importer {

/// The result of a Range, called `name`. Floats are added up in the dtype `working`. It is a
/// constant where every legal evaluation gives the same, and else an `Unspecified` value.
ValueId add_range(const Tensor& start, const Tensor& limit, const Tensor& delta, DType working,
                  const std::string& name, Draft& draft);

}  // namespace tgauge::importer
