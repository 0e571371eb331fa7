#include "fuzz/generator/inputs.h"

#include <algorithm>
#include <optional>

#include "fuzz/generator/choices.h"
#include "ir/base/error.h"
#include "ir/graph/rewriter.h"
#include "reference/reference.h"

namespace tgauge {
namespace {

/// A way to fill inputs. The later ones are duller, and defined for more ops.
struct Recipe {
  double least_real;
  double most_real;
  int64_t least_integer;
  int64_t most_integer;
  /// Integers count up, as the indices of a scatter must.
  bool counts = false;
};

constexpr std::array<Recipe, 7> kRecipes = {{
    {-1, 1, -9, 9},
    {0.125, 1, 1, 9},
    {0.125, 1, 0, 1},
    {0.125, 1, 1, 2},
    {0.125, 1, 0, 0, true},
    {1, 1, 1, 1},
    {1, 1, 0, 0},
}};

/// The enclosures of a deeper graph are too wide to say anything.
constexpr size_t kMostNodesInOneGo = 100;

Tensor filled_by(const Recipe& recipe, const TensorType& type, Random& random) {
  std::vector<double> values(type.size());
  const int64_t least =
      std::max(recipe.least_integer,
               static_cast<int64_t>(lowest(is_float(type.dtype) ? DType::I8 : type.dtype)));
  for (size_t i = 0; i < values.size(); ++i) {
    if (is_float(type.dtype)) {
      values[i] = recipe.least_real + ((recipe.most_real - recipe.least_real) * random.unit());
    } else if (type.dtype == DType::Bool) {
      values[i] = static_cast<double>(random.below(2));
    } else {
      values[i] = static_cast<double>(
          recipe.counts ? i : least + random.below(recipe.most_integer - least + 1));
    }
  }
  return Tensor::from_reals(type, values);
}

/// A mask gets ones, since other numbers overflow in attention.
bool is_mask(std::string_view name) { return lowercase(name).find("mask") != std::string::npos; }

bool is_finite(const Expectations& outputs) {
  return std::ranges::none_of(outputs, [](const Expectation& output) {
    return std::ranges::any_of(output.floats,
                               [](const auto& x) { return !std::isfinite(x.exact); });
  });
}

/// Only indices, shifts, integer arithmetic and casts to integers can be undefined.
Graph part_with_integers(const Graph& graph) {
  const auto is_integer = [&](ValueId id) {
    return id != kOmitted && kIntegers.contains(graph.type(id).dtype);
  };
  ValueIds results;
  for (const Node& node : graph.nodes()) {
    if (std::ranges::any_of(node.operands, is_integer) || is_integer(node.results.front()))
      results.push_back(node.results.front());
  }
  return cone_of(graph, results, UnusedInputs::Drop);
}

/// Taken on trust where it would be costly to tell. Throws `Undefined`.
bool is_finite(const Graph& graph, const Contract& contract) {
  try {
    if (graph.nodes().size() <= kMostNodesInOneGo && !is_costly(graph))
      return is_finite(fast_expectations(graph, contract));
  } catch (const Undefined& undefined) {
    if (undefined.certain) throw;
  }
  if (is_costly(graph)) {
    values_node_by_node(part_with_integers(graph), contract);
    return true;
  }
  const std::vector<Tensor> values = values_node_by_node(graph, contract);
  return std::ranges::all_of(graph.outputs(), [&](ValueId id) {
    return std::ranges::all_of(values[index_of(id)].reals(),
                               [](double x) { return std::isfinite(x); });
  });
}

}  // namespace

Tensor harmless_values(const TensorType& type, std::string_view name, bool decides_path,
                       int recipe) {
  constexpr std::array<Recipe, kHarmlessRecipes> kHarmless = {
      {{-1, 1, 0, 1}, {0.125, 1, 1, 1}, {0.125, 1, 0, 0}}};
  Random random(1);
  if (decides_path && is_mask(name)) return Tensor::filled(type, 1);
  if (!decides_path || recipe > 0) return filled_by(kHarmless[recipe], type, random);
  // A few numbers are settings such as scales and thresholds, and a 0 among them would end it all.
  constexpr int64_t kMostSettings = 4;
  return filled_by({type.size() <= kMostSettings ? 0.25 : -1, 1, 2, 7}, type, random);
}

std::optional<std::string> why_undefined(const Graph& graph, const Contract& contract) {
  try {
    values_node_by_node(part_with_integers(graph), contract);
    return std::nullopt;
  } catch (const Undefined& undefined) {
    return undefined.what();
  }
}

Graph with_legal_inputs(const Graph& graph, const ValueIds& unbound, const Contract& contract) {
  if (unbound.empty()) return graph;
  std::optional<Graph> defined;
  std::string last_problem;
  for (const Recipe& recipe : kRecipes) {
    Random random(1);
    std::vector<Tensor> inputs;
    for (const ValueId id : graph.inputs()) {
      const Value& input = graph.value(id);
      if (std::ranges::count(unbound, id) == 0) {
        inputs.push_back(graph.data(id));
      } else if (is_mask(input.name)) {
        inputs.push_back(Tensor::filled(input.type, 1));
      } else {
        inputs.push_back(filled_by(recipe, input.type, random));
      }
    }
    Graph candidate = with_inputs(graph, inputs);
    try {
      if (is_finite(candidate, contract)) return candidate;
      if (defined) break;
      defined = std::move(candidate);
    } catch (const Undefined& undefined) {
      last_problem = undefined.what();
    } catch (const UnsupportedError& error) {
      last_problem = error.what();
    }
  }
  require(defined.has_value(),
          "no generated inputs are legal ({}); give some with --inputs FILE.npz", last_problem);
  return std::move(*defined);
}

}  // namespace tgauge
