#include "check/model.h"

#include <fmt/format.h>

#include <algorithm>

#include "check/comparison.h"
#include "check/windows.h"
#include "ir/base/error.h"
#include "ir/graph/builder.h"
#include "ir/graph/gradient.h"
#include "ir/graph/printer.h"
#include "reference/undefined.h"

namespace tgauge {
namespace {

/// What is undecided in a smaller graph hinges on a freedom of the contract, and not on depth.
constexpr size_t kMostNodesInOnePiece = 12;
constexpr double kDecidedEnough = 0.9;

bool may_need_windows(const Graph& graph) {
  if (gradient_node(graph) != nullptr) return false;  // It depends on the whole.
  return graph.nodes().size() > kMostNodesInOnePiece || has_opaque_nodes(graph) || is_costly(graph);
}

Outcome check_whole(Checker& checker, const Case& subject, bool explain) {
  const Graph& graph = subject.graph;
  const Contract& contract = checker.contract_for(subject);
  try {
    const std::optional<Expectations> expected =
        is_costly(graph) ? narrow_expectations(graph, contract) : expectations_for(graph, contract);
    if (expected) return checker.check(subject, {.expected = &*expected, .explain = explain});
  } catch (const Undefined& undefined) {
    if (undefined.certain) throw;  // Otherwise the enclosures have just grown too wide.
  }
  const Expectations unknown = unknown_outputs(graph);
  Outcome outcome = checker.check(subject, {.expected = &unknown});
  // An undefined program may crash, and this throws for one.
  if (outcome.verdict == Verdict::Crash) values_node_by_node(graph, contract);
  return outcome;
}

/// Once a model's values have turned to NaN, any kernel at all gives the right answer.
int64_t certainly_nan(const Expectations& outputs) {
  int64_t count = 0;
  for (const Expectation& output : outputs) {
    count += std::ranges::count_if(output.floats,
                                   [](const auto& x) { return x.specials.nan && x.is_single(); });
  }
  return count;
}

Outcome check_windows(Checker& checker, const Case& subject, const ModelRequest& request) {
  const std::vector<Node>& nodes = subject.graph.nodes();
  Outcome total;
  Windows windows{.nodes = std::ssize(nodes)};
  std::vector<bool> covered(nodes.size());
  std::string refusal;
  const auto judge = [&](Slice slice, double share_done) {
    const Case window = subject.with_graph(std::move(slice.graph));
    Outcome outcome = checker.check(window, {.expected = &slice.expected, .ask_baseline = false});
    if (request.on_progress) request.on_progress(share_done);
    if (outcome.verdict == Verdict::Unsupported) {
      refusal = outcome.message;
      return true;
    }
    outcome.decided_elements -= certainly_nan(slice.expected);
    ++windows.count;
    for (const size_t position : slice.positions) covered[position] = true;
    outcome.elements = total.elements += outcome.elements;
    outcome.decided_elements = total.decided_elements += outcome.decided_elements;
    if (!is_finding(outcome.verdict)) return true;
    total = std::move(outcome);
    windows.failed = std::make_shared<const Case>(window);
    windows.failed_from = static_cast<int64_t>(std::ranges::min(slice.positions));
    return false;
  };
  try {
    visit_windows(subject.graph, checker.contract_for(subject), judge);
  } catch (const Undefined& undefined) {
    if (undefined.certain) throw;
    total.message = undefined.what();
  }

  windows.covered_nodes = std::ranges::count(covered, true);
  for (size_t position = 0; position < nodes.size(); ++position) {
    const Node& node = nodes[position];
    windows.opaque_nodes += is_opaque(node) ? 1 : 0;
    if (is_opaque(node) || (!covered[position] && windows.failed == nullptr))
      windows.skipped.push_back(describe_node(position, op_name(node), node.name));
  }
  if (windows.count == 0 && !windows.skipped.empty())
    return {Verdict::Unsupported,
            refusal.empty() ? windows.skipped.front() + " is not supported" : refusal};
  if (windows.failed == nullptr && total.decided_elements == 0) total.verdict = Verdict::Undecided;
  total.windows = std::move(windows);
  return total;
}

RunResult run_model(Target& target, const std::string& model,
                    const std::vector<NamedTensor>& inputs, int outputs) {
  // The target takes the model from its bytes, so the graph only has to match them at its ends.
  Builder builder;
  for (const auto& [name, data] : inputs) builder.input(data, name);
  const ValueId placeholder = builder.constant(Tensor::scalar(DType::F32, 0));
  const Case probe{.graph = std::move(builder).finish(ValueIds(outputs, placeholder)),
                   .onnx_source = std::make_shared<const std::string>(model)};
  RunResult result = target.run(probe, target.default_contract());
  if (const auto* answer = std::get_if<Answer>(&result);
      answer != nullptr && std::ssize(*answer) != outputs)
    return RunFailure{Verdict::Mismatch, "it gave the wrong number of outputs"};
  return result;
}

Answer observed(RunResult result) {
  if (const auto* failure = std::get_if<RunFailure>(&result)) {
    unsupported("no compiler gave values to go on from ({}: {})", to_string(failure->verdict),
                failure->message.substr(0, failure->message.find('\n')));
  }
  return std::get<Answer>(std::move(result));
}

}  // namespace

Outcome check_model(Checker& checker, const Case& subject, const ModelRequest& request) {
  if (!may_need_windows(subject.graph) || !checker.target().compiles())
    return checker.check(subject, {.explain = request.explain});
  try {
    Outcome whole = check_whole(checker, subject, request.explain);
    const bool is_open = whole.verdict == Verdict::Undecided ||
                         whole.verdict == Verdict::Divergent ||
                         (whole.verdict == Verdict::Pass &&
                          (whole.decided() < kDecidedEnough || has_opaque_nodes(subject.graph)));
    if (!is_open) return whole;
    Outcome sliced = check_windows(checker, subject, request);
    sliced.baseline_failure = whole.baseline_failure;
    if (whole.verdict != Verdict::Divergent || is_finding(sliced.verdict)) return sliced;
    whole.windows = std::move(sliced.windows);
    return whole;
  } catch (const Undefined& undefined) {
    return {undefined.certain ? Verdict::Invalid : Verdict::Undecided, undefined.what()};
  } catch (const UnsupportedError& error) {
    return {Verdict::Unsupported, error.what()};
  }
}

std::vector<Tensor> observe_on_onnxruntime(const std::string& model,
                                           const std::vector<NamedTensor>& inputs, int outputs) {
  std::unique_ptr<Target> runtime;
  try {
    runtime = make_target({.name = "onnxruntime:none"});
  } catch (const InputError&) {
    unsupported(
        "no compiler gave values to go on from; `./dev peers onnxruntime` or `pip install "
        "onnxruntime` installs one");
  }
  return observed(run_model(*runtime, model, inputs, outputs));
}

Observer observer_on(Target& target) {
  if (!target.reads_onnx()) return nullptr;
  return [&target](const std::string& model, const std::vector<NamedTensor>& inputs, int outputs) {
    RunResult result = run_model(target, model, inputs, outputs);
    const auto* failure = std::get_if<RunFailure>(&result);
    if (failure != nullptr && is_finding(failure->verdict))
      return observe_on_onnxruntime(model, inputs, outputs);
    return observed(std::move(result));
  };
}

}  // namespace tgauge
