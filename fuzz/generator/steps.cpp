#include "fuzz/generator/steps.h"

#include <algorithm>

#include "fuzz/generator/gpu_steps.h"
#include "ir/base/error.h"
#include "ir/graph/gradient.h"
#include "ir/graph/naming.h"
#include "ir/ops/geometry.h"
#include "ir/routine/walk.h"
#include "targets/builtin/queries.h"

namespace tgauge {
namespace {

/// In a large graph, more would only take longer.
constexpr double kMostNodesScheduled = 24;

/// The sizes of the loops that a node is likely to have inside those of its result.
Shape inner_shape(const Graph& graph, const Node& node) {
  using enum Op;
  const Call call = graph.call(node);
  Shape shape;
  switch (*node.op.def().primitive) {
    case ScatterElements: return call.shape(1);

    case MatMul: return {call.shape().back()};
    case MaxPool: return node.op.ints("kernel_shape");
    case Conv:
    case ConvTranspose: return {call.shape(1).begin() + 1, call.shape(1).end()};
    default:
      if (node.op.def().family != Family::Reducing) return {};
      // A scan keeps its axis.
      if (node.op.find("keepdims") == nullptr) return {call.shape()[call.axis()]};
      for (const int64_t axis : reduced_axes(call)) shape.push_back(call.shape()[axis]);
      return shape;
  }
}

std::vector<std::string> loops_over(std::string_view prefix, const Shape& shape) {
  std::vector<std::string> loops;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] > 1) loops.push_back(std::string(prefix) + std::to_string(axis));
  }
  return loops;
}

void add_nests(const routine::Routine& program, const routine::Block& block,
               std::vector<std::string>& open, std::vector<LikelyNest>& nests) {
  for (const routine::Stmt& stmt : block) {
    const auto* loop = stmt.as<routine::Loop>();
    if (loop != nullptr) open.push_back(program.counters[loop->counter]);
    if (stmt.as<routine::Assign>() != nullptr && !open.empty())
      nests.push_back({{open.begin(), open.end() - 1}, {open.back()}});
    for (const routine::Block* inner : blocks_of(stmt)) add_nests(program, *inner, open, nests);
    if (loop != nullptr) open.pop_back();
  }
}

/// Of a loop program, the loops around some of its statements.
std::vector<LikelyNest> likely_nests(const Graph& graph, const Node& node, Choices& choose) {
  constexpr size_t kMostNests = 2;
  if (node.op.bodies().empty()) {
    return {{loops_over("i", graph.type(node.results.front()).shape),
             loops_over("r", inner_shape(graph, node))}};
  }
  std::vector<LikelyNest> nests;
  std::vector<std::string> open;
  for (const Body& body : node.op.bodies())
    add_nests(*body.program, body.program->body, open, nests);
  choose.shuffle(nests);
  nests.resize(std::min(nests.size(), kMostNests));
  return nests;
}

/// The nodes that steps can name. Those of a backward pass are the built-in compiler's own. If it
/// can't make them, the case fails without steps too.
Graph schedulable(const Case& generated, const Policy& policy) {
  if (gradient_node(generated.graph) == nullptr) return named_primitives(generated.graph);
  return builtin::lowered_graph(generated, policy.contract).value_or(Graph());
}

/// Draws the steps of one node of a graph of named primitives.
class Proposer {
 public:
  Proposer(const Graph& graph, const Node& node, const LikelyNest& nest, Choices& choose)
      : graph_(graph), node_(node), choose_(choose), loops_(nest.outer) {
    std::ranges::copy(nest.inner, std::back_inserter(loops_));
    if (node.op.find("group") != nullptr)
      std::ranges::move(loops_over("g", {node.op.integer("group")}), std::back_inserter(loops_));
  }

  /// Up to `most` of them, with their kinds drawn by `weights`.
  void add(int64_t most, std::span<const double> weights, std::vector<Step>& steps) {
    for (int64_t left = choose_.between(1, most); left > 0; --left) {
      if (std::optional<Step> step = draw(static_cast<StepKind>(choose_.weighted(weights))))
        steps.push_back(std::move(*step));
    }
  }

