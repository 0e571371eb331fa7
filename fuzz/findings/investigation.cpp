#include "fuzz/findings/investigation.h"

#include <algorithm>

#include "check/comparison.h"
#include "ir/graph/rewriter.h"
#include "reduce/reducer.h"
#include "reference/undefined.h"

namespace tgauge {
namespace {

/// Only a wrong value takes enclosures to see, so a large graph is spared them otherwise.
Expectations enclosures(const Case& subject, const Outcome& sought) {
  if (!sought.wrong && is_costly(subject.graph)) return unknown_outputs(subject.graph);
  try {
    return expectations_for(subject.graph, *subject.contract);
  } catch (const Undefined&) {
    return unknown_outputs(subject.graph);
  }
}

Swaps swaps_for(const Failure& failure) {
  if (failure.blame.culprit.empty()) return Swaps::None;
  return failure.blame.parts.empty() && failure.outcome.wrong ? Swaps::Bystanders : Swaps::Any;
}

std::optional<size_t> wrong_output(const Outcome& outcome) {
  return outcome.wrong ? std::optional(outcome.wrong->output) : std::nullopt;
}

}  // namespace

Investigation::Investigation(std::span<Checker> checkers, Case failing, Outcome outcome,
                             const Expectations* expected)
    : checkers_(checkers),
      subject_(std::move(failing)),
      original_nodes_(std::ssize(subject_.graph.nodes())) {
  const Expectations own = expected == nullptr ? enclosures(subject_, outcome) : Expectations();
  is_too_wide_ = expected == nullptr && std::ranges::all_of(own, [](const Expectation& output) {
                   return output.count_decided() == 0;
                 });
  failure_ = study(checker(), subject_, expected != nullptr ? *expected : own, std::move(outcome));
}

bool Investigation::can_be_repeated() {
  return !failure_.flaky ||
         recurs(checker(), failure_, subject_, enclosures(subject_, failure_.outcome));
}

Case Investigation::reduced(const InvestigationOptions& options, Likeness likeness) {
  const auto test = [&](const Case& candidate, const Expectations* fast, int job) {
    const bool will_do = fast != nullptr && is_judged_fast(candidate.graph);
    const Expectations own = will_do ? Expectations() : enclosures(candidate, failure_.outcome);
    const std::optional<Outcome> outcome =
        recurs(checkers_[job], failure_, candidate, will_do ? *fast : own, likeness);
    return outcome ? Trial{true, wrong_output(*outcome)} : Trial();
  };
  Reduction reduction = reduce(subject_, {.test = test,
                                          .contract = *subject_.contract,
                                          .profile = options.profile,
                                          .wrong_output = wrong_output(failure_.outcome),
                                          .swaps = swaps_for(failure_),
                                          .nodes_only = likeness == Likeness::AnyFinding,
                                          .frees_constants = failure_.blame.parts.size() > 1,
                                          .is_too_wide = is_too_wide_,
                                          .jobs = static_cast<int>(checkers_.size()),
                                          .cancelled = options.cancelled,
                                          .on_progress = options.on_progress});
  checks_ += reduction.checks;
  return std::move(reduction.best);
}

void Investigation::shrink(const InvestigationOptions& options) {
  // The small case may show that the failure is flaky, or that some blamed parts only prepared the
  // ground for it. Both let a second round go further.
  for (int round = 0; round < 2; ++round) {
    Case smallest = reduced(options, Likeness::SymptomAndBlame);
    const Expectations expected = enclosures(smallest, failure_.outcome);
    const bool is_cancelled = options.cancelled && options.cancelled();
    std::optional<Outcome> outcome =
        recurs(checker(), failure_, smallest, expected, Likeness::Confirmed);
    // Under the reduction's shorter limit, a case that is merely slow can pass for a hang.
    if (!outcome && failure_.outcome.verdict == Verdict::Timeout) return;
    const bool flaky = failure_.flaky || !outcome ||
                       (!is_cancelled && recurrence(checker(), smallest, expected, *outcome) < 1);
    if (!outcome) {
      outcome = recurs(checker(), {.outcome = failure_.outcome, .flaky = true}, smallest, expected,
                       Likeness::Confirmed);
    }
    const Failure before = failure_;
    failure_.flaky = flaky;
    if (!outcome) return;
    subject_ = std::move(smallest);
    failure_.outcome = std::move(*outcome);
    if (flaky) {
      failure_.blame = {};
    } else if (!is_cancelled && !failure_.blame.parts.empty()) {
      failure_ = study(checker(), subject_, expected, failure_.outcome);
    }
    if (failure_.flaky == before.flaky && failure_.blame.parts == before.blame.parts) return;
  }
}

Case Investigation::shrink_to_root(const InvestigationOptions& options) {
  Case original = subject_;
  shrink(options);
  if (std::optional<Investigation> deeper = deeper_failure(options)) {
    *this = std::move(*deeper);
    original = subject_;
    shrink(options);
  }
  return original;
}

std::optional<Investigation> Investigation::deeper_failure(const InvestigationOptions& options) {
  if (subject_.graph.nodes().size() <= 1 || failure_.flaky) return std::nullopt;
  Case part = reduced(options, Likeness::AnyFinding);
  if (part.graph.nodes().size() == subject_.graph.nodes().size()) return std::nullopt;
  Outcome outcome = checker().check(part);
  if (!is_finding(outcome.verdict)) return std::nullopt;
  const bool has_wrong_type = outcome.verdict == Verdict::Mismatch && !outcome.wrong;
  Investigation deeper(checkers_, std::move(part), std::move(outcome));
  const Parts& blamed = deeper.failure_.blame.parts;
  const bool has_same_blame = !blamed.empty() && blamed == failure_.blame.parts;
  return has_wrong_type || has_same_blame ? std::optional(std::move(deeper)) : std::nullopt;
}

bool Investigation::depends_on(const std::set<std::string>& ops) {
  const Case rest =
      subject_.with_graph(without_nodes(subject_.graph, *subject_.contract, [&](const Node& node) {
        return ops.contains(std::string(op_name(node)));
      }));
  return rest.graph.outputs().empty() ||
         !is_finding(checker().check(rest, {.confirm = false}).verdict);
}

Cause Investigation::cause() const {
  const Graph& graph = subject_.graph;
  const std::optional<size_t> output = wrong_output(failure_.outcome);
  return cause_of(failure_.outcome, failure_.blame,
                  output ? cone_of(graph, {graph.outputs()[*output]}, UnusedInputs::Drop) : graph);
}

Finding Investigation::finding(const Subject& subject) const {
  Finding finding{.cause = cause_of(failure_.outcome, failure_.blame, subject_.graph),
                  .subject = subject,
                  .version = checker().capabilities().version,
                  .outcome = failure_.outcome,
                  .flaky = failure_.flaky,
                  .reduced = subject_,
                  .original_nodes = original_nodes_,
                  .nodes = std::ssize(subject_.graph.nodes())};
  finding.id = id_of(finding);
  return finding;
}

}  // namespace tgauge
