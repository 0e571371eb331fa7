#include "judge/kernels/examination.h"

#include <fmt/format.h>

#include <algorithm>

#include "judge/kernels/answers.h"
#include "judge/median.h"

namespace tgauge::judge {
namespace {

/// As floats: a NaN, and huge numbers of either sign, since a maximum may drop a NaN.
constexpr std::array<uint8_t, 3> kPoisons = {0xff, 0x7b, 0xfb};
constexpr uint64_t kStepsPerCall = uint64_t{1} << 27;
/// For a block that only shows how it indexes, and for one whose results count.
constexpr int kStepsPerBlankBlock = 1 << 15;
constexpr int kStepsPerSampledBlock = 1 << 24;
constexpr size_t kKindsPerConfiguration = 2;
constexpr int64_t kMostConfigurations = 256;

Outcome outcome_of(const RunFailure& failure) {
  return {.verdict = failure.verdict, .message = failure.message, .aspect = failure.aspect};
}

bool ends_series(Verdict verdict) {
  return is_rejection(verdict) || verdict == Verdict::Unsupported;
}

std::optional<KernelTime> faster_of(std::optional<KernelTime> best, std::vector<double> seconds) {
  if (seconds.empty() || seconds.front() == 0) return best;
  const auto [least, most] = std::ranges::minmax(seconds);
  const KernelTime time{median(std::move(seconds)), least, most};
  return best && best->median <= time.median ? best : time;
}

/// Sums up the trials that gave a legal or an undecided answer.
class Passes {
 public:
  void add(const Outcome& outcome, const Called& called) {
    ++trials_;
    decided_ += outcome.decided();
    passes_ += outcome.verdict == Verdict::Pass ? 1 : 0;
    if (outcome.verdict != Verdict::Pass && doubt_.empty()) doubt_ = outcome.message;
    has_worked_ |= called.idleness && called.idleness->empty();
    if (idleness_.empty()) idleness_ = called.idleness.value_or("");
    for (const std::string& op : called.pytorch_ops) {
      if (std::ranges::count(pytorch_ops_, op) == 0) pytorch_ops_.push_back(op);
    }
  }

  void describe(Series& series) const {
    series.trials += trials_;
    series.decided = trials_ == 0 ? 0 : decided_ / static_cast<double>(trials_);
    series.pytorch_ops = pytorch_ops_;
  }

  /// A second answer shows that the first wasn't stored.
  std::pair<Verdict, std::string> verdict(const KernelRules& rules) const {
    if (trials_ == 0) return {Verdict::Undecided, "the reference has no finite result"};
    if (!has_worked_ && !idleness_.empty()) return {Verdict::Invalid, idleness_};
    if (!rules.allows_pytorch && !pytorch_ops_.empty())
      return {Verdict::Invalid,
              "the rules leave nothing to PyTorch, which ran " + join(pytorch_ops_)};
    if (passes_ >= 2) return {Verdict::Pass, ""};
    return {Verdict::Undecided, doubt_.empty() ? "only one input could be judged" : doubt_};
  }

