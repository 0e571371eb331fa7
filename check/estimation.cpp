#include "check/estimation.h"

#include <fmt/format.h>

#include <algorithm>

#include "ir/base/error.h"
#include "reference/estimate/estimate.h"

namespace tgauge {
namespace {

using reference::Array;
using reference::Deviation;
using reference::kMostExcess;

/// After so many runs, an excess up to `clears` is rounding, and one above `accuses` is not. A few
/// runs can misjudge the spread of a small output, so they only settle clear cases.
struct Stage {
  int runs;
  double clears;
  double accuses;
};

constexpr auto kStages = std::to_array<Stage>(
    {{2, 1.5, INFINITY}, {4, 1.5, 100}, {8, 2, 15}, {16, 2, 6}, {48, kMostExcess, kMostExcess}});
/// A costly program gets no more than this.
constexpr int kMostCostlyRuns = 16;

/// What one output's answer is measured from.
struct Question {
  size_t output;
  bool from_exact;
  bool from_baseline;
};

std::vector<Question> questions_for(const Graph& graph, const Expectations& expected,
                                    const Answer& answer, const EstimateRequest& request) {
  const std::vector<bool> is_after_opaque = after_opaque(graph);
  std::vector<Question> questions;
  for (size_t i = 0; i < expected.size(); ++i) {
    const TensorType& type = expected[i].type;
    if (answer[i].type() != type || type.size() == 0) continue;
    const bool is_known = !is_after_opaque[index_of(graph.outputs()[i])] &&
                          std::ranges::count(request.trusted_outputs, i) == 0;
    const bool takes_open = request.scope == Estimating::EvenIfShort ||
                            (request.scope == Estimating::WhereOpen && is_long(graph));
    const bool is_in_scope =
        request.scope == Estimating::Everywhere || (takes_open && !is_settled(expected[i]));
    if (is_known && is_in_scope) {
      questions.push_back({i, true, false});
    } else if (request.baseline != nullptr && (*request.baseline)[i].type() == type &&
               expected[i].count_decided() < type.size()) {
      questions.push_back({i, is_known, true});
    }
  }
  return questions;
}

class Inquiry {
 public:
  Inquiry(const Graph& graph, const Contract& contract, const Answer& answer,
          const EstimateRequest& request)
      : graph_(graph), answer_(answer), request_(request), estimate_(graph, contract) {}

  /// Returns the answers to the questions, the largest excess first.
  std::vector<Deviation> settle(const std::vector<Question>& questions) {
    const bool may_jump = std::ranges::any_of(
        questions, [&](const Question& one) { return estimate_.spread(one.output).may_jump(); });
    std::vector<Deviation> deviations;
    for (const Stage& stage : kStages) {
      if (stage.runs > kMostCostlyRuns && is_costly(graph_)) break;
      while (estimate_.runs() < stage.runs) {
        if (request_.on_progress)
          request_.on_progress("estimating", (estimate_.runs() + 1.0) / (stage.runs + 1));
        estimate_.add_run();
      }
      deviations.clear();
      for (const Question& question : questions) deviations.push_back(measure(question));
      std::ranges::sort(deviations, std::greater(),
                        [](const Deviation& one) { return one.summary.excess; });
      const double excess = deviations.front().summary.excess;
      // A jump that no run has seen yet could explain any excess.
      const bool is_clear = excess > stage.accuses && (!may_jump || stage.runs >= kMostCostlyRuns);
      const bool will_do = !request_.is_thorough && is_large(graph_) && stage.runs >= 4;
      if (excess <= stage.clears || is_clear || will_do) break;
    }
    return deviations;
  }

  RoundingEstimate& estimate() { return estimate_; }

  std::string accusation(const Deviation& deviation, const Question& question) const {
    const size_t output = question.output;
    const Tensor& given = answer_[output];
    const std::string other =
        question.from_baseline ? fmt::format("and {} on the baseline",
                                             (*request_.baseline)[output].text(deviation.worst))
                               : fmt::format("but its exact value is {:.9g}",
                                             estimate_.spread(output).exact().at(deviation.worst));
    return fmt::format("{} is {}, {}, and legal answers spread by about {:.1g}",
                       element_name(graph_, output, coordinates_of(deviation.worst, given.shape())),
                       given.text(deviation.worst), other, deviation.worst_spread);
  }

