#include "triage/proof.h"

#include <algorithm>
#include <cmath>

#include "check/enclosing.h"
#include "ir/base/error.h"
#include "ir/graph/gradient.h"
#include "ir/graph/layers.h"
#include "ir/graph/naming.h"
#include "ir/graph/printer.h"
#include "ir/graph/rewriter.h"
#include "ir/onnx/part.h"
#include "reduce/reducer.h"
#include "reference/estimate/spread.h"
#include "targets/torch/programs.h"

namespace tgauge {
namespace {

/// Runs of the compiler, for cutting and then for shrinking. A count keeps the result repeatable.
constexpr int64_t kMostChecks = 250;

/// Inputs on which enclosures are narrow, or a fault is large.
using InputChange = double (*)(double value, int64_t position, int64_t size);
constexpr std::array<InputChange, 5> kInputChanges = {
    // Terms of one sign don't cancel.
    [](double x, int64_t, int64_t) { return std::abs(x); },
    // A sum of one term is exact.
    [](double, int64_t i, int64_t size) { return i == size / 2 ? 1.0 : 0.0; },
    // A wrong bias or epsilon stands out beside small values, and a wrong factor in large ones.
    [](double x, int64_t, int64_t) { return x * 0x1p-10; },
    [](double, int64_t, int64_t) { return 0.0; },
    [](double x, int64_t, int64_t) { return x * 8; },
};

Case with_changed_inputs(const Case& test_case, InputChange change) {
  Run run = test_case.first_run();
  for (Tensor& input : run.inputs) {
    if (!is_float(input.dtype())) continue;
    std::vector<double> values = input.reals();
    for (int64_t i = 0; i < input.size(); ++i) values[i] = change(values[i], i, input.size());
    input = Tensor::from_reals(input.type(), values);
  }
  return test_case.with_run(run);
}

/// All the nodes stay, but those that `starts_afresh` get the reference's values as new inputs. So
/// a fault that needs a large program still shows, and every output is shallow.
Graph severed(const Graph& graph, const Contract& contract, bool (*starts_afresh)(const Node&)) {
  const std::vector<Tensor> values = values_node_by_node(graph, contract);
  const std::vector<bool> is_weight = foldable_values(graph);
  Rewriter rewriter(graph);
  Builder& builder = rewriter.builder();
  ValueIds outputs = graph.outputs();
  for (const Node& node : graph.nodes()) {
    std::vector<std::pair<ValueId, ValueId>> joined;
    for (const ValueId id : node.operands) {
      if (!starts_afresh(node) || id == kOmitted || graph.producer(id) == nullptr ||
          is_weight[index_of(id)])
        continue;
      if (std::ranges::count(outputs, id) == 0) outputs.push_back(id);
      joined.emplace_back(id, rewriter[id]);
    }
    for (const auto& [id, own] : joined) rewriter.replace(id, builder.input(values[index_of(id)]));
    rewriter.copy(node);
    for (const auto& [id, own] : joined) rewriter.replace(id, own);
  }
  return pruned(std::move(rewriter).finish(outputs), UnusedInputs::Drop);
}

/// The same program, with names for all values and with the nodes of each pattern side by side.
Graph ready_for_cutting(const Graph& graph) {
  const Graph named = with_names(graph);
  Rewriter rewriter(named);
  rewriter.keep_inputs();
  for (const size_t position : neighbourly_order(named)) rewriter.copy(named.nodes()[position]);
  return std::move(rewriter).finish();
}

class ProofSearch {
 public:
  ProofSearch(Checker& checker, const Case& whole, const ShowProgress& on_progress)
      : checker_(checker), contract_(checker.contract_for(whole)), on_progress_(on_progress) {}

  /// The fewest nodes in which the answer is still beyond the estimate.
  Case smallest_part(Case whole, size_t output) {
    whole.graph = ready_for_cutting(whole.graph);
    whole.contract = contract_;
    const double nodes = std::log1p(whole.graph.nodes().size());
    const auto show = [&](const Case& smaller) {
      if (on_progress_)
        on_progress_("cutting", 1 - (std::log1p(smaller.graph.nodes().size()) / nodes));
    };
    checks_ = 0;
    return reduce(std::move(whole),
                  {.test = [&](const Case& part, auto*, int) { return try_part(part); },
                   .contract = contract_,
                   .wrong_output = output,
                   .nodes_only = true,
                   .cuts_model = true,
                   .cancelled = [&] { return checks_ >= kMostChecks; },
                   .on_progress = show})
        .best;
  }

