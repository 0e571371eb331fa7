#include "check/divergence.h"

#include <fmt/format.h>

#include <cmath>

#include "ir/graph/printer.h"
#include "reference/undefined.h"

namespace tgauge {
namespace {

bool far_apart(const Tensor& a, const Tensor& b, int64_t position) {
  if (!is_float(a.dtype())) return a.integer(position) != b.integer(position);
  const double x = a.real(position);
  const double y = b.real(position);
  if (!std::isfinite(x) || !std::isfinite(y)) return x != y && !(std::isnan(x) && std::isnan(y));
  return !is_close(x, std::abs(x - y), a.dtype());
}

/// The widest enclosure's width against its value, from one rounding up to 1.
double spread_of(const Expectation& tensor) {
  double spread = float_format(tensor.type.dtype).unit_roundoff;
  for (const reference::Int& x : tensor.ints) spread = x.is_single() ? spread : 1;
  for (const reference::Float<double>& x : tensor.floats) {
    if (x.is_single()) continue;
    const double width = (x.finite.hi - x.finite.lo) / std::abs(x.exact);
    spread = std::max(spread, !x.specials.any() && width < 1 ? width : 1);
  }
  return spread;
}

}  // namespace

std::optional<std::string> divergence(const Graph& graph, const Expectations& expected,
                                      const Answer& answer, const Answer& baseline) {
  if (wrong_types(graph, baseline)) return std::nullopt;
  for (size_t output = 0; output < expected.size(); ++output) {
    const TensorType& type = expected[output].type;
    if (answer[output].type() != type || baseline[output].type() != type) continue;
    for (int64_t i = 0; i < expected[output].size(); ++i) {
      if (expected[output].is_decided(i) || !expected[output].permits(baseline[output], i) ||
          !far_apart(answer[output], baseline[output], i)) {
        continue;
      }
      return fmt::format("{} is {}, and {} on the baseline; the contract can't rule out either",
                         element_name(graph, output, coordinates_of(i, answer[output].shape())),
                         answer[output].text(i), baseline[output].text(i));
    }
  }
  return std::nullopt;
}

std::string amplifier_in(const Graph& graph, const Contract& contract) {
  GrowingEvaluation evaluation(graph, contract);
  try {
    evaluation.catch_up();
  } catch (const Undefined&) {
    return {};
  }
  std::vector<double> spreads(graph.values().size());
  std::string amplifier;
  double most = 1;
  for (size_t position = 0; position < graph.nodes().size(); ++position) {
    const Node& node = graph.nodes()[position];
    // A node's own rounding amplifies nothing.
    const DType dtype = graph.type(node.results.front()).dtype;
    double before = 2 * float_format(is_float(dtype) ? dtype : DType::F32).unit_roundoff;
    for (const ValueId id : node.operands) {
      if (id != kOmitted) before = std::max(before, spreads[index_of(id)]);
    }
    for (const ValueId id : node.results) {
      const double after = is_opaque(node) ? 1 : spread_of(evaluation.expectation(id));
      spreads[index_of(id)] = after;
      if (after / before <= most) continue;
      most = after / before;
      amplifier = describe_node(position, op_name(node),
                                node.name.empty() ? value_names(graph)[index_of(id)] : node.name);
    }
  }
  return amplifier;
}

}  // namespace tgauge
