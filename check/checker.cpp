#include "check/checker.h"

#include "check/comparison.h"
#include "ir/base/error.h"

namespace tgauge {

Checker::Checker(const CheckerOptions& options)
    : Checker(make_target(options.target), options.contract) {
  if (options.baseline.empty()) return;
  TargetOptions baseline = options.target;
  baseline.name = options.baseline;
  baseline.fault.clear();
  baseline_ = make_target(baseline);
}

const Contract& Checker::contract_for(const Case& subject) const {
  if (contract_) return *contract_;
  return subject.contract ? *subject.contract : target_->default_contract();
}

Outcome Checker::judge(const Case& subject, CheckRequest request, bool confirmed) {
  const Graph& graph = subject.graph;
  const Contract& contract = contract_for(subject);
  Expectations computed;
  try {
    if (request.expected == nullptr) computed = expectations_for(graph, contract);
  } catch (const Undefined& undefined) {
    return {undefined.certain ? Verdict::Invalid : Verdict::Undecided, undefined.what()};
  } catch (const UnsupportedError& error) {
    return {Verdict::Unsupported, error.what()};
  }
  const Expectations& expected = request.expected != nullptr ? *request.expected : computed;

  RunResult result = target_->run(subject, contract);
  if (auto* failure = std::get_if<RunFailure>(&result))
    return controlled(subject, expected, {failure->verdict, std::move(failure->message)});
  const Answer& answer = std::get<Answer>(result);

  Outcome outcome = compare(graph, expected, answer);
  if (outcome.verdict == Verdict::Mismatch) {
    if (confirmed) outcome = confirm(graph, contract, answer, std::move(outcome));
    return controlled(subject, expected, std::move(outcome));
  }
  if (request.explain) outcome.needed_terms = needed_terms(graph, contract, answer);
  if (baseline_ == nullptr || outcome.decided_elements == outcome.elements) return outcome;

  const RunResult other = baseline_->run(subject, contract);
  if (const auto* failure = std::get_if<RunFailure>(&other)) {
    outcome.message = fmt::format("the baseline gave no answer ({}): {}",
                                  to_string(failure->verdict), failure->message);
  } else if (auto message = divergence(graph, expected, answer, std::get<Answer>(other))) {
    outcome.verdict = Verdict::Divergent;
    outcome.message = std::move(*message);
  }
  return outcome;
}

Outcome Checker::controlled(const Case& subject, const Expectations& expected, Outcome failure) {
  const std::optional<RunResult> control =
      is_finding(failure.verdict) ? target_->run_control(subject) : std::nullopt;
  if (!control) return failure;
  const auto* stopped = std::get_if<RunFailure>(&*control);
  const Outcome eager = stopped != nullptr
                            ? Outcome{stopped->verdict, stopped->message}
                            : compare(subject.graph, expected, std::get<Answer>(*control));
  if (stopped == nullptr && eager.verdict != Verdict::Mismatch) return failure;
  return {Verdict::Unsupported,
          "the translation fails unoptimised too, so the compiler isn't blamed: " + eager.message};
}

bool Checker::fails_like(const Case& candidate, const Outcome& original) {
  // The fast enclosures contain the precise ones, so only the final case needs confirming.
  const Outcome outcome = judge(candidate, {}, false);
  return outcome.symptom() == original.symptom() &&
         (!outcome.special_values || original.special_values);
}

}  // namespace tgauge
