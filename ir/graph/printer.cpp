#include "ir/graph/printer.h"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>
#include "ir/routine/text.h"

namespace tgauge {

std::string preview(const Tensor& tensor) {
  constexpr int64_t kShown = 8;
  if (tensor.shape().empty()) return tensor.text(0);
  std::vector<std::string> parts;
  for (int64_t i = 0; i < std::min(tensor.size(), kShown); ++i) parts.push_back(tensor.text(i));
  if (tensor.size() > kShown) parts.push_back(fmt::format("... {} more", tensor.size() - kShown));
  return "[" + join(parts) + "]";
}

std::string describe_node(size_t position, std::string_view op, std::string_view name) {
  return fmt::format("node {} ({}{})", position, printable(op.substr(0, 80)),
                     name.empty() ? "" : " " + in_quotes(name));
}

std::string describe_node(const Graph& graph, size_t position) {
  const Node& node = graph.nodes()[position];
  return describe_node(position, op_name(node),
                       node.name.empty() ? graph.value(node.results.front()).name : node.name);
}

std::string to_string(const Graph& graph) {
  const std::vector<std::string> names = value_names(graph);
  const auto name = [&](ValueId id) {
    return id == kOmitted ? "_" : printable(names[index_of(id)]);
  };
  const auto typed = [&](ValueId id) { return name(id) + ": " + to_string(graph.type(id)); };
  const auto each = [](const ValueIds& ids, const auto& show) {
    std::vector<std::string> parts;
    for (const ValueId id : ids) parts.push_back(show(id));
    return parts;
  };

  std::string text;
  for (const ValueId id : graph.leaves()) {
    const Value& value = graph.value(id);
    text += fmt::format("{} {}{}\n", value.role == Role::Input ? "input" : "const", typed(id),
                        value.data ? " = " + preview(*value.data) : "");
  }
  for (const Node& node : graph.nodes()) {
    std::vector<std::string> arguments = each(node.operands, name);
    for (const auto& [key, value] : node.op.attrs()) {
      if (node.op.body(key) == nullptr)
        arguments.push_back(key + "=" + printable(to_string(value)));
    }
    text += fmt::format("{} = {}({})\n", join(each(node.results, typed)), node.op.name(),
                        join(arguments));
    for (const Body& body : node.op.bodies()) {
      std::istringstream program(to_string(*body.program));
      for (std::string line; std::getline(program, line);) text += "  " + line + "\n";
    }
  }
  return text + "return " + join(each(graph.outputs(), name)) + "\n";
}

}  // namespace tgauge
