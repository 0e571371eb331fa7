#pragma once

#include "corpus/element_map.h"
#include "reports/html/markup.h"

namespace tgauge {

/// A square for each mark, in the tensor's own rows and columns where those fit.
html::Markup element_grid(const ElementMap& map);

}  // namespace tgauge
