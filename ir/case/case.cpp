#include "ir/case/case.h"

#include "ir/graph/rewriter.h"

namespace tgauge {
namespace {

/// Every value keeps its id, since a compiled program may know its inputs by those.
Graph bound_to(const Graph& graph, const std::vector<Tensor>& inputs) {
  Rewriter rewriter(graph);
  auto input = inputs.begin();
  for (uint32_t index = 0; index < graph.values().size(); ++index) {
    const ValueId id{index};
    const Node* producer = graph.producer(id);
    if (graph.value(id).role == Role::Input) {
      rewriter.replace(id, rewriter.builder().input(*input++, graph.value(id).name));
    } else if (producer == nullptr) {
      rewriter[id];  // Copies the constant.
    } else if (producer->results.front() == id) {
      rewriter.copy(*producer);
    }
  }
  return std::move(rewriter).finish();
}

}  // namespace

Case Case::with_graph(Graph changed) const {
  return {.graph = std::move(changed),
          .schedule = schedule,
          .contract = contract,
          .opset = opset,
          .origin = origin,
          .metadata = metadata};
}

std::vector<Run> Case::runs_so_far() const {
  std::vector<Run> runs = earlier_runs;
  runs.push_back(first_run());
  return runs;
}

Case Case::with_run(const Run& only) const {
  Case single = with_graph(bound_to(graph, only.inputs));
  single.recorded = only.recorded;
  if (is_traced && only.inputs != graph.input_data()) return single;
  single.onnx_source = onnx_source;
  single.is_traced = is_traced;
  single.earlier_runs = earlier_runs;
  single.assumptions = assumptions;
  return single;
}

std::string_view product_version() { return TGAUGE_VERSION; }

}  // namespace tgauge
