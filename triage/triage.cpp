#include "triage/triage.h"

#include <algorithm>
#include <chrono>

#include "ir/case/contract_versions.h"
#include "triage/known.h"

namespace tgauge {
namespace {

/// A cause is reduced this often, since another case may shrink further than the first.
constexpr int64_t kReductionsUntilUsual = 3;
constexpr size_t kMostFormsOfCause = 16;
/// Each step with a flaky failure takes many runs, and could keep all others waiting for minutes.
constexpr std::chrono::seconds kMostForFlaky{30};

bool is_muted(const Cause& cause, const std::vector<Cause>& known) {
  return std::ranges::any_of(
      known, [&](const Cause& seen) { return seen.explains(cause) || seen.leads_to(cause); });
}

/// A campaign's own hangs stand without a run, since each would delay its start.
bool is_worth_retesting(const Finding& stored, const TargetSetup& setup) {
  return can_be_retested(stored, setup) && stored.cause.verdict != Verdict::Timeout;
}

/// Gives a failure its blame. Returns false if the case was only slow.
bool settle(Checker& checker, QueuedFailure& queued) {
  Outcome outcome = queued.failure.outcome;
  if (queued.was_hurried) outcome = checker.check(queued.test_case);
  queued.on_settled(outcome);
  if (!is_finding(outcome.verdict)) return false;
  queued.failure = Investigation({&checker, 1}, queued.test_case, std::move(outcome)).failure();
  return true;
}

}  // namespace

void Triage::note(const Retests& retests) {
  const std::scoped_lock lock(mutex_);
  ledger_.note(retests);
}

std::vector<FixedFinding> Triage::retest_stored(const JobTarget& target, const Contract& contract,
                                                const std::function<bool()>& has_time) {
  const auto is_ours = [&](const Finding& stored) {
    return stored.setup.is_same_compiler(target.setup) && stored.reduced.contract &&
           continues(contract, *stored.reduced.contract);
  };
  std::vector<Finding> to_retest;
  {
    const std::scoped_lock lock(mutex_);
    for (const auto& [id, stored] : ledger_.findings()) {
      if (is_ours(stored) && is_worth_retesting(stored, target.setup)) to_retest.push_back(stored);
    }
  }

  Retests retests;
  for (Finding& stored : to_retest) {
    if (!has_time()) break;
    const std::string key = case_key(stored);
    auto [still_fails, outcome] = retest(target.checker, stored);
    retests[key] = {outcome.verdict == Verdict::Pass};
    if (!still_fails || !stored.partial || !options_.reduce) continue;
    Investigation investigation({&target.checker, 1}, stored.reduced, std::move(outcome));
    auto [finished, original] = reduce(investigation, target);
    store(target, std::move(finished), original, [&] { return stored.id; });
  }

  const std::scoped_lock lock(mutex_);
  ledger_.note(retests);
  std::vector<FixedFinding> fixed;
  for (const auto& [id, stored] : ledger_.findings()) {
    if (!is_ours(stored)) continue;
    if (stored.fixed) {
      fixed.push_back({id, stored.path});
    } else {
      standing_[id].known = is_muted(stored.cause, target.known);
    }
  }
  return fixed;
}

void Triage::submit(const JobTarget& target, QueuedFailure failure) {
  if (const auto id = failure.on_settled ? std::nullopt : usual_finding(target, failure))
    return failure.on_filed(*id);
  if (failure.on_settled) failure.looks_usual = looks_usual(target, failure);
  store_.hold(failure.test_case);
  queue_.push(std::move(failure));
}

bool Triage::looks_usual(const JobTarget& target, const QueuedFailure& failure) const {
  Cause unblamed = Investigation({&target.checker, 1}, failure.test_case, failure.failure).cause();
  const std::scoped_lock lock(mutex_);
  return std::ranges::any_of(standing_, [&](const auto& entry) {
    const Finding& stored = ledger_.findings().at(entry.first);
    unblamed.culprit = stored.cause.culprit;
    return stored.setup.is_same_compiler(target.setup) && stored.cause.is_within(unblamed);
  });
}

bool Triage::count_usual_error(const JobTarget& target, const QueuedFailure& failure) {
  if (failure.failure.outcome.verdict != Verdict::CompileError || failure.must_be_reduced ||
      std::cmp_less_equal(count_waiting(), options_.jobs))
    return false;
  Investigation investigation({&target.checker, 1}, failure.test_case, failure.failure);
  const std::optional<std::string> id = matching_finding(investigation, target.setup, 1, false);
  if (id) failure.on_filed(*id);
  return id.has_value();
}

bool Triage::reduce_next(std::span<const JobTarget> targets, bool is_idle) {
  const auto reduce_one = [&](QueuedFailure failure) {
    const JobTarget& target = targets[failure.target];
    std::optional<std::string> id;
    try {
      if (failure.on_settled && !settle(target.checker, failure)) {
        id = "";
      } else if (failure.has_waited || failure.on_settled) {
        id = usual_finding(target, failure);
      }
      if (!id) id = reduce_and_file(target, failure);
    } catch (const std::logic_error& error) {
      broken_on_case(error, failure.test_case.origin.value_or(Origin()),
                     store_.hold(failure.test_case));
    }
    store_.release(failure.test_case);
    failure.on_filed(*id);
  };
  return queue_.run_next(is_idle, reduce_one);
}

std::optional<std::string> Triage::matching_finding(Investigation& investigation,
                                                    const TargetSetup& setup,
                                                    int64_t least_reductions,
                                                    bool needs_experiment) {
  const Cause unreduced = investigation.cause();
  std::unique_lock lock(mutex_);
  for (const auto& [standing_id, status] : standing_) {
    const Finding& stored = ledger_.findings().at(standing_id);
    if (status.reductions < least_reductions || !stored.setup.is_same_compiler(setup)) continue;
    const auto fits = [&](const Cause& cause, bool is_traced) {
      return is_traced == investigation.test_case().is_traced && cause.is_within(unreduced);
    };
    const Cause* match = fits(stored.cause, stored.reduced.is_traced) ? &stored.cause : nullptr;
    for (const auto& [form, is_traced] : status.forms) {
      if (match == nullptr && fits(form, is_traced)) match = &form;
    }
    if (match == nullptr) continue;
    const std::string id = standing_id;
    const std::set<std::string> ops = match->ops;
    lock.unlock();
    return !needs_experiment || investigation.depends_on(ops) ? std::optional(id) : std::nullopt;
  }
  return std::nullopt;
}

std::optional<std::string> Triage::usual_finding(const JobTarget& target,
                                                 const QueuedFailure& failure) {
  const bool is_behind = std::cmp_greater(count_waiting(), options_.jobs);
  if (!options_.reduce || (failure.must_be_reduced && !is_behind)) return std::nullopt;
  Investigation investigation({&target.checker, 1}, failure.test_case, failure.failure);
  // Reducing a PyTorch program costs as much as fuzzing a hundred.
  const bool is_once_enough = is_behind || failure.test_case.torch != nullptr;
  return matching_finding(investigation, target.setup, is_once_enough ? 1 : kReductionsUntilUsual);
}

std::string Triage::reduce_and_file(const JobTarget& target, const QueuedFailure& failure) {
  Investigation investigation({&target.checker, 1}, failure.test_case, failure.failure);
  const auto [made, original] = reduce(investigation, target);
  // What is left of a reduction that was cut short would pass for a cause of its own.
  if (made.partial) {
    if (auto id = matching_finding(investigation, target.setup, 0)) return std::move(*id);
  }
  retest_earlier(target, made);
  const Finding stored = store(target, made, original, [&] { return ledger_.id_for(made); });
  count_reduction(stored, made);
  return stored.id;
}

std::pair<Finding, Case> Triage::reduce(Investigation& investigation,
                                        const JobTarget& target) const {
  const auto deadline = std::chrono::steady_clock::now() + kMostForFlaky;
  const auto cancelled = [&] {
    return options_.cancelled() || (investigation.failure().flaky && count_waiting() > 0 &&
                                    std::chrono::steady_clock::now() > deadline);
  };
  Case original = options_.reduce ? investigation.shrink_to_root({target.profile, cancelled})
                                  : investigation.test_case();
  Finding made = investigation.finding(target.setup);
  made.partial = options_.reduce && cancelled();
  const auto is_behind_it = [&](const Cause& cause) {
    return cause.is_within(made.cause) && investigation.depends_on(cause.ops);
  };
  const bool is_reduced = options_.reduce && !made.partial;
  made.known = is_muted(made.cause, target.known) ||
               (!is_reduced && std::ranges::any_of(target.known, is_behind_it));
  made.elements = map_elements(made, target.checker.compiler());
  return {std::move(made), std::move(original)};
}

void Triage::retest_earlier(const JobTarget& target, const Finding& made) {
  // The case that is announced must fail, and an earlier invocation's may pass by now.
  std::unique_lock lock(mutex_);
  const auto found = ledger_.findings().find(ledger_.id_for(made));
  if (found == ledger_.findings().end() || standing_.contains(found->first) ||
      !is_worth_retesting(found->second, target.setup))
    return;
  Finding earlier = found->second;
  lock.unlock();
  const std::string key = case_key(earlier);
  note({{key, {retest(target.checker, earlier).outcome.verdict == Verdict::Pass}}});
}

Finding Triage::store(const JobTarget& target, Finding made, const Case& original,
                      const std::function<std::string()>& id_of_made) {
  {
    const std::scoped_lock lock(mutex_);
    made.id = id_of_made();
    if (const Finding* kept = ledger_.kept_over(made)) return *kept;
  }
  const FindingFiles evidence = gather_evidence(made, target.checker.compiler(), options_.report);

  const std::scoped_lock lock(mutex_);
  made.id = id_of_made();  // Another job may have filed this cause meanwhile.
  return ledger_.file(std::move(made), [&](const Finding& finding, const fs::path& home) {
    write_finding_folder(home, finding, original, evidence);
  });
}

void Triage::count_reduction(Finding stored, const Finding& made) {
  {
    const std::scoped_lock lock(mutex_);
    Status& status = standing_[stored.id];
    ++status.reductions;
    const auto is_this_form = [&](const auto& form) {
      return form.first.text() == made.cause.text();
    };
    if (options_.reduce && !made.partial && status.forms.size() < kMostFormsOfCause &&
        std::ranges::none_of(status.forms, is_this_form))
      status.forms.emplace_back(made.cause, made.reduced.is_traced);
    // A wider form of a known bug is news.
    stored.known = status.known = status.known && made.known;
    if (std::exchange(status.announced, true)) return;
  }
  if (options_.found) options_.found(stored);
}

void Triage::checkpoint(const Stream& stream, bool recounts) {
  const std::scoped_lock lock(mutex_);
  Database& database = store_.database();
  if (!stored_cases_) {
    stored_cases_ = 0;
    for (const Stream& stored : database.streams()) {
      if (stored.has_cases_of(stream)) stored_cases_ = stored.cases();
    }
  }
  if (stream.cases() >= *stored_cases_) database.save({&stream, 1});
  if (recounts) ledger_.recount();
}

std::vector<Finding> Triage::standing() const {
  const std::scoped_lock lock(mutex_);
  std::vector<Finding> findings;
  for (const auto& [id, status] : standing_)
    findings.emplace_back(ledger_.findings().at(id)).known = status.known;
  return findings;
}

size_t Triage::count_stored() const {
  const std::scoped_lock lock(mutex_);
  return ledger_.findings().size();
}

bool Triage::has_news() const {
  const std::scoped_lock lock(mutex_);
  return std::ranges::any_of(
      standing_, [](const auto& entry) { return entry.second.announced && !entry.second.known; });
}

void broken_on_case(const std::logic_error& error, const Origin& origin, const fs::path& saved) {
  broken(fmt::format("{} (case {} of seed {}{})", error.what(), origin.index, origin.seed,
                     saved.empty() ? "" : ", saved as " + saved.string()));
}

}  // namespace tgauge
