#include "targets/torch/reading.h"

#include <nlohmann/json.hpp>
#include <numeric>

#include "ir/base/error.h"
#include "ir/case/torch_program.h"
#include "ir/graph/builder.h"
#include "ir/graph/rewriter.h"
#include "ir/graph/verifier.h"
#include "ir/json/attr_json.h"

namespace tgauge {
namespace {

ValueIds ids_in(const Json& list) {
  ValueIds ids;
  for (const Json& id : list) ids.push_back(id.is_null() ? kOmitted : id.get<ValueId>());
  return ids;
}

/// Each step makes the next values: an input, a constant, or the results of a node.
void add_steps(Builder& builder, const Json& steps, std::vector<Tensor> tensors) {
  auto tensor = tensors.begin();
  for (const Json& step : steps) {
    if (!step.contains("op")) {
      step["is_input"] ? builder.input(std::move(*tensor++))
                       : builder.constant(std::move(*tensor++));
      continue;
    }
    const OpDef& def = op_named(step["op"].get<std::string>());
    Attrs attrs;
    for (const auto& [key, value] : JsonView(step["attrs"]).members())
      attrs[key] = read_attr(value);
    try {
      builder.add(Operation(def, std::move(attrs)), ids_in(step["in"]), {step["out"]});
    } catch (const InputError& error) {
      unsupported("it needs a {} that the reference doesn't take: {}", def.name, error.what());
    }
  }
}

/// Python took each of these values from a tensor, and went on as eager's answer told it to.
std::shared_ptr<const Assumptions> assumptions_of(const Graph& graph, const ValueIds& assumed) {
  if (assumed.empty()) return nullptr;
  std::vector<size_t> all(assumed.size());
  std::iota(all.begin(), all.end(), 0);
  return std::make_shared<const Assumptions>(cone_of(graph, assumed, UnusedInputs::Drop),
                                             std::vector(graph.outputs().size(), all));
}

Case graph_in(const Json& trace, std::vector<Tensor> tensors, const Case& like) {
  Builder builder;
  add_steps(builder, trace["steps"], std::move(tensors));
  const Graph whole = std::move(builder).finish(ids_in(trace["outputs"]));
  check_limits(whole);
  const ValueIds assumed = ids_in(trace["assumed"]);
  Case test_case = like.with_graph(assumed.empty() ? whole : pruned(whole, UnusedInputs::Drop));
  test_case.assumptions = assumptions_of(whole, assumed);
  return test_case;
}

}  // namespace

Case traced_graph(const std::string& trace, std::vector<Tensor> tensors) {
  return graph_in(Json::parse(trace), std::move(tensors), {});
}

Case case_in(const Message& reading, const Case& like) {
  const Json json = Json::parse(reading.get("trace"));
  Case test_case = graph_in(json, reading.tensors(), like);
  test_case.torch =
      std::make_shared<const TorchProgram>(TorchProgram{.source = reading.get("source"),
                                                        .path = reading.get("path"),
                                                        .values = reading.get("values"),
                                                        .ops = json["ops"],
                                                        .traits = json["traits"],
                                                        .op_count = json["op_count"],
                                                        .calls = json["calls"],
                                                        .output_calls = json["output_calls"],
                                                        .expected = reading.get("expected")});
  return test_case;
}

}  // namespace tgauge