 private:
  std::optional<Step> draw(StepKind kind) {
    using enum StepKind;
    Step step{kind, graph_.value(node_.results.front()).name};
    const StepForm& form = step_forms()[static_cast<size_t>(kind)];
    if (loops_.size() < form.loops.least) return std::nullopt;
    std::vector<std::string> shuffled = loops_;
    choose_.shuffle(shuffled);
    shuffled.resize(kind == Reorder ? choose_.between(2, std::min<int64_t>(std::ssize(loops_), 6))
                                    : form.loops.least);
    step.loops = std::move(shuffled);
    if (kind == Fuse && !node_.op.bodies().empty() && choose_.chance(0.8))
      step.loops = {choose_.one_of(loops_)};
    step.masked = form.has_tail && choose_.chance(0.5);

    if (kind < Inline) return with_layout(std::move(step));
    if (kind == Fuse && choose_.chance(0.4)) step.sizes = {choose_.between(1, 3)};
    if (kind == Vectorise) {
      if (choose_.chance(0.5)) step.loops = {loops_.back()};
      if (choose_.chance(0.6)) step.sizes = {choose_.one_of<int64_t>({2, 4, 4, 8})};
    }
    if (kind == Threads) step.sizes = {choose_.one_of<int64_t>({32, 48, 64, 160, 512, 1024})};
    if (kind == Stream) step.sizes = {choose_.between(2, 4)};
    if (kind == Tma)
      step.sizes = {choose_.between(1, 3), choose_.one_of<int64_t>({16, 32, 64, 128})};
    if (form.has_value) step.value = graph_.value(own_value()).name;
    if (kind == Split || kind == Tile) {
      for (const std::string& loop : step.loops) {
        step.sizes.push_back(choose_.one_of<int64_t>({2, 2, 3, 4, 5, 8, 16}));
        const auto place = std::ranges::find(loops_, loop);
        *place = loop + "i";
        loops_.insert(place, loop + "o");
      }
    }
    return step;
  }

  /// The node's result, or an operand that has a name.
  ValueId own_value() {
    const ValueId operand = choose_.one_of(node_.operands);
    const bool is_named = operand != kOmitted && !graph_.value(operand).name.empty();
    return is_named && choose_.chance(0.5) ? operand : node_.results.front();
  }

  std::optional<Step> with_layout(Step step) {
    const Value& value = graph_.value(own_value());
    if (value.type.rank() < 2) return std::nullopt;
    step.at = value.name;
    if (step.kind == StepKind::PadRows) step.sizes = {choose_.one_of<int64_t>({2, 3, 4, 8, 16})};
    if (step.kind == StepKind::Layout) {
      step.sizes = count_up(0, value.type.rank());
      choose_.shuffle(step.sizes);
    }
    return step;
  }

  const Graph& graph_;
  const Node& node_;
  Choices& choose_;
  /// As they would be if no step were refused.
  std::vector<std::string> loops_;
};

/// As with ops, a case may draw from only a few kinds, so that they pile up on one nest.
auto draw_weights(const Policy& policy, Processor processor, Choices& choose) {
  auto weights = policy.step_weights;
  for (const StepForm& form : step_forms()) {
    if (!is_taken_by(form.kind, processor)) weights[static_cast<size_t>(form.kind)] = 0;
  }
  if (choose.chance(policy.swarm_chance)) {
    const size_t kept = choose.weighted(weights);
    for (size_t kind = 0; kind < weights.size(); ++kind)
      weights[kind] *= kind == kept || choose.chance(0.3) ? 1 : 0;
  }
  return weights;
}

}  // namespace

Choices step_choices(uint64_t seed, uint64_t index) { return {~seed, index}; }

void propose_steps(Case& generated, const Policy& policy, Processor processor) {
  const Origin origin = generated.origin.value_or(Origin());
  Choices choose = step_choices(origin.seed, origin.index);
  propose_steps(generated, policy, processor, choose);
}

void propose_steps(Case& generated, const Policy& policy, Processor processor, Choices& choose) {
  double chance = choose.one_of(policy.scheduling_chances);
  if (chance == 0) return;

  const auto weights = draw_weights(policy, processor, choose);
  generated.graph = with_names(generated.graph);
  const Graph graph = schedulable(generated, policy);
  if (graph.nodes().empty()) return;
  chance = std::min(chance, kMostNodesScheduled / static_cast<double>(graph.nodes().size()));
  for (const Node& node : graph.nodes()) {
    const bool has_body = !node.op.bodies().empty();
    const bool is_deep = has_body || !inner_shape(graph, node).empty();
    // A GPU has most ways to run a reduction, and a loop program has most dependences.
    const bool is_favoured = has_body || (processor == Processor::Gpu && is_deep);
    if (!choose.chance(is_favoured ? std::min(3 * chance, 1.0) : chance)) continue;
    const double recipe_chance = policy.recipe_chance * (is_favoured && !has_body ? 2 : 1);
    for (const LikelyNest& nest : likely_nests(graph, node, choose)) {
      if (processor == Processor::Gpu && choose.chance(recipe_chance)) {
        std::ranges::move(draw_gpu_recipe(graph, node, nest, choose),
                          std::back_inserter(generated.schedule.steps));
        if (choose.chance(0.7)) continue;
      }
      // A nest with more loops has more to get wrong.
      Proposer(graph, node, nest, choose).add(is_deep ? 5 : 2, weights, generated.schedule.steps);
    }
  }
}

}  // namespace tgauge
