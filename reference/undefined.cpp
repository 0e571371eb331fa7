#include "reference/undefined.h"

#include <fmt/core.h>

#include "ir/graph/printer.h"

namespace tgauge {

Undefined located(const Undefined& cause, const Graph& graph, size_t position) {
  const Node& node = graph.nodes()[position];
  return {fmt::format("{} {} undefined on these inputs: {}",
                      describe_node(position, node.op.name(), node.name),
                      cause.certain ? "is" : "may be", cause.what()),
          cause.certain};
}

}  // namespace tgauge
