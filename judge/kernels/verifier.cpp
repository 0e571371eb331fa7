#include "judge/kernels/verifier.h"

#include <nlohmann/json.hpp>

#include "judge/kernels/answers.h"

namespace tgauge::judge {
namespace {

/// Settling what a failure at shrunk sizes means may cost so many budgets, and aims at fewer.
constexpr double kMostBudgets = 64;
constexpr double kUsualBudgets = 8;
/// A trial is copied several times on its way, so more would take gigabytes.
constexpr int64_t kMostElementsWithData = int64_t{1} << 26;
/// For trials at full size, at odd sizes, and at all but the largest few of a task's own.
constexpr size_t kFewKinds = 2;
constexpr size_t kSizesWithAllKinds = 4;

bool is_too_long(const Series& series) { return series.aspect == "too long"; }

/// The line at which the simulator stopped.
std::string place_of(const Series& series) {
  const size_t start = series.message.find("), at ");
  return start == std::string::npos
             ? ""
             : series.message.substr(start, series.message.find(':', start) - start);
}

std::string described(const Series& series) {
  if (!series.trial || !is_rejection(series.verdict) || series.verdict == Verdict::CompileError ||
      series.verdict == Verdict::Invalid)
    return series.message;
  return fmt::format("on {}: {}", series.trial->kind.summary, series.message);
}

Json failure_json(const Series& series) {
  Json json = {{"verdict", to_string(series.verdict)}, {"message", described(series)}};
  if (const auto& wrong = series.wrong) {
    json["output"] = wrong->output;
    json["index"] = wrong->index;
    json["permitted"] = wrong->permitted;
  }
  return json;
}

}  // namespace

Series Verifier::at_planned_sizes() {
  Series largest = examination_.series(plan_.judged.front(), kinds_);
  for (size_t i = 1; i < plan_.judged.size() && largest.verdict == Verdict::Pass; ++i) {
    Series series =
        examination_.series(plan_.judged[i], i < kSizesWithAllKinds ? kinds_ : few_kinds());
    series.trials = largest.trials += series.trials;
    if (series.verdict != Verdict::Pass) return series;
  }
  return largest;
}

std::span<const InputKind> Verifier::few_kinds() const {
  return kinds_.first(std::min(kFewKinds, kinds_.size()));
}

Series Verifier::at_own_sizes(const Series& shrunk) {
  // Without data all writes are equal, so only the search for a known race may count those.
  const bool is_race = shrunk.aspect == "race";
  Series blank = examination_.blank(plan_.least, is_race);
  if (is_rejection(blank.verdict) && (!is_race || place_of(blank) == place_of(shrunk))) {
    if (blank.verdict == shrunk.verdict) blank.trial = shrunk.trial;
    return blank;
  }
  const Sizes closer = task_.faithful(plan_.least, kUsualBudgets * budget_, source_);
  if (closer.cost <= kMostBudgets * budget_) {
    Series series = examination_.series(closer, kinds_);
    if (!is_too_long(series)) return series;
  }
  Series series{.message = "they are too large", .sizes = plan_.least};
  if (plan_.least.elements <= kMostElementsWithData)
    series = examination_.series(plan_.least, few_kinds(), Extent::SampleOfBlocks);
  if (series.verdict == Verdict::Undecided)
    series.message =
        "it fails at smaller sizes, and can't be judged at the task's: " + series.message;
  return series;
}

Series Verifier::if_the_task_runs(const Sizes& sizes, std::span<const InputKind> kinds,
                                  Extent extent) {
  try {
    return examination_.series(sizes, kinds, extent);
  } catch (const UnsupportedError& error) {
    return {.message = error.what(), .sizes = sizes};
  }
}

void Verifier::try_larger_sizes(bool has_planned_sizes) {
  const bool is_shrunk = has_planned_sizes && !decisive_.sizes.is_own;
  const std::string passed = decisive_.sizes.numbers;
  for (const Sizes& sizes : plan_.larger) {
    // The search for what a failure at shrunk sizes means has run these.
    if (!has_planned_sizes && sizes.numbers == plan_.least.numbers && decisive_.sizes.is_own)
      continue;
    Series blank = examination_.blank(sizes, false);
    if (is_rejection(blank.verdict)) {
      decisive_ = std::move(blank);
      return;
    }
    if (blank.verdict == Verdict::Undecided) {
      decisive_ = std::move(blank);
    } else if (blank.verdict == Verdict::Unsupported && decisive_.verdict == Verdict::Pass) {
      decisive_.message = "its launches weren't checked at full size: " + blank.message;
    }
  }
  if (!is_shrunk) return;
  // A row may have shrunk to what one block takes, which hides that the rest is dropped.
  const Sizes closer = task_.faithful(plan_.least, budget_, source_);
  const bool is_suspect = decisive_.verdict != Verdict::Pass;
  if (closer.numbers == passed ||
      closer.cost > (is_suspect ? kMostBudgets : kUsualBudgets) * budget_)
    return;
  Series series = if_the_task_runs(closer, kinds_.first(1),
                                   is_suspect ? Extent::Whole : Extent::FirstConfiguration);
  if (is_rejection(series.verdict)) decisive_ = std::move(series);
}

void Verifier::verify(Verification& verification) {
  decisive_ = at_planned_sizes();
  if (is_too_long(decisive_)) {
    plan_ = task_.plan(budget_ / kMostBudgets);
    decisive_ = at_planned_sizes();
    // No kernel that ends takes so long over a few thousand elements.
    if (is_too_long(decisive_) && decisive_.sizes.cost <= budget_ / kUsualBudgets)
      decisive_.verdict = Verdict::Timeout;
  }
  const bool is_settled = decisive_.sizes.is_own || decisive_.depends_on_values ||
                          decisive_.aspect == "tf32" || !is_rejection(decisive_.verdict) ||
                          is_too_long(decisive_);
  if (!is_settled) {
    Series own = at_own_sizes(decisive_);
    if (!is_rejection(own.verdict)) at_other_sizes_ = decisive_;
    decisive_ = std::move(own);
  }
  if (decisive_.verdict == Verdict::Pass) try_larger_sizes(is_settled);
  if (decisive_.verdict == Verdict::Pass && !at_other_sizes_ && plan_.odd)
    at_other_sizes_ = if_the_task_runs(*plan_.odd, few_kinds(), Extent::Whole);

  verification.verdict = decisive_.verdict;
  verification.message = described(decisive_);
  verification.sizes = decisive_.sizes.text;
  if (decisive_.trial && is_rejection(decisive_.verdict))
    verification.inputs = decisive_.trial->kind.name;
  verification.decided = decisive_.decided;
  verification.trials = decisive_.trials;
  verification.configurations = examination_.configurations();
  verification.pytorch_ops = decisive_.pytorch_ops;
  // Times are only comparable at the same sizes.
  if (decisive_.verdict == Verdict::Pass && is_settled) verification.time = decisive_.time;
  if (!at_other_sizes_) return;
  verification.other_sizes = at_other_sizes_->verdict;
  if (at_other_sizes_->verdict != Verdict::Pass)
    verification.other_message =
        fmt::format("at {}, {}", at_other_sizes_->sizes.text, described(*at_other_sizes_));
}

Files Verifier::evidence() {
  if (!decisive_.trial) return {};
  Series smallest = decisive_;
  const Sizes least = task_.faithful(plan_.least, 0, source_);
  if (least.cost < smallest.trial->sizes.cost) {
    const std::array kinds = {kinds_.front(), smallest.trial->kind};
    Series smaller = if_the_task_runs(least, kinds, Extent::Whole);
    if (smaller.verdict == smallest.verdict && smaller.trial) smallest = std::move(smaller);
  }
  Json failure = failure_json(smallest);
  failure["copies_weights"] = examination_.copies_weights();
  return task_.evidence(*smallest.trial, failure);
}

void check_task(Task& task, const KernelRules& rules, double budget, Verification& verification) {
  const Sizes sizes = task.plan(budget).judged.front();
  verification.sizes = sizes.text;
  verification.message = "the reference has no finite result";
  int64_t passes = 0;
  for (const InputKind& kind : rules.inputs) {
    const std::optional<Trial> trial =
        task.trial(sizes, kind, {0, static_cast<uint64_t>(verification.trials)});
    if (!trial) continue;
    const Called eager{.result = trial->eager,
                       .known = std::vector<std::string>(trial->eager.size())};
    const Outcome outcome = judge_answer(*trial, eager, rules.contract);
    verification.decided +=
        (outcome.decided() - verification.decided) / static_cast<double>(++verification.trials);
    if (outcome.verdict != Verdict::Pass)
      verification.message = fmt::format("on {}: {}", kind.summary, outcome.message);
    if (outcome.verdict == Verdict::Pass && ++passes == 2) {
      verification.verdict = Verdict::Pass;
      verification.message.clear();
      return;
    }
  }
}

}  // namespace tgauge::judge
