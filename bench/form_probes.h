#pragma once

#include <vector>

#include "ir/graph/graph.h"

namespace tgauge::bench {

/// Programs with inputs on which some form and the op's own formula part ways, which generated
/// cases seldom have.
std::vector<Graph> form_probes(DType dtype);

}  // namespace tgauge::bench
