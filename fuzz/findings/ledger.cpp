#include "fuzz/findings/ledger.h"

#include <algorithm>

namespace tgauge {
namespace {

/// Several reductions give a cause the chance of its smallest case.
constexpr int64_t kReductionsUntilUsual = 3;

}  // namespace

Ledger::Ledger(Store& store, const Subject& subject, bool resumes, std::vector<Cause> known)
    : store_(store), resumes_(resumes), known_(std::move(known)) {
  for (Finding& stored : read_findings(store.folder() / "findings")) {
    if (stored.subject.target == subject.target && stored.subject.fault == subject.fault)
      causes_[stored.id] = std::move(stored.cause);
  }
}

std::optional<std::pair<std::string, Cause>> Ledger::usual_suspect(const Cause& unreduced) const {
  for (const auto& [id, count] : reductions_) {
    if (count >= kReductionsUntilUsual && causes_.at(id).is_within(unreduced))
      return std::pair(id, causes_.at(id));
  }
  return std::nullopt;
}

void Ledger::count_again(const std::string& id) {
  store_.set_count(id, ++std::ranges::find(findings_, id, &Finding::id)->count);
}

Ledger::Filing Ledger::file(Finding finding, const Case& original) {
  const auto first_where = [&](const auto& fits) {
    return std::ranges::find_if(causes_, [&](const auto& entry) { return fits(entry.second); });
  };
  auto same = first_where([&](const Cause& cause) { return cause.explains(finding.cause); });
  if (same == causes_.end()) {
    const auto root = std::ranges::find_if(
        findings_, [&](const Finding& earlier) { return earlier.cause.leads_to(finding.cause); });
    if (root != findings_.end()) {
      count_again(root->id);
      return {*root, false, false};
    }
  }
  // An earlier case may have kept a trait that this one shows to be needless.
  if (same == causes_.end())
    same = first_where([&](const Cause& cause) { return finding.cause.explains(cause); });
  if (same != causes_.end()) finding.id = same->first;
  finding.known |= std::ranges::any_of(known_, [&](const Cause& cause) {
    return cause.explains(finding.cause) || cause.leads_to(finding.cause);
  });

  auto own = std::ranges::find(findings_, finding.id, &Finding::id);
  const bool is_first = own == findings_.end();
  const bool is_stored = store_.file(finding, original, resumes_ || !is_first);
  if (is_stored || same == causes_.end()) causes_[finding.id] = finding.cause;
  ++reductions_[finding.id];
  if (is_first) return {findings_.emplace_back(std::move(finding)), true, is_stored};
  own->count = finding.count;
  // A wider form of a known bug is news.
  finding.known = own->known = own->known && finding.known;
  if (is_stored) *own = std::move(finding);
  return {*own, false, is_stored};
}

}  // namespace tgauge
