#include "fuzz/findings/triage.h"

#include <algorithm>

#include "fuzz/findings/known.h"
#include "fuzz/generator/choices.h"
#include "ir/case/contract_versions.h"

namespace tgauge {
namespace {

/// Several reductions give a cause the chance of its smallest case.
constexpr int64_t kReductionsUntilUsual = 3;
/// Some failures with a usual cause are reduced all the same, in case another bug hides behind it.
constexpr uint64_t kReducedOneIn = 16;

bool is_muted(const Cause& cause, const std::vector<Cause>& known) {
  return std::ranges::any_of(
      known, [&](const Cause& seen) { return seen.explains(cause) || seen.leads_to(cause); });
}

}  // namespace

void Triage::note(const Retests& retests) {
  const std::scoped_lock lock(mutex_);
  ledger_.note(retests);
}

std::vector<FixedFinding> Triage::recall(const Defendant& on, const Contract& contract,
                                         const std::function<bool()>& has_time) {
  const std::scoped_lock lock(mutex_);
  const auto is_ours = [&](const Finding& stored) {
    return stored.subject.is_same_compiler(on.subject) && stored.reduced.contract &&
           continues(contract, *stored.reduced.contract);
  };
  Retests retests;
  for (const auto& [id, stored] : ledger_.findings()) {
    if (!is_ours(stored) || !is_worth_replaying(stored, on.subject) || !has_time()) continue;
    const Outcome outcome = on.checker.check(stored.reduced, {.confirm = false});
    retests[case_key(stored)] = {outcome.verdict == Verdict::Pass};
    if (!stored.partial || !options_.reduce || outcome.verdict != stored.cause.verdict) continue;
    Investigation investigation({&on.checker, 1}, stored.reduced, outcome);
    const Case original = reduce(investigation, on.profile);
    Finding finished = conclude(investigation, on);
    finished.id = id;
    store(on, std::move(finished), original);
  }
  ledger_.note(retests);

  std::vector<FixedFinding> fixed;
  for (const auto& [id, stored] : ledger_.findings()) {
    if (is_ours(stored) && stored.fixed) fixed.push_back({id, stored.path});
    if (is_ours(stored) && !stored.fixed) standing_[id].known = is_muted(stored.cause, on.known);
  }
  return fixed;
}

/// A cause that this invocation has met, if an experiment bears out that this failure has it.
std::optional<std::string> Triage::standing_cause(Investigation& investigation,
                                                  const Subject& subject,
                                                  int64_t least_reductions) {
  const Cause unreduced = investigation.cause();
  std::unique_lock lock(mutex_);
  for (const auto& [id, status] : standing_) {
    const Finding& suspect = ledger_.findings().at(id);
    if (status.reductions < least_reductions || !suspect.subject.is_same_compiler(subject) ||
        !suspect.cause.is_within(unreduced)) {
      continue;
    }
    const std::set<std::string> ops = suspect.cause.ops;
    lock.unlock();
    return investigation.depends_on(ops) ? std::optional(id) : std::nullopt;
  }
  return std::nullopt;
}

Case Triage::reduce(Investigation& investigation, const Profile& profile) const {
  return options_.reduce ? investigation.shrink_to_root({profile, options_.cancelled})
                         : investigation.subject();
}

Finding Triage::conclude(Investigation& investigation, const Defendant& on) const {
  Finding made = investigation.finding(on.subject);
  made.partial = options_.reduce && options_.cancelled();
  const auto is_behind_it = [&](const Cause& cause) {
    return cause.is_within(made.cause) && investigation.depends_on(cause.ops);
  };
  const bool is_reduced = options_.reduce && !made.partial;
  made.known = is_muted(made.cause, on.known) ||
               (!is_reduced && std::ranges::any_of(on.known, is_behind_it));
  made.elements = map_elements(made, on.checker.compiler());
  return made;
}

std::string Triage::handle(const Defendant& on, const Case& failing, const Outcome& outcome,
                           const Expectations& expected) {
  Investigation investigation({&on.checker, 1}, failing, outcome, &expected);
  std::optional<std::string> id;
  if (options_.reduce && Random(failing.origin->index).below(kReducedOneIn) != 0)
    id = standing_cause(investigation, on.subject, kReductionsUntilUsual);
  if (id) return *id;

  store_.hold(failing);
  const Case original = reduce(investigation, on.profile);
  Finding made = conclude(investigation, on);
  if (made.partial) id = standing_cause(investigation, on.subject, 0);
  if (!id) id = file(on, std::move(made), original);
  store_.release(failing);
  return *id;
}

const Finding& Triage::store(const Defendant& on, Finding made, const Case& original) {
  return ledger_.file(std::move(made), [&](const Finding& finding, const fs::path& home) {
    write_evidence(home, finding, original, on.checker.compiler(), options_.report);
  });
}

std::string Triage::file(const Defendant& on, Finding made, const Case& original) {
  const std::scoped_lock lock(mutex_);
  // What is announced must fail, and an earlier run's case may not have been tried since.
  if (const auto earlier = ledger_.findings().find(ledger_.id_for(made));
      earlier != ledger_.findings().end()) {
    const auto& [id, stored] = *earlier;
    if (!standing_.contains(id) && is_worth_replaying(stored, on.subject))
      ledger_.note(
          {{case_key(stored),
            {on.checker.check(stored.reduced, {.confirm = false}).verdict == Verdict::Pass}}});
  }
  const bool is_known = made.known;
  made.id = ledger_.id_for(made);
  Finding stored = store(on, std::move(made), original);
  Status& status = standing_[stored.id];
  ++status.reductions;
  // A wider form of a known bug is news.
  stored.known = status.known = status.known && is_known;
  if (!std::exchange(status.announced, true) && options_.found) options_.found(stored);
  return stored.id;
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

}  // namespace tgauge
