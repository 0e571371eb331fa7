#include "judge/admission/plain_names.h"

#include <map>

#include "ir/graph/rewriter.h"

namespace tgauge::judge {
namespace {

using NewNames = std::map<std::string, std::string>;

/// A step may also name "y.2", a value on the way to the composite's result `y`.
bool rename(std::string& name, const NewNames& new_names) {
  const size_t dot =
      new_names.contains(name) ? name.size() : std::min(name.rfind('.'), name.size());
  const auto found = new_names.find(name.substr(0, dot));
  if (found == new_names.end() || name.find_first_not_of(".0123456789", dot) != std::string::npos)
    return false;
  name = found->second + name.substr(dot);
  return true;
}

}  // namespace

Case with_plain_names(const Case& test_case) {
  const Graph& graph = test_case.graph;
  Rewriter rewriter(graph);
  Builder& builder = rewriter.builder();
  const std::vector<int> uses = use_counts(graph);
  const auto is_kept = [&](ValueId id) {
    return uses[index_of(id)] > 0 || graph.producer(id) != nullptr;
  };
  for (const ValueId id : graph.leaves()) {
    if (is_kept(id)) builder.rename(rewriter[id], "");
  }
  for (const Node& node : graph.nodes()) {
    const Naming unnamed{std::vector<std::string>(node.results.size())};
    rewriter.replace(node.results, builder.add(node.op, rewriter[node.operands], unnamed));
  }

  const std::vector<std::string> before = value_names(graph);
  const std::vector<std::string> after = value_names(builder.graph());
  NewNames new_names;
  for (size_t position = 0; position < before.size(); ++position) {
    const auto id = static_cast<ValueId>(position);
    if (is_kept(id)) new_names[before[position]] = after[index_of(rewriter[id])];
  }

  Case plain{std::move(rewriter).finish(),
             {test_case.schedule.opt_level, test_case.schedule.passes}};
  // A step that names no value would be refused anyway.
  for (Step step : test_case.schedule.steps) {
    if (rename(step.at, new_names) && (step.value.empty() || rename(step.value, new_names)))
      plain.schedule.steps.push_back(std::move(step));
  }
  return plain;
}

}  // namespace tgauge::judge
