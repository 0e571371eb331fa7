#include "reference/undefined.h"

#include <fmt/core.h>

#include "ir/graph/printer.h"

namespace tgauge {

Undefined located(const Undefined& cause, const Graph& graph, size_t position) {
  const Node& node = graph.nodes()[position];
  const std::string place = describe_node(position, node.op.name(), node.name);
  if (node.op.def().count != nullptr && !cause.certain)
    return {fmt::format("rounding may change the length that {} gives", place), false};
  return {fmt::format("{} {} undefined on these inputs: {}", place, cause.certain ? "is" : "may be",
                      cause.what()),
          cause.certain};
}

}  // namespace tgauge
