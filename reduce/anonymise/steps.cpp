#include "reduce/anonymise/steps.h"

#include <algorithm>

namespace tgauge::anonymising {
namespace {

using NewNames = std::map<std::string, std::string>;

NewNames new_value_names(const Graph& graph, const Graph& plain) {
  const std::vector<std::string> old_names = value_names(graph);
  const std::vector<std::string> new_names = value_names(plain);
  NewNames names = {{"", ""}};
  const auto pair_up = [&](const ValueIds& before, const ValueIds& after) {
    for (size_t i = 0; i < before.size(); ++i)
      names[old_names[index_of(before[i])]] = new_names[index_of(after[i])];
  };
  pair_up(graph.leaves(), plain.leaves());
  for (size_t i = 0; i < graph.nodes().size(); ++i) {
    const Node& before = graph.nodes()[i];
    const Node& after = plain.nodes()[i];
    pair_up(before.results, after.results);
    if (!before.op.is(Op::Loops)) continue;
    for (size_t id = 0; const routine::Variable& local : before.op.program().tensors) {
      names.try_emplace(
          old_names[index_of(before.results[0])] + "." + local.name,
          new_names[index_of(after.results[0])] + "." + after.op.program().tensors[id++].name);
    }
  }
  return names;
}

/// The pipeline names what it makes of a value by adding a dot and one of these.
bool is_pipelines_suffix(std::string_view part) {
  const Names words = {"back", "dense", "local", "tile"};
  return std::ranges::count(words, part) > 0 ||
         (part.size() <= 4 && part.find_first_not_of("0123456789") == std::string_view::npos);
}

bool rename_value(std::string& name, const NewNames& names) {
  size_t end = name.size();
  while (!names.contains(name.substr(0, end))) {
    const size_t dot = name.rfind('.', end - 1);
    if (dot == std::string::npos || dot == 0 ||
        !is_pipelines_suffix(name.substr(dot + 1, end - dot - 1)))
      return false;
    end = dot;
  }
  name = names.at(name.substr(0, end)) + name.substr(end);
  return true;
}

/// Splitting a loop adds an "o" or an "i" to its name.
bool rename_loop(std::string& name, const CounterNames& counters) {
  if (is_plain_loop_name(name)) return true;
  for (size_t end = name.size(); end > 0; --end) {
    if (const auto found = counters.find(name.substr(0, end)); found != counters.end()) {
      name = found->second + name.substr(end);
      return true;
    }
    if (name[end - 1] != 'o' && name[end - 1] != 'i') break;
  }
  return false;
}

}  // namespace

std::vector<Step> renamed(const std::vector<Step>& steps, const Graph& graph, const Graph& plain,
                          const CounterNames& counters) {
  const NewNames names = new_value_names(graph, plain);
  std::vector<Step> kept;
  for (Step step : steps) {
    bool is_named = rename_value(step.at, names) && rename_value(step.value, names);
    for (std::string& loop : step.loops) is_named = is_named && rename_loop(loop, counters);
    if (is_named) kept.push_back(std::move(step));
  }
  return kept;
}

}  // namespace tgauge::anonymising
