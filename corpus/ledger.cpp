#include "corpus/ledger.h"

#include "corpus/store/finding_folder.h"

namespace tgauge {

bool has_better_case(const Finding& one, const Finding& other) {
  const auto rank = [](const Finding& finding) {
    const Origin origin = finding.reduced.origin.value_or(Origin());
    const bool is_error = finding.cause.verdict != Verdict::Mismatch;
    return std::tuple(finding.fixed, is_error, finding.partial, finding.nodes,
                      finding.cause.traits.size(), origin.index, origin.seed);
  };
  return rank(one) < rank(other);
}

Ledger::Ledger(Store& store) : store_(store) {
  const std::vector<Stream> streams = store.database().streams();
  for (Finding& stored : read_findings(store.folder() / "findings")) {
    stored.earlier = true;
    add_counts(counts_[stored.id], counts_of(stored, streams));
    findings_.try_emplace(stored.id, stored);
  }
  note({});
  for (auto& [id, stored] : findings_) set_counts(stored, counts_[id]);
}

void Ledger::set_counts(Finding& finding, const Counts& counts) {
  store_.record_counts(finding, counts);
  finding.count = total_of(counts);
  counts_[finding.id] = counts;
}

void Ledger::note(const Retests& retests) {
  if (!retests.empty()) store_.database().save(retests);
  const Retests all = store_.database().retests();
  for (auto& [id, stored] : findings_) stored.fixed = passed_last(stored, all);
}

std::string Ledger::id_for(const Finding& failure) const {
  const auto first_where = [&](const auto& fits) -> const std::string* {
    for (const auto& [id, stored] : findings_) {
      if (stored.setup.is_same_compiler(failure.setup) && fits(stored)) return &id;
    }
    return nullptr;
  };
  const Cause& cause = failure.cause;
  const std::string* id =
      first_where([&](const Finding& stored) { return stored.cause.explains(cause); });
  if (id == nullptr) {
    id = first_where(
        [&](const Finding& stored) { return !stored.fixed && stored.cause.leads_to(cause); });
  }
  // An earlier case may have kept a trait that this one shows to be needless.
  if (id == nullptr)
    id = first_where([&](const Finding& stored) { return cause.explains(stored.cause); });
  return id != nullptr ? *id : failure.id;
}

const Finding* Ledger::kept_over(const Finding& failure) const {
  const auto found = findings_.find(failure.id);
  if (found == findings_.end()) return nullptr;
  const Finding& stored = found->second;
  const bool follows_from_it =
      !stored.cause.explains(failure.cause) && stored.cause.leads_to(failure.cause);
  const bool stands = (follows_from_it && !stored.fixed) || !has_better_case(failure, stored);
  return stands && fs::exists(stored.path) ? &stored : nullptr;
}

const Finding& Ledger::file(Finding failure,
                            const std::function<void(Finding&, const fs::path&)>& write,
                            const Counts& counts) {
  Counts all = counts_[failure.id];
  add_counts(all, counts);
  if (const auto found = findings_.find(failure.id); found != findings_.end()) {
    Finding& stored = found->second;
    if (kept_over(failure) != nullptr) {
      set_counts(stored, all);
      return stored;
    }
    failure.path = stored.path;
    failure.earlier = stored.earlier;
  } else {
    failure.path = free_name(store_.folder() / "findings" / failure.id) / "case.json";
  }
  failure.count = total_of(all);
  store_.put_finding(failure.path.parent_path(), [&](const fs::path& home) {
    write(failure, home);
    write_file(home / kFindingRecord, relabelled_record(home, failure.id, all));
  });
  counts_[failure.id] = std::move(all);
  return findings_[failure.id] = failure;
}

void Ledger::recount() {
  const std::vector<Stream> streams = store_.database().streams();
  for (auto& [id, stored] : findings_) {
    Counts counts = counts_[id];
    take_sightings(counts, id, streams);
    if (counts != counts_[id]) set_counts(stored, counts);
  }
}

}  // namespace tgauge
