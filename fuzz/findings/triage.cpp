#include "fuzz/findings/triage.h"

#include <algorithm>

#include "fuzz/generator/choices.h"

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

/// A pass says nothing of a flaky failure, and waiting for a hang takes too long.
bool is_worth_replaying(const Finding& stored, const Subject& subject) {
  return !stored.flaky && stored.cause.verdict != Verdict::Timeout &&
         (stored.cause.verdict != Verdict::Divergent ||
          stored.subject.baseline == subject.baseline);
}

}  // namespace

std::vector<FixedFinding> Triage::recall(const Defendant& on, const Contract& contract,
                                         const std::function<bool()>& has_time) {
  const std::scoped_lock lock(mutex_);
  std::vector<FixedFinding> fixed;
  for (const auto& [id, stored] : ledger_.findings()) {
    if (!stored.subject.is_same_compiler(on.subject) || stored.reduced.contract != contract)
      continue;
    if (is_worth_replaying(stored, on.subject) && has_time() &&
        on.checker.check(stored.reduced, {.confirm = false}).verdict == Verdict::Pass) {
      ledger_.mark_fixed(id);
      fixed.push_back({id, stored.path});
    } else {
      standing_[id].known = is_muted(stored.cause, on.known);
    }
  }
  return fixed;
}

/// A cause that has come up often, if an experiment bears out that this failure has it.
std::optional<std::string> Triage::usual_cause(Investigation& investigation,
                                               const Subject& subject) {
  if (Random(investigation.subject().origin->index).below(kReducedOneIn) == 0) return std::nullopt;
  const Cause unreduced = investigation.cause();
  std::unique_lock lock(mutex_);
  for (const auto& [id, status] : standing_) {
    const Finding& suspect = ledger_.findings().at(id);
    if (status.reductions < kReductionsUntilUsual || !suspect.subject.is_same_compiler(subject) ||
        !suspect.cause.is_within(unreduced)) {
      continue;
    }
    const std::set<std::string> ops = suspect.cause.ops;
    lock.unlock();
    return investigation.depends_on(ops) ? std::optional(id) : std::nullopt;
  }
  return std::nullopt;
}

std::string Triage::handle(const Defendant& on, const Case& failing, const Outcome& outcome,
                           const Expectations& expected) {
  Investigation investigation({&on.checker, 1}, failing, outcome, &expected);
  if (options_.reduce) {
    if (std::optional<std::string> id = usual_cause(investigation, on.subject)) return *id;
  }
  store_.hold(failing);
  Case original = failing;
  if (options_.reduce) {
    const InvestigationOptions limits{on.profile, options_.cancelled};
    investigation.shrink(limits);
    if (std::optional<Investigation> deeper = investigation.deeper_failure(limits)) {
      investigation = std::move(*deeper);
      original = investigation.subject();
      investigation.shrink(limits);
    }
  }

  Finding made = investigation.finding(on.subject);
  const auto is_behind_it = [&](const Cause& cause) {
    return cause.is_within(made.cause) && investigation.depends_on(cause.ops);
  };
  made.known = is_muted(made.cause, on.known) ||
               (!options_.reduce && std::ranges::any_of(on.known, is_behind_it));
  made.elements = map_elements(made, on.checker.target());
  std::string id = file(on, std::move(made), original);
  store_.release(failing);
  return id;
}

std::string Triage::file(const Defendant& on, Finding made, const Case& original) {
  const std::scoped_lock lock(mutex_);
  const bool is_known = made.known;
  made.id = ledger_.id_for(made);
  Finding stored = ledger_.file(std::move(made), [&](const Finding& finding, const fs::path& home) {
    write_evidence(home, finding, original, on.checker.target(), options_.report);
  });
  Status& status = standing_[stored.id];
  ++status.reductions;
  // A wider form of a known bug is news.
  stored.known = status.known = status.known && is_known;
  if (!std::exchange(status.announced, true) && options_.found) options_.found(stored);
  return stored.id;
}

void Triage::recount() {
  const std::scoped_lock lock(mutex_);
  ledger_.recount();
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
