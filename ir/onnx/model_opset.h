#pragma once

#include <string_view>

namespace tgauge {

/// The opset that a serialised model names. Its case may have a later one.
int model_opset(std::string_view model);

}  // namespace tgauge
