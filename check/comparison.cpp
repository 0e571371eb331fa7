#include "check/comparison.h"

#include <algorithm>
#include <cmath>

#include "ir/base/error.h"
#include "ir/case/forms.h"
#include "ir/graph/narrowing.h"
#include "ir/graph/rewriter.h"

namespace tgauge {
namespace {

/// About a second in arbitrary precision.
constexpr double kMostPreciseWork = 1e5;

std::string output_name(const Graph& graph, size_t output) {
  return value_names(graph)[index_of(graph.outputs()[output])];
}

std::optional<WrongElement> first_wrong(const Expectation& expected, const Tensor& answer) {
  std::optional<WrongElement> first;
  if (answer.type() != expected.type) return first;
  for (int64_t i = 0; i < expected.size(); ++i) {
    if (expected.permits(answer, i)) continue;
    if (!first) {
      first = {.index = coordinates_of(i, answer.shape()),
               .actual = answer.text(i),
               .exact = expected.exact_text(i),
               .permitted = expected.permitted_text(i),
               .total = expected.size(),
               .type = expected.type};
    }
    ++first->wrong;
  }
  return first;
}

void record_mismatch(Outcome& outcome, WrongElement wrong, const Graph& graph, size_t output,
                     const Expectation& expected) {
  wrong.output = output;
  wrong.name = output_name(graph, output);
  outcome.verdict = Verdict::Mismatch;
  outcome.message =
      fmt::format("{} is {}, but the contract permits only {}",
                  element_name(graph, output, wrong.index), wrong.actual, wrong.permitted);
  outcome.special_values = expected.involves_specials;
  outcome.wrong = std::move(wrong);
}

/// Spares a large graph the arbitrary precision of all its other elements. Where even one element
/// would take minutes, the second opinion is in outward-rounded doubles, which prove it too.
bool is_wrong_alone(const Graph& graph, const Contract& contract, const Tensor& answer,
                    const WrongElement& wrong) {
  const Graph around = around_element(graph, graph.outputs()[wrong.output], wrong.index);
  int64_t position = 0;
  for (size_t axis = 0; axis < wrong.index.size(); ++axis)
    position = (position * answer.shape()[axis]) + wrong.index[axis];
  if (is_costly(around)) return true;
  const Expectation expected = estimated_work(around) > kMostPreciseWork
                                   ? plain_expectations(around, contract).front()
                                   : precise_expectations(around, contract).front();
  return !expected.permits(answer.picked(expected.type.shape, Ints{position}), 0);
}

/// The shape of these ops' results depends on values, which may be random or rounded otherwise in
/// another run. Of an op outside ONNX's own domain we can't tell.
bool has_varying_shape(const Node& node) {
  const Names ops = {"Compress", "NonMaxSuppression", "NonZero", "Unique"};
  return !op_domain(node).empty() || std::ranges::count(ops, op_name(node)) > 0;
}

bool may_have_other_dims(const Graph& graph, ValueId id) {
  return std::ranges::any_of(graph.nodes(), has_varying_shape) && after_opaque(graph)[index_of(id)];
}

}  // namespace

bool is_judged_fast(const Graph& graph) {
  const bool has_f64 = std::ranges::any_of(
      graph.values(), [](const Value& value) { return value.type.dtype == DType::F64; });
  return !has_f64 || estimated_work(graph) > kMostPreciseWork;
}

Expectations expectations_for(const Graph& graph, const Contract& contract) {
  return is_judged_fast(graph) ? fast_expectations(graph, contract)
                               : precise_expectations(graph, contract);
}

Expectations unknown_outputs(const Graph& graph) {
  Expectations unknown;
  for (const ValueId id : graph.outputs()) unknown.push_back(Expectation::anything(graph.type(id)));
  return unknown;
}

std::string element_name(const Graph& graph, size_t output, const Ints& index) {
  return printable(output_name(graph, output)) + (index.empty() ? "" : list_text(index));
}

std::optional<std::string> wrong_types(const Graph& graph, const Answer& answer) {
  if (answer.size() != graph.outputs().size()) {
    return fmt::format("the answer has {}, but the graph has {}",
                       counted(std::ssize(answer), "output"), graph.outputs().size());
  }
  for (size_t i = 0; i < answer.size(); ++i) {
    const TensorType& type = graph.type(graph.outputs()[i]);
    if (answer[i].type() == type) continue;
    if (answer[i].dtype() == type.dtype && answer[i].type().rank() == type.rank() &&
        may_have_other_dims(graph, graph.outputs()[i])) {
      continue;
    }
    return fmt::format("output {} is {}, but should be {}", in_quotes(output_name(graph, i)),
                       to_string(answer[i].type()), to_string(type));
  }
  return std::nullopt;
}

Outcome compare(const Graph& graph, const Expectations& expected, const Answer& answer) {
  Outcome outcome;
  for (const Expectation& output : expected) {
    outcome.elements += output.size();
    outcome.decided_elements += output.count_decided();
  }
  if (std::optional<std::string> problem = wrong_types(graph, answer)) {
    outcome.verdict = Verdict::Mismatch;
    outcome.message = std::move(*problem);
    return outcome;
  }
  for (size_t i = 0; i < expected.size(); ++i) {
    if (std::optional<WrongElement> wrong = first_wrong(expected[i], answer[i])) {
      record_mismatch(outcome, std::move(*wrong), graph, i, expected[i]);
      return outcome;
    }
  }
  // That the output of an opaque node is empty is only the compiler's word.
  if (outcome.decided_elements == 0 && (outcome.elements > 0 || has_opaque_nodes(graph))) {
    outcome.verdict = Verdict::Undecided;
    outcome.message = "the contract permits too wide a range for every element";
  }
  return outcome;
}

Outcome confirm(const Graph& graph, const Contract& contract, const Answer& answer,
                Outcome mismatch) {
  if (!mismatch.wrong) return mismatch;
  const size_t output = mismatch.wrong->output;
  const Graph cone = cone_of(graph, {graph.outputs()[output]}, UnusedInputs::Drop);
  if (estimated_work(cone) > kMostPreciseWork &&
      is_wrong_alone(graph, contract, answer[output], *mismatch.wrong)) {
    return mismatch;
  }
  const Expectation expected = precise_expectations(cone, contract).front();
  std::optional<WrongElement> wrong = first_wrong(expected, answer[output]);
  invariant(wrong.has_value(), "a mismatch in doubles is none in arbitrary precision");
  record_mismatch(mismatch, std::move(*wrong), graph, output, expected);
  return mismatch;
}

Contract least_contract(const Graph& graph, Contract contract, const Answer& answer) {
  const auto withdraw = [&](auto freedom) {
    if (!contract.allows(freedom)) return;
    const Contract narrower = contract.without(freedom);
    try {
      if (compare(graph, expectations_for(graph, narrower), answer).verdict != Verdict::Mismatch)
        contract = narrower;
    } catch (const Undefined&) {
      return;
    }
  };
  // Whole terms first: most answers need none of a term's forms.
  for (size_t i = kAllTerms.size(); i-- > 0;) withdraw(kAllTerms[i]);
  for (size_t i = kForms.size(); i-- > 0;) withdraw(kForms[i].form);
  return contract;
}

}  // namespace tgauge
