#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ir/graph/graph.h"

namespace tgauge::mlir {

/// The graph as `@model`, and a `@main` that calls it on the inputs and prints each output element
/// on a line: its bits as an integer, after its value if it is a float. Throws `UnsupportedError`.
std::string module_text(const Graph& graph);

/// The most that `@main` prints, in bytes.
size_t most_printed(const Graph& graph);

/// The outputs, unless `printed` is not what `@main` should print.
std::optional<std::vector<Tensor>> read_outputs(const Graph& graph, const std::string& printed);

}  // namespace tgauge::mlir
