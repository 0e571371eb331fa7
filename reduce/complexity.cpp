#include <cmath>

#include "reduce/search.h"

namespace tgauge::reduction {
namespace {

/// 0, then 1, then whole numbers by size, then everything else.
double awkwardness(double value) {
  if (!std::isfinite(value)) return 100;
  if (value != std::floor(value) || std::abs(value) > 0x1p64) return 80;
  return value == 0 ? 0 : 1 + std::ilogb(value) + (value < 0 ? 0.5 : 0);
}

double awkwardness(const Attr& attr) {
  const auto* ints = std::get_if<Ints>(&attr);
  double sum = 1;
  for (const int64_t entry : ints != nullptr ? *ints : Ints())
    sum += std::log2(1 + std::abs(static_cast<double>(entry)));
  return sum;
}

}  // namespace

Complexity complexity_of(const Case& subject) {
  const Graph& graph = subject.graph;
  double operands = 0;
  double attrs = 0;
  for (const Node& node : graph.nodes()) {
    operands += static_cast<double>(node.operands.size());
    for (const auto& [name, value] : node.op.attrs()) attrs += awkwardness(value);
  }
  double elements = 0;
  double ranks = 0;
  double unusual_dtypes = 0;
  double values = 0;
  for (const Value& value : graph.values()) {
    elements += static_cast<double>(value.type.size());
    ranks += static_cast<double>(value.type.rank());
    unusual_dtypes += value.type.dtype == DType::F32 || value.type.dtype == DType::I32 ? 0 : 1;
    for (int64_t i = 0; value.data && i < value.data->size(); ++i)
      values += awkwardness(value.data->real(i));
  }
  return {static_cast<double>(graph.nodes().size()),
          static_cast<double>(graph.outputs().size()),
          operands,
          elements,
          ranks,
          attrs,
          unusual_dtypes,
          values,
          static_cast<double>(subject.schedule.opt_level.value_or(0))};
}

}  // namespace tgauge::reduction