 private:
  /// An answer that is near the exact values is right, whatever the baseline says.
  Deviation measure(const Question& question) const {
    const reference::Spread& spread = estimate_.spread(question.output);
    const Array given(answer_[question.output]);
    Deviation deviation = spread.measure(
        given, question.from_baseline ? Array((*request_.baseline)[question.output]) : Array());
    OutputEstimate& summary = deviation.summary;
    if (question.from_baseline) {
      if (question.from_exact)
        summary.excess = std::min(summary.excess, spread.measure(given).summary.excess);
      summary.decided_elements = 0;
    }
    summary.output = question.output;
    summary.name = element_name(graph_, question.output, {});
    return deviation;
  }

  const Graph& graph_;
  const Answer& answer_;
  const EstimateRequest& request_;
  RoundingEstimate estimate_;
};

Outcome with_estimate(Outcome outcome, Inquiry& inquiry, const std::vector<Question>& questions,
                      const Expectations& expected, const EstimateRequest& request) {
  const std::vector<Deviation> deviations = inquiry.settle(questions);
  Estimate& estimate = outcome.estimate.emplace(Estimate{.runs = inquiry.estimate().runs()});
  for (const Deviation& deviation : deviations) {
    const OutputEstimate& own = estimate.outputs.emplace_back(deviation.summary);
    const int64_t gained = own.decided_elements - expected[own.output].count_decided();
    estimate.decided_elements += std::max<int64_t>(gained, 0);
  }
  outcome.amplifier = inquiry.estimate().amplifier();
  const size_t worst = estimate.outputs.front().output;
  if (request.explain) {
    estimate.sources = inquiry.estimate().sources(
        std::ranges::max(estimate.outputs, {}, &OutputEstimate::spread).output, [&](double share) {
          if (request.on_progress) request.on_progress("tracing the spread", share);
        });
  }

  outcome.decided_elements += estimate.decided_elements;
  if (estimate.excess() > kMostExcess) {
    outcome.verdict = Verdict::Divergent;
    outcome.message = inquiry.accusation(deviations.front(),
                                         *std::ranges::find(questions, worst, &Question::output));
  } else if (outcome.verdict == Verdict::Undecided && outcome.decided_elements > 0) {
    outcome.verdict = Verdict::Pass;
    outcome.message.clear();
  }
  return outcome;
}

}  // namespace

bool is_long(const Graph& graph) {
  constexpr size_t kMostShortNodes = 12;
  constexpr double kMostShortWork = 2048;
  return graph.nodes().size() > kMostShortNodes || estimated_work(graph) > kMostShortWork;
}

bool is_settled(const Expectation& output) {
  const int64_t decided = output.count_decided();
  if (decided == output.size()) return true;
  if (10 * decided < 9 * output.size() || output.floats.empty()) return false;
  // The rest may only be open because they are near zero. Else they may be all that was computed,
  // as beside a cache or padding.
  std::vector<double> exact(output.floats.size());
  std::ranges::transform(output.floats, exact.begin(), &reference::Float<double>::exact);
  const double usual = reference::median_size(exact);
  for (int64_t i = 0; i < output.size(); ++i) {
    const reference::Float<double>& x = output.floats[i];
    const bool is_narrow =
        !x.specials.any() && is_close(usual, (x.finite.hi - x.finite.lo) / 2, output.type.dtype);
    if (!is_narrow && !output.is_decided(i)) return false;
  }
  return true;
}

Outcome estimated(Outcome outcome, const Graph& graph, const Contract& contract,
                  const Expectations& expected, const Answer& answer,
                  const EstimateRequest& request) {
  if (request.scope == Estimating::Never && request.baseline == nullptr) return outcome;
  const std::vector<Question> questions = questions_for(graph, expected, answer, request);
  if (questions.empty()) return outcome;
  const auto without_estimate = [&](const std::string& reason) {
    if (request.baseline != nullptr) outcome.baseline_failure = "no estimate: " + reason;
    if (outcome.verdict == Verdict::Undecided) outcome.message = reason;
    return outcome;
  };
  try {
    Inquiry inquiry(graph, contract, answer, request);
    try {
      return with_estimate(outcome, inquiry, questions, expected, request);
    } catch (const Undefined& undefined) {
      return without_estimate(fmt::format("with some legal roundings, {}", undefined.what()));
    }
  } catch (const UnsupportedError& error) {
    return without_estimate(error.what());
  }
}

}  // namespace tgauge
