#include "triage/investigation.h"

#include <algorithm>
#include <utility>

#include "check/enclosing.h"
#include "ir/base/error.h"
#include "ir/graph/rewriter.h"
#include "ir/onnx/model_text.h"
#include "ir/ops/siblings.h"
#include "reduce/reducer.h"
#include "reference/unclear.h"
#include "reference/undefined.h"
#include "targets/torch/programs.h"
#include "triage/proof.h"

namespace tgauge {
namespace {

/// Enclosures are only needed to see a wrong value, so a large graph gets none for other failures.
Expectations enclosures(const Case& test_case, const Outcome& sought) {
  const bool is_about_values = sought.wrong || sought.verdict == Verdict::Divergent;
  if (!is_about_values && is_costly(test_case.graph)) return unknown_outputs(test_case.graph);
  try {
    return useful_expectations(test_case.graph, *test_case.contract);
  } catch (const Undefined&) {
    return unknown_outputs(test_case.graph);
  }
}

Swaps swaps_for(const Failure& failure) {
  if (failure.blame.culprit.empty()) return Swaps::None;
  return failure.blame.parts.empty() && failure.outcome.wrong ? Swaps::Bystanders : Swaps::Any;
}

std::optional<size_t> wrong_output(const Outcome& outcome) {
  if (outcome.wrong) return outcome.wrong->output;
  if (outcome.verdict != Verdict::Divergent || !outcome.estimate) return std::nullopt;
  return outcome.estimate->outputs.front().output;
}

/// The part in which a failure was found, if that is a finding on its own. An error that is beyond
/// the estimate in the whole may be within a small part's enclosures.
std::pair<Case, Outcome> starting_point(Checker& checker, const Case& whole, Outcome outcome) {
  const std::optional<FailedPart> part = std::exchange(outcome.part, {});
  outcome.windows.reset();
  if (!part) return {whole, std::move(outcome)};
  if (outcome.verdict != Verdict::Divergent) {
    outcome.estimate.reset();
    outcome.amplifier.clear();
    return {*part->test_case, std::move(outcome)};
  }
  Outcome own = check_model(checker, *part->test_case);
  if (own.verdict == Verdict::Divergent) return {*part->test_case, std::move(own)};
  return {whole, std::move(outcome)};
}

}  // namespace

Investigation::Investigation(std::span<Checker> checkers, Case failing, Failure failure)
    : checkers_(checkers),
      case_(std::move(failing)),
      original_nodes_(node_count(case_)),
      failure_(std::move(failure)) {}

Investigation::Investigation(std::span<Checker> checkers, Case failing, Outcome outcome)
    : Investigation(checkers, std::move(failing), Failure()) {
  const Expectations expected = enclosures(case_, outcome);
  is_too_wide_ = std::ranges::all_of(
      expected, [](const Expectation& output) { return output.count_decided() == 0; });
  failure_ = find_blame(checker(), case_, expected, std::move(outcome));
}

bool Investigation::can_be_repeated() {
  return !failure_.flaky ||
         fails_alike(checker(), failure_, case_, enclosures(case_, failure_.outcome));
}

Case Investigation::reduced(const InvestigationOptions& options, Likeness likeness) {
  // A plain bug must not turn into a point that the specification leaves open.
  const bool is_clear = unclear_points(case_, failure_.outcome).empty();
  const auto test = [&](const Case& candidate, const Expectations* fast, int job) {
    const bool will_do = fast != nullptr && is_judged_fast(candidate.graph);
    const Expectations own = will_do ? Expectations() : enclosures(candidate, failure_.outcome);
    const std::optional<Outcome> outcome =
        fails_alike(checkers_[job], failure_, candidate, will_do ? *fast : own, likeness);
    if (!outcome || (is_clear && !unclear_points(candidate, *outcome).empty())) return Trial();
    return Trial{true, wrong_output(*outcome)};
  };
  Reduction reduction =
      reduce(case_, {.test = test,
                     .contract = *case_.contract,
                     .profile = options.profile,
                     .wrong_output = wrong_output(failure_.outcome),
                     .swaps = swaps_for(failure_),
                     .nodes_only = likeness == Likeness::AnyFinding,
                     .frees_constants = failure_.blame.parts.size() > 1,
                     .is_too_wide = is_too_wide_,
                     .jobs = static_cast<int>(checkers_.size()),
                     .cancelled = options.cancelled,
                     .on_progress = options.on_progress,
                     .smaller_program = [&](const Case& program, int64_t position) {
                       return checker().compiler().torch()->smaller(program, position);
                     }});
  checks_ += reduction.checks;
  return std::move(reduction.best);
}

void Investigation::shrink(const InvestigationOptions& options) {
  // The small case may show that the failure is flaky, or that some blamed parts only prepared the
  // ground for it. Both let a second round go further.
  for (int round = 0; round < 2; ++round) {
    Case smallest;
    Expectations expected;
    std::optional<Outcome> outcome;
    for (const Likeness likeness : {Likeness::SymptomAndBlame, Likeness::Confirmed}) {
      smallest = reduced(options, likeness);
      expected = enclosures(smallest, failure_.outcome);
      outcome = fails_alike(checker(), failure_, smallest, expected, Likeness::Confirmed);
      // A PyTorch program's search runs an earlier back end in a shared process, and may end in a
      // case that the whole target gets right.
      if (outcome || case_.torch == nullptr || failure_.flaky) break;
    }
    const bool is_cancelled = options.cancelled && options.cancelled();
    // Under the reduction's shorter limit, a case that is merely slow can pass for a hang.
    if (!outcome && failure_.outcome.verdict == Verdict::Timeout) return;
    const bool flaky =
        failure_.flaky || !outcome ||
        (!is_cancelled && fails_only_sometimes(checker(), smallest, expected, *outcome));
    if (!outcome) {
      outcome = fails_alike(checker(), {.outcome = failure_.outcome, .flaky = true}, smallest,
                            expected, Likeness::Confirmed);
    }
    const Failure before = failure_;
    failure_.flaky = flaky;
    if (!outcome) return;
    case_ = std::move(smallest);
    failure_.outcome = std::move(*outcome);
    if (flaky) {
      failure_.blame = {};
    } else if (!is_cancelled && !failure_.blame.parts.empty()) {
      failure_ = find_blame(checker(), case_, expected, failure_.outcome);
    }
    if (failure_.flaky == before.flaky && failure_.blame.parts == before.blame.parts) return;
  }
}

Case Investigation::shrink_to_root(const InvestigationOptions& options) {
  Case original = case_;
  shrink(options);
  if (std::optional<Investigation> deeper = deeper_failure(options)) {
    *this = std::move(*deeper);
    original = case_;
    shrink(options);
  }
  if (options.cancelled && options.cancelled()) return original;
  find_stand_ins(options.profile);
  refine_blame();
  return original;
}

void Investigation::find_stand_ins(const Profile& profile) {
  constexpr size_t kMostNodes = 2;
  const Graph& graph = case_.graph;
  if (graph.nodes().size() > kMostNodes || case_.is_traced || case_.torch != nullptr ||
      failure_.flaky || failure_.outcome.verdict == Verdict::Timeout || has_opaque_nodes(graph))
    return;
  const auto fails_with = [&](const Node& changed, Op sibling) {
    Rewriter rewriter(graph);
    for (const Node& node : graph.nodes())
      rewriter.copy(node, &node == &changed ? as_sibling(node.op, sibling) : node.op);
    const Case other = case_.with_graph(std::move(rewriter).finish());
    if (!profile.admits(other.graph) ||
        first_opset(other.graph) > other.opset.value_or(limits::kNewestOpset))
      return false;
    const Expectations expected = fast_expectations(other.graph, *case_.contract);
    return checker()
               .check(other, {.expected = &expected, .time_limit = checker().utmost_patience()})
               .verdict == failure_.outcome.verdict;
  };
  for (const Node& node : graph.nodes()) {
    for (const Op sibling : siblings_of(node.op.id())) {
      try {
        if (fails_with(node, sibling)) stand_ins_.emplace(node.op.name(), def_of(sibling).name);
      } catch (const InputError&) {
        continue;
      } catch (const UnsupportedError&) {
        continue;
      } catch (const Undefined&) {
        continue;
      }
    }
  }
}

void Investigation::refine_blame() {
  tgauge::refine_blame(checker(), case_, enclosures(case_, failure_.outcome), failure_);
}

std::optional<Investigation> Investigation::deeper_failure(const InvestigationOptions& options) {
  if (case_.graph.nodes().size() <= 1 || failure_.flaky || case_.is_traced ||
      case_.torch != nullptr)
    return std::nullopt;
  Case part = reduced(options, Likeness::AnyFinding);
  if (part.graph.nodes().size() == case_.graph.nodes().size()) return std::nullopt;
  auto [fails, outcome] = replay(checker(), part, {});
  if (!fails) return std::nullopt;
  const bool has_wrong_type = outcome.verdict == Verdict::Mismatch && !outcome.wrong;
  Investigation deeper(checkers_, std::move(part), std::move(outcome));
  const Parts& blamed = deeper.failure_.blame.parts;
  const bool has_same_blame = !blamed.empty() && blamed == failure_.blame.parts;
  return has_wrong_type || has_same_blame ? std::optional(std::move(deeper)) : std::nullopt;
}

bool Investigation::depends_on(const std::set<std::string>& ops) {
  // Its graph alone doesn't fail, with or without them.
  if (case_.is_traced || case_.torch != nullptr) return true;
  const Case rest =
      case_.with_graph(without_nodes(case_.graph, *case_.contract, [&](const Node& node) {
        return ops.contains(std::string(op_name(node)));
      }));
  return rest.graph.outputs().empty() ||
         !replay(checker(), rest, {.effort = Effort::Full}).still_fails;
}

Cause Investigation::cause() const {
  const Graph& graph = case_.graph;
  const std::optional<size_t> output = wrong_output(failure_.outcome);
  return cause_of(failure_.outcome, failure_.blame,
                  output ? cone_of(graph, {graph.outputs()[*output]}, UnusedInputs::Drop) : graph,
                  case_);
}

Finding Investigation::finding(const TargetSetup& setup) const {
  Finding finding{.cause = cause_of(failure_.outcome, failure_.blame, case_.graph, case_),
                  .setup = setup,
                  .version = checker().capabilities().version,
                  .outcome = failure_.outcome,
                  .flaky = failure_.flaky,
                  .reduced = case_,
                  .original_nodes = original_nodes_,
                  .nodes = node_count(case_)};
  finding.cause.stand_ins = stand_ins_;
  finding.id = id_of(finding);
  return finding;
}

Investigation investigation_of(std::span<Checker> checkers, const Case& whole,
                               const Outcome& outcome) {
  const auto [start, failure] = starting_point(checkers.front(), whole, outcome);
  if (start.torch != nullptr) return {checkers, start, failure};
  Investigation investigation(checkers, start.with_graph(start.graph), failure);
  if (whole.onnx_source == nullptr || investigation.can_be_repeated()) return investigation;
  // The failure needs the model as it is spelled, or its earlier runs.
  for (const auto& [model, own] : {std::pair(start, failure), std::pair(whole, outcome)}) {
    if (model.onnx_source == nullptr) continue;
    Case traced = model;
    traced.is_traced = true;
    Outcome plain = own;
    plain.part.reset();
    investigation = Investigation(checkers, std::move(traced), std::move(plain));
    if (investigation.can_be_repeated()) break;
  }
  return investigation;
}

Cause cause_of_failure(Checker& checker, Case failing, Outcome outcome) {
  Investigation investigation({&checker, 1}, std::move(failing), std::move(outcome));
  investigation.refine_blame();
  return investigation.finding({}).cause;
}

}  // namespace tgauge