  /// The first of a part's values that is beyond the estimate. As outputs, the inner ones may
  /// switch off the fusion that is at fault. Then it is the part's own output.
  ValueId onset_in(const Case& part) {
    ValueIds results;
    for (const Node& node : part.graph.nodes()) results.push_back(node.results.front());
    for (const ValueIds& shown : {results, part.graph.outputs()}) {
      const Case probed = cut_from(part, cone_of(part.graph, shown, UnusedInputs::Keep));
      const Outcome outcome = check(probed, unknown_outputs(probed.graph), Estimating::Everywhere);
      if (outcome.verdict != Verdict::Divergent) continue;
      size_t first = shown.size();
      for (const OutputEstimate& own : outcome.estimate->outputs) {
        if (own.excess > reference::kMostExcess) first = std::min(first, own.output);
      }
      return shown[first];
    }
    return part.graph.outputs().front();
  }

  /// A case that is made from the part, and its mismatch.
  std::optional<std::pair<Case, Outcome>> prove(const Case& part) {
    if (try_own_values(part)) return proof_;
    has_other_values_ = true;
    if (try_other_inputs(part) || try_severed(part)) return proof_;
    checks_ = 0;
    const auto test = [&](const Case& smaller, const Expectations* expected, int) {
      if (on_progress_) on_progress_("proving", static_cast<double>(checks_) / kMostChecks);
      return try_part(smaller, expected);
    };
    const Case smallest =
        reduce(part, {.test = test,
                      .contract = contract_,
                      .is_too_wide = true,
                      .cancelled = [&] { return proof_ || checks_ >= kMostChecks; }})
            .best;
    if (!proof_) try_other_inputs(smallest);
    return proof_;
  }

  bool has_other_values() const { return has_other_values_; }

 private:
  Outcome check(const Case& test_case, const Expectations& expected, Estimating scope) {
    ++checks_;
    Outcome outcome = checker_.check(test_case, {.expected = &expected,
                                                 .confirm = false,
                                                 .ask_baseline = false,
                                                 .estimate = scope,
                                                 .time_limit = checker_.utmost_patience()});
    if (!outcome.wrong) return outcome;
    // A NaN or an infinity that our own values bring in would show another bug.
    if (has_other_values_ &&
        (outcome.wrong->exact == "nan" || outcome.wrong->exact.ends_with("inf")))
      return {};
    outcome = checker_.check(test_case, {.expected = &expected, .ask_baseline = false});
    if (outcome.wrong) proof_.emplace(test_case, outcome);
    return outcome;
  }

  Trial try_part(const Case& part, const Expectations* expected = nullptr) {
    const Expectations unknown = expected != nullptr ? Expectations() : unknown_outputs(part.graph);
    const Outcome outcome =
        check(part, expected != nullptr ? *expected : unknown, Estimating::Everywhere);
    if (outcome.verdict != Verdict::Divergent) return {outcome.wrong.has_value()};
    return {true, outcome.estimate->outputs.front().output};
  }

  bool try_own_values(const Case& test_case) {
    try {
      const Expectations expected = useful_expectations(test_case.graph, contract_);
      check(test_case, expected, Estimating::Never);
    } catch (const Undefined&) {
      return false;
    } catch (const UnsupportedError&) {
      return false;
    }
    return proof_.has_value();
  }

  bool try_other_inputs(const Case& part) {
    return std::ranges::any_of(kInputChanges, [&](InputChange change) {
      return try_own_values(with_changed_inputs(part, change));
    });
  }

  bool try_severed(const Case& part) {
    if (part.graph.nodes().size() == 1 || gradient_node(part.graph) != nullptr ||
        has_opaque_nodes(part.graph))
      return false;
    using Place = bool (*)(const Node&);
    const std::array<Place, 2> places = {
        [](const Node& node) { return node.op.def().work != nullptr; },
        [](const Node&) { return true; }};
    try {
      return std::ranges::any_of(places, [&](Place place) {
        const Case apart = part.with_graph(severed(part.graph, contract_, place));
        return try_own_values(apart) || try_other_inputs(apart);
      });
    } catch (const Undefined&) {
      return false;
    }
  }