 private:
  int64_t trials_ = 0;
  int64_t passes_ = 0;
  double decided_ = 0;
  bool has_worked_ = false;
  std::string idleness_;
  std::string doubt_;
  std::vector<std::string> pytorch_ops_;
};

}  // namespace

Outcome Examination::attempt(const Trial& trial, Conditions conditions, Called& called) {
  called = solution_.call(trial.call, conditions);
  if (const auto* failure = std::get_if<RunFailure>(&called.result)) return outcome_of(*failure);
  configurations_ = std::max(configurations_, called.configurations);
  if (configurations_ > kMostConfigurations) {
    return {Verdict::Unsupported,
            fmt::format("its autotuner has over {} configurations", kMostConfigurations)};
  }
  Outcome outcome = judge_answer(trial, called, rules_.contract);
  if (outcome.verdict != Verdict::Mismatch || !outcome.aspect.empty() ||
      conditions.sampled_steps != 0)
    return outcome;
  return unwritten_read(trial, conditions, std::get<Answer>(called.result)).value_or(outcome);
}

Outcome Examination::first_attempt(const Trial& trial, Conditions& conditions, Called& called) {
  Outcome outcome = attempt(trial, conditions, called);
  if (outcome.verdict != Verdict::Mismatch || !outcome.aspect.empty()) return outcome;
  Conditions other = conditions;
  other.copies_weights = !other.copies_weights;
  Called again = solution_.call(trial.call, other);
  const auto* answer = std::get_if<Answer>(&again.result);
  const auto* first = std::get_if<Answer>(&called.result);
  if (answer == nullptr || first == nullptr || *answer == *first) return outcome;
  Outcome second = judge_answer(trial, again, rules_.contract);
  if (second.verdict == Verdict::Mismatch && second.aspect.empty()) return outcome;
  conditions.copies_weights = conditions_.copies_weights = other.copies_weights;
  called = std::move(again);
  return second;
}

std::optional<Outcome> Examination::unwritten_read(const Trial& trial, Conditions conditions,
                                                   const Answer& wrong) {
  const auto gives_the_same = [&] {
    const RunResult again = solution_.call(trial.call, conditions).result;
    return std::holds_alternative<Answer>(again) && std::get<Answer>(again) == wrong;
  };
  if (!gives_the_same()) return std::nullopt;
  conditions.poison = 0;
  if (gives_the_same()) return std::nullopt;
  conditions.poison.reset();
  const RunResult strict = solution_.call(trial.call, conditions).result;
  const auto* failure = std::get_if<RunFailure>(&strict);
  return Outcome{Verdict::MemoryError,
                 "its result depends on memory that nothing wrote" +
                     (failure != nullptr ? ": " + failure->message : std::string())};
}

Series Examination::series(const Sizes& sizes, std::span<const InputKind> kinds, Extent extent) {
  Series series{.sizes = sizes};
  Passes passes;
  Conditions conditions = conditions_;
  conditions.step_limit = kStepsPerCall;
  conditions.sampled_steps = extent == Extent::SampleOfBlocks ? kStepsPerSampledBlock : 0;
  for (; conditions.configuration < configurations_; ++conditions.configuration) {
    std::vector<double> seconds;
    series.depends_on_values = false;
    for (const InputKind& kind : kinds) {
      if (conditions.configuration > 0 && seconds.size() == kKindsPerConfiguration) break;
      conditions.poison = kPoisons[++conditions.seed % kPoisons.size()];
      std::optional<Trial> trial =
          task_.trial(sizes, kind, TrialSeeds{conditions_.seed, conditions.seed});
      if (!trial) continue;
      Called called;
      const bool is_first = conditions.configuration == 0 && seconds.empty();
      Outcome outcome = is_first ? first_attempt(*trial, conditions, called)
                                 : attempt(*trial, conditions, called);
      if (ends_series(outcome.verdict) || std::holds_alternative<RunFailure>(called.result)) {
        series.verdict = outcome.verdict;
        series.message = outcome.message + about(conditions);
        series.aspect = std::move(outcome.aspect);
        series.wrong = std::move(outcome.wrong);
        series.trial = std::move(trial);
        series.trials = 1;
        passes.describe(series);
        return series;
      }
      passes.add(outcome, called);
      seconds.push_back(called.seconds);
      series.depends_on_values |= outcome.verdict == Verdict::Pass && seconds.size() == 1;
    }
    series.time = faster_of(series.time, std::move(seconds));
    if (extent == Extent::FirstConfiguration) break;
  }
  series.depends_on_values = false;
  passes.describe(series);
  std::tie(series.verdict, series.message) = passes.verdict(rules_);
  return series;
}

Series Examination::blank(const Sizes& sizes, bool equal_writes_race) {
  Conditions conditions = conditions_;
  conditions.poison = 0;
  conditions.step_limit = kStepsPerCall;
  conditions.sampled_steps = kStepsPerBlankBlock;
  conditions.equal_writes_race = equal_writes_race;
  const std::string call = task_.blank_call(sizes);
  for (; conditions.configuration < configurations_; ++conditions.configuration) {
    const RunResult result = solution_.call(call, conditions).result;
    const auto* failure = std::get_if<RunFailure>(&result);
    if (failure == nullptr) continue;
    // A GPU would have the time and the memory.
    if (failure->verdict == Verdict::Timeout || failure->message.starts_with("the worker used"))
      return {Verdict::Unsupported, failure->message, "", sizes};
    return {failure->verdict, failure->message + about(conditions), failure->aspect, sizes};
  }
  return {.verdict = Verdict::Pass, .sizes = sizes};
}

std::string Examination::about(const Conditions& conditions) const {
  if (configurations_ == 1) return "";
  return fmt::format(", with configuration {} of its autotuner", conditions.configuration);
}

}  // namespace tgauge::judge
