#include "tune/tuner.h"

#include <random>
#include <set>

#include "check/comparison.h"
#include "ir/base/error.h"
#include "tune/resizing.h"

namespace tgauge {
namespace {

using builtin::Knobs;
using tuning::resized;
using Clock = std::chrono::steady_clock;

/// A smaller gain is not worth a change, however quiet the machine.
constexpr double kLeastGain = 0.02;
/// Draws in a row that give nothing new, after which the space is taken to be exhausted.
constexpr int kMostRepeats = 200;

/// Other programs only ever slow a run down, so the quickest of many is the steadiest measure.
/// Infinite if the runs don't end within the target's timeout.
double seconds_of(Checker& checker, const Case& test_case) {
  const Compilation compiled =
      checker.compiler().compile(test_case, {checker.contract_for(test_case)});
  const RunResult result =
      compiled.failure ? *compiled.failure : compiled.executable->time(test_case.first_run());
  if (const auto* failure = std::get_if<RunFailure>(&result)) {
    if (failure->verdict == Verdict::Timeout) return INFINITY;
    require(failure->verdict != Verdict::Unsupported, "{}; tune on cpu", failure->message);
    broken("a case that passed failed when it was timed: " + failure->message);
  }
  return std::ranges::min(std::get<Answer>(result).front().reals());
}

/// Times two cases in turns, so that a busy spell hits both.
Timing race(Checker& checker, const Case& first, const Case& second, int rounds) {
  std::array<std::vector<double>, 2> times;
  for (int round = 0; round < rounds; ++round) {
    times[0].push_back(seconds_of(checker, first));
    times[1].push_back(seconds_of(checker, second));
  }
  double noise = 0;
  for (std::vector<double>& own : times) {
    std::ranges::sort(own);
    if (std::isfinite(own[own.size() / 2]))
      noise = std::max(noise, (own[own.size() / 2] / own.front()) - 1);
  }
  return {times[0].front(), times[1].front(), noise};
}

bool is_clear_gain(const Timing& timing) {
  return timing.speedup() > 1 + std::max(kLeastGain, timing.noise);
}

/// Climbs from the sketch's best guess, turning one knob at a time and then several.
class Tuner {
 public:
  Tuner(Checker& checker, const Case& test_case, const Sketch& sketch, const TuneOptions& options)
      : checker_(checker),
        sketch_(sketch),
        options_(options),
        plain_(test_case.with_graph(test_case.graph)),
        random_(options.seed) {
    plain_.schedule = test_case.schedule;
    plain_.schedule.steps.clear();
    result_.best = plain_.schedule;
    if (!test_case.schedule.steps.empty()) given_ = test_case.schedule;
  }

  Tuning run() && {
    expected_ = expectations_for(plain_.graph, checker_.contract_for(plain_));
    result_.unscheduled = checker_.check(plain_, {.expected = &expected_});
    result_.has_searched = result_.unscheduled.verdict == Verdict::Pass &&
                           result_.unscheduled.decided() >= options_.min_decided;
    if (result_.has_searched) {
      search();
      measure_winner();
    }
    result_.seconds = std::chrono::duration<double>(Clock::now() - start_).count();
    return std::move(result_);
  }

 private:
  bool is_cancelled() const { return options_.cancelled && options_.cancelled(); }

  static Case scheduled(Case test_case, Schedule schedule) {
    test_case.schedule = std::move(schedule);
    return test_case;
  }

  void search() {
    result_.timing.tuned = result_.timing.unscheduled = seconds_of(checker_, plain_);
    require(std::isfinite(result_.timing.unscheduled),
            "timing the case takes several runs, which didn't end in time; raise --timeout");
    const Clock::time_point deadline = Clock::now() + options_.time;
    if (given_) is_new_best(*given_);
    Knobs best;
    is_new_best(schedule_of(best));
    for (int repeats = 0; repeats < kMostRepeats && Clock::now() < deadline && !is_cancelled();) {
      Knobs knobs = best;
      for (int turns = 1 + (repeats / 8); turns > 0; --turns) {
        const Knobs::Knob& knob = best.asked()[random_() % best.asked().size()];
        knobs = knobs.turned(knob.name, 1 + (random_() % (knob.options - 1)));
      }
      const int64_t before = result_.candidates;
      if (is_new_best(schedule_of(knobs))) best = std::move(knobs);
      repeats = result_.candidates == before ? repeats + 1 : 0;
    }
  }

  Schedule schedule_of(Knobs& knobs) const {
    Schedule schedule = sketch_(knobs);
    schedule.passes = plain_.schedule.passes;
    if (options_.opt_level) schedule.opt_level = options_.opt_level;
    return schedule;
  }

  /// Whether the candidate is right. A wrong one is kept for the report.
  bool passes(const Case& candidate, const Expectations* expected) {
    Outcome outcome = checker_.check(candidate, {.expected = expected});
    // A schedule may simply be very slow.
    if (is_finding(outcome.verdict) && outcome.verdict != Verdict::Timeout &&
        ++result_.wrong_candidates == 1)
      result_.first_wrong = {candidate, outcome};
    return outcome.verdict == Verdict::Pass;
  }

  bool is_new_best(const Schedule& schedule) {
    if (!tried_.emplace(schedule.opt_level, choices_of(schedule)).second) return false;
    ++result_.candidates;
    const Case candidate = scheduled(plain_, schedule);
    const double seconds =
        passes(candidate, &expected_) ? seconds_of(checker_, candidate) : INFINITY;
    // One lucky measurement must not win, so a close call is run again.
    constexpr double kBeyondDoubt = 1.5;
    const double gain = result_.timing.tuned / seconds;
    const bool wins =
        gain > kBeyondDoubt ||
        (gain > 1 && is_clear_gain(race(checker_, scheduled(plain_, result_.best), candidate, 2)));
    if (wins) {
      result_.best = schedule;
      result_.timing.tuned = seconds;
    }
    if (options_.on_progress) options_.on_progress(result_);
    return wins;
  }

  /// Afresh, since the search has picked the luckiest of its own measurements.
  void measure_winner() {
    const Timing fresh = race(checker_, plain_, scheduled(plain_, result_.best), 3);
    if (fresh.is_complete()) result_.timing = fresh;
    if (result_.best == plain_.schedule || !is_clear_gain(result_.timing)) {
      result_.best = plain_.schedule;
      result_.timing.tuned = result_.timing.unscheduled;
      return;
    }
    // The first gives ragged tiles.
    for (const double factor : {0.77, 1.25}) {
      std::optional<Graph> graph = is_cancelled() ? std::nullopt : resized(plain_.graph, factor);
      if (!graph) continue;
      const Case other = plain_.with_graph(std::move(*graph));
      const Case tuned = scheduled(other, result_.best);
      if (!passes(tuned, nullptr)) continue;
      if (const Timing timing = race(checker_, other, tuned, 2); timing.is_complete())
        result_.other_shapes.push_back({other.graph.types(other.graph.inputs()), timing});
    }
  }

  Checker& checker_;
  const Sketch& sketch_;
  const TuneOptions& options_;
  const Clock::time_point start_ = Clock::now();
  Case plain_;
  std::optional<Schedule> given_;
  Expectations expected_;
  std::mt19937_64 random_;
  std::set<std::pair<std::optional<int>, std::vector<std::string>>> tried_;
  Tuning result_;
};

}  // namespace

Tuning tune(Checker& checker, const Case& test_case, const Sketch& sketch,
            const TuneOptions& options) {
  require(checker.capabilities().can_time, "this target can't time its code; tune on cpu");
  return Tuner(checker, test_case, sketch, options).run();
}

}  // namespace tgauge
