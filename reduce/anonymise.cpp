#include "reduce/anonymise.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <random>

#include "ir/base/finite_range.h"
#include "ir/routine/routine.h"
#include "reduce/steps/steps.h"
#include "reference/undefined.h"

namespace tgauge {
namespace {

constexpr int kDraws = 24;

/// The power of two at or beyond `value`, which says little about it.
double coarse(double value) {
  return value == 0 ? 0 : std::copysign(std::exp2(std::ceil(std::log2(std::abs(value)))), value);
}

/// Numbers in about the range of the old ones. NaN and infinities stay where they are.
Tensor redrawn(const Tensor& data, std::mt19937_64& random) {
  std::vector<double> values = data.reals();
  auto [least, most] = finite_range(values);
  const bool is_real = is_float(data.dtype());
  if (is_real) {
    const double largest = float_format(data.dtype()).max_finite;
    least = std::max(least < 0 ? coarse(least) : coarse(least) / 2, -largest);
    most = std::min(most > 0 ? coarse(most) : coarse(most) / 2, largest);
  }
  for (double& value : values) {
    const double share = static_cast<double>(random() >> 11U) * 0x1p-53;
    if (!std::isfinite(value)) continue;
    value = (least * (1 - share)) + (most * share);
    if (!is_real) value = std::round(value);
  }
  return Tensor::from_reals(data.type(), values);
}

/// For each value, by id: whether it is a constant that belongs to the program's structure.
std::vector<bool> structural_constants(const Graph& graph) {
  std::vector<bool> structural(graph.values().size());
  for (const ValueId id : graph.constants()) {
    const Tensor& data = graph.data(id);
    structural[index_of(id)] = data.size() == 0 || data.all_equal(data.real(0));
  }
  for (const Node& node : graph.nodes()) {
    // A loop program's integers are indices and bounds.
    for (const ValueId id : is_loops(node) ? node.operands : ValueIds()) {
      if (!is_float(graph.type(id).dtype)) structural[index_of(id)] = true;
    }
    if (node.op.def().internal && !is_opaque(node)) continue;
    if (node.op.def().family != Family::Irregular || !node.has_operand(1)) continue;
    if (graph.constant(node.operands[1]) != nullptr) structural[index_of(node.operands[1])] = true;
  }
  return structural;
}

/// Without its comments and the names of its tensors. Steps need those of the counters.
Operation unnamed(const Node& node) {
  if (!is_loops(node)) return node.op;
  routine::Routine program = node.op.program();
  for (const auto& [name, type, kind] : std::exchange(program.tensors, {}))
    program.add_tensor("t" + std::to_string(program.tensors.size()), type, kind);
  return Operation(std::move(program));
}

Graph unnamed(const Graph& graph, std::mt19937_64& random) {
  const std::vector<bool> structural = structural_constants(graph);
  Rewriter rewriter(graph);
  Builder& builder = rewriter.builder();
  for (const ValueId id : graph.leaves()) {
    Tensor data = structural[index_of(id)] ? graph.data(id) : redrawn(graph.data(id), random);
    rewriter.replace(id, graph.constant(id) != nullptr ? builder.constant(std::move(data))
                                                       : builder.input(std::move(data)));
  }
  for (const Node& node : graph.nodes()) {
    rewriter.replace(node.results, builder.add(unnamed(node), rewriter[node.operands],
                                               {std::vector<std::string>(node.results.size())}));
  }
  return std::move(rewriter).finish();
}

/// The steps, with the names that `plain` has where they have those of `graph`. What lies inside a
/// composite is named after its result and a dot. A step that names nothing goes.
std::vector<Step> renamed(const std::vector<Step>& steps, const Graph& graph, const Graph& plain) {
  const std::vector<std::string> old_names = value_names(graph);
  const std::vector<std::string> new_names = value_names(plain);
  std::map<std::string, std::string> names = {{"", ""}};
  const auto pair_up = [&](const ValueIds& before, const ValueIds& after) {
    for (size_t i = 0; i < before.size(); ++i)
      names[old_names[index_of(before[i])]] = new_names[index_of(after[i])];
  };
  pair_up(graph.leaves(), plain.leaves());
  for (size_t i = 0; i < graph.nodes().size(); ++i)
    pair_up(graph.nodes()[i].results, plain.nodes()[i].results);

  const auto rename = [&](std::string& name) {
    size_t end = name.size();
    while (end != std::string::npos && end > 0 && !names.contains(name.substr(0, end)))
      end = name.rfind('.', end - 1);
    if (end == std::string::npos || (end == 0 && !name.empty())) return false;
    name = names[name.substr(0, end)] + name.substr(end);
    return true;
  };
  std::vector<Step> kept;
  for (Step step : steps) {
    if (rename(step.at) && rename(step.value)) kept.push_back(std::move(step));
  }
  return kept;
}

bool is_defined(const Graph& graph, const Contract& contract) {
  try {
    values_node_by_node(graph, contract);
    return true;
  } catch (const Undefined&) {
    return false;
  }
}

}  // namespace

std::optional<Case> anonymised(const Case& subject, const Contract& contract,
                               const std::function<bool(const Case&)>& test) {
  // The same case gives the same file.
  std::mt19937_64 random(subject.graph.values().size());
  for (int draw = is_costly(subject.graph) ? 2 : kDraws; draw > 0; --draw) {
    Case candidate{unnamed(subject.graph, random), subject.schedule, subject.contract,
                   subject.opset};
    candidate.schedule.steps = renamed(subject.schedule.steps, subject.graph, candidate.graph);
    if (candidate.contract && find_contract(candidate.contract->name) == nullptr)
      candidate.contract->name = "custom";
    if (is_defined(candidate.graph, contract) && test(candidate)) return candidate;
  }
  return std::nullopt;
}

}  // namespace tgauge
