#include "reference/tracing.h"

#include <algorithm>
#include <map>

#include "ir/base/error.h"
#include "ir/graph/rewriter.h"
#include "ir/graph/wire.h"
#include "reference/estimate/sampler.h"
#include "reference/reference.h"
#include "reference/undefined.h"

namespace tgauge {
namespace {

std::vector<Tensor> output_values(const Graph& graph) {
  constexpr double kMostPreciseWork = 1024;
  try {
    if (estimated_work(graph) <= kMostPreciseWork) return exact_outputs(graph);
    const std::vector<Tensor> values = values_node_by_node(graph, Contract());
    std::vector<Tensor> outputs;
    for (const ValueId id : graph.outputs()) outputs.push_back(values[index_of(id)]);
    return outputs;
  } catch (const Undefined& undefined) {
    reject("a shape can't be worked out: {}", undefined.what());
  }
}

/// An op with a count is only assumed to be defined.
bool is_assumed_fixed(const Graph& graph, size_t output) {
  const Node* maker = graph.producer(graph.outputs()[output]);
  return maker == nullptr || maker->op.def().count == nullptr;
}

bool is_fixed_by_enclosures(const Graph& graph, const Contract& contract) {
  const Expectations expected = fast_expectations(graph, contract);
  for (size_t i = 0; i < expected.size(); ++i) {
    const auto is_single = [](const auto& x) { return x.is_single(); };
    if (is_assumed_fixed(graph, i) && !(std::ranges::all_of(expected[i].floats, is_single) &&
                                        std::ranges::all_of(expected[i].ints, is_single)))
      return false;
  }
  return true;
}

bool is_fixed_in_noisy_runs(const Graph& graph, const Contract& contract) {
  constexpr uint64_t kRuns = 4;
  constexpr double kLoudness = 16;
  reference::Sampler sampler(graph, contract);
  const std::vector<reference::Sample> exact = sampler.run({});
  for (uint64_t seed = 1; seed <= kRuns; ++seed) {
    const std::vector<reference::Sample> noisy =
        sampler.run({.variation = {.seed = seed, .loudness = kLoudness}});
    for (size_t i = 0; i < exact.size(); ++i) {
      const DType dtype = graph.type(graph.outputs()[i]).dtype;
      if (is_assumed_fixed(graph, i) &&
          noisy[i].values.rounded(dtype) != exact[i].values.rounded(dtype))
        return false;
    }
  }
  return true;
}

/// Whether every legal rounding leads to these conditions and lengths. For a graph that is too deep
/// for enclosures, the estimate's noisy runs must agree.
bool holds_surely(const Graph& assumed, const Contract& contract) {
  try {
    return is_large(assumed) ? is_fixed_in_noisy_runs(assumed, contract)
                             : is_fixed_by_enclosures(assumed, contract);
  } catch (const Undefined&) {
    return false;
  }
}

Imported imported_for(std::string model, const Run& run) {
  ImportOptions options = tracing_options();
  options.keeps_inputs = true;
  for (const Tensor& input : run.inputs)
    options.inputs.push_back({fmt::format("arr_{}", options.inputs.size()), input});
  return import_bytes(std::move(model), options);
}

}  // namespace

ImportOptions tracing_options() {
  return {.evaluate = output_values, .may_tip = [](const Graph& condition) {
            return !is_large(condition) && !holds_surely(condition, contract_named("portable"));
          }};
}

Case traced_case(const Case& like, std::string model, std::vector<Run> runs) {
  Imported imported = imported_for(std::move(model), runs.back());
  require(imported.unbound_inputs.empty(), "the model has more inputs than the case");
  Case traced = like.with_graph(std::move(imported.test_case.graph));
  traced.opset = imported.test_case.opset;
  traced.onnx_source = imported.test_case.onnx_source;
  traced.assumptions = imported.test_case.assumptions;
  traced.is_traced = true;
  traced.recorded = std::move(runs.back().recorded);
  runs.pop_back();
  traced.earlier_runs = std::move(runs);
  return traced;
}

bool is_flawed(const Case& traced) {
  return !imported_for(*traced.onnx_source, traced.first_run()).flaw.empty();
}

Case traced_up_to(const Case& traced, size_t run) {
  std::vector<Run> runs = traced.runs_so_far();
  runs.resize(run + 1);
  return traced_case(traced, *traced.onnx_source, std::move(runs));
}

std::vector<size_t> open_outputs(const Assumptions& assumptions, const Contract& contract) {
  std::vector<size_t> open;
  std::map<std::vector<size_t>, bool> is_sure{{{}, true}};
  for (size_t output = 0; output < assumptions.by_output.size(); ++output) {
    const std::vector<size_t>& positions = assumptions.by_output[output];
    if (!is_sure.contains(positions)) {
      ValueIds ids;
      for (const size_t position : positions) ids.push_back(assumptions.graph.outputs()[position]);
      is_sure[positions] =
          holds_surely(cone_of(assumptions.graph, ids, UnusedInputs::Drop), contract);
    }
    if (!is_sure[positions]) open.push_back(output);
  }
  return open;
}

Graph recounted(const Graph& graph) {
  Rewriter rewriter(graph);
  rewriter.keep_inputs();
  for (const Node& node : graph.nodes()) {
    if (node.op.def().count == nullptr) {
      rewriter.copy(node);
      continue;
    }
    std::vector<std::optional<Tensor>> operands;
    for (const ValueId id : rewriter[node.operands]) {
      operands.emplace_back();
      if (id != kOmitted)
        operands.back() =
            output_values(cone_of(rewriter.builder().graph(), {id}, UnusedInputs::Drop)).front();
    }
    Attrs attrs = node.op.attrs();
    attrs[kFound] =
        static_cast<int64_t>(output_values(count_of(node.op, operands)).front().integer(0));
    rewriter.copy(node, Operation(node.op.def(), std::move(attrs)));
  }
  return std::move(rewriter).finish();
}

}  // namespace tgauge