  Checker& checker_;
  Contract contract_;
  const ShowProgress& on_progress_;
  int64_t checks_ = 0;
  bool has_other_values_ = false;
  std::optional<std::pair<Case, Outcome>> proof_;
};

/// Where a part lies in the whole, which has the same names for its values.
FailedPart placed(const Case& part, ValueId onset, const Graph& whole) {
  const std::vector<std::string> names = value_names(whole);
  const auto position_of = [&](ValueId id) {
    const auto found = std::ranges::find(names, part.graph.value(id).name);
    return found == names.end() ? whole.nodes().size() - 1
                                : index_of(whole.values()[found - names.begin()].producer);
  };
  size_t first = whole.nodes().size() - 1;
  for (const Node& node : part.graph.nodes())
    first = std::min(first, position_of(node.results.front()));
  return {.test_case = std::make_shared<const Case>(part),
          .first_position = static_cast<int64_t>(first),
          .whole_nodes = std::ssize(whole.nodes()),
          .onset = describe_node(whole, position_of(onset)),
          .onset_position = static_cast<int64_t>(position_of(onset))};
}

Outcome proved_by(std::pair<Case, Outcome> proof, Outcome whole) {
  auto& [proved, mismatch] = proof;
  whole.part->test_case = std::make_shared<const Case>(std::move(proved));
  whole.verdict = Verdict::Mismatch;
  whole.message = std::move(mismatch.message);
  whole.wrong = std::move(mismatch.wrong);
  whole.special_values = mismatch.special_values;
  return whole;
}

/// Shrinks a PyTorch program while its answer is beyond the estimate, until enclosures prove it.
Outcome with_program_proof(Checker& checker, const Case& program, Outcome whole) {
  const Contract& contract = checker.contract_for(program);
  const Parts none;
  int64_t checks = 0;
  std::optional<std::pair<Case, Outcome>> proof;
  const auto test = [&](const Case& part, const Expectations* fast, int) {
    ++checks;
    const Expectations expected = fast != nullptr ? *fast : unknown_outputs(part.graph);
    const Outcome outcome = checker.check(part, {.expected = &expected,
                                                 .ask_baseline = false,
                                                 .estimate = Estimating::Everywhere,
                                                 .only = whole.is_eager ? &none : nullptr,
                                                 .time_limit = checker.utmost_patience()});
    if (outcome.is_eager != whole.is_eager) return Trial();
    if (outcome.wrong) proof.emplace(part, outcome);
    return Trial{outcome.wrong || outcome.verdict == Verdict::Divergent};
  };
  Case smallest = reduce(program, {.test = test,
                                   .contract = contract,
                                   .wrong_output = whole.estimate->outputs.front().output,
                                   .is_too_wide = true,
                                   .cancelled = [&] { return proof || checks >= kMostChecks; },
                                   .smaller_program =
                                       [&](const Case& part, int64_t position) {
                                         return checker.compiler().torch()->smaller(part, position);
                                       }})
                      .best;
  whole.part = {.test_case = std::make_shared<const Case>(std::move(smallest)),
                .whole_nodes = program.torch->op_count,
                .has_other_values = true};
  return proof ? proved_by(std::move(*proof), std::move(whole)) : whole;
}

}  // namespace

Outcome check_and_prove(Checker& checker, const Case& test_case, const ModelRequest& request) {
  Outcome whole = check_model(checker, test_case, request);
  if (whole.verdict != Verdict::Divergent || !checker.capabilities().compiles || whole.part ||
      test_case.graph.nodes().empty())
    return whole;
  if (test_case.torch != nullptr) return with_program_proof(checker, test_case, std::move(whole));
  ProofSearch search(checker, test_case, request.on_progress);
  const Case part = search.smallest_part(test_case, whole.estimate->outputs.front().output);
  whole.part = placed(part, search.onset_in(part), test_case.graph);
  std::optional<std::pair<Case, Outcome>> proof = search.prove(part);
  if (!proof) return whole;

  whole.part->has_other_values = search.has_other_values();
  return proved_by(std::move(*proof), std::move(whole));
}

}  // namespace tgauge
