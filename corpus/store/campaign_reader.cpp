#include <algorithm>

#include "corpus/ledger.h"
#include "corpus/store/finding_folder.h"
#include "ir/base/paths.h"

namespace tgauge {
namespace {

void refuse_nested_campaigns(const fs::path& folder) {
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    std::error_code unreadable;
    require(
        !fs::exists(entry.path() / kCampaignDatabase, unreadable),
        "{} is no campaign, but {} is; name the campaigns themselves, which `tgauge merge` joins",
        in_quotes(folder.string()), in_quotes(entry.path().string()));
  }
}

/// A campaign inside this one has a database of its own.
Counts counts_in_folder(const Finding& finding, const fs::path& folder,
                        const std::vector<Stream>& streams) {
  const fs::path campaign = finding.path.parent_path().parent_path().parent_path();
  if (lies_in(finding.path, folder / "findings") || !lies_in(campaign, folder) ||
      !fs::exists(campaign / kCampaignDatabase))
    return counts_of(finding, streams);
  return counts_of(finding,
                   Database(campaign / kCampaignDatabase, Database::Access::Read).streams());
}

bool are_one(const CountedFinding& one, const CountedFinding& other) {
  const Cause& cause = one.finding.cause;
  return one.finding.setup.is_same_compiler(other.finding.setup) &&
         (cause.explains(other.finding.cause) || other.finding.cause.explains(cause) ||
          std::ranges::any_of(one.counts,
                              [&](const auto& part) { return other.counts.contains(part.first); }));
}

/// A user may have copied a finding's folder to work on it, or kept findings beside the campaign's.
std::vector<CountedFinding> joined(std::vector<CountedFinding> all, const fs::path& filed) {
  const auto is_filed = [&](const CountedFinding& one) { return lies_in(one.finding.path, filed); };
  std::ranges::sort(all, {}, [&](const CountedFinding& one) {
    return std::pair(!is_filed(one), one.finding.path);
  });
  std::vector<CountedFinding> distinct;
  for (CountedFinding& next : all) {
    const bool is_loose = !is_filed(next);
    auto same =
        std::ranges::find(distinct, next.finding.id,
                          [](const CountedFinding& one) -> auto& { return one.finding.id; });
    if (same == distinct.end() && is_loose)
      same = std::ranges::find_if(distinct, [&](const auto& one) { return are_one(one, next); });
    if (same == distinct.end()) {
      distinct.push_back(std::move(next));
      continue;
    }
    add_counts(same->counts, next.counts);
    next.finding.id = same->finding.id;
    if (is_loose && has_better_case(next.finding, same->finding))
      same->finding = std::move(next.finding);
  }
  return distinct;
}

}  // namespace

CampaignContents read_contents(const fs::path& folder) {
  require(fs::is_directory(folder), "there is no folder {}; give one that `tgauge fuzz --out` made",
          in_quotes(folder.string()));
  CampaignContents contents;
  const bool has_database = fs::exists(folder / kCampaignDatabase);
  if (!has_database) refuse_nested_campaigns(folder);
  // First, so that each finding that it counts has its folder.
  if (has_database) {
    const Database database(folder / kCampaignDatabase, Database::Access::Read);
    contents.streams = database.streams();
    contents.retests = database.retests();
  }
  for (Finding& finding : read_findings(folder)) {
    finding.fixed = passed_last(finding, contents.retests);
    Counts counts = counts_in_folder(finding, folder, contents.streams);
    contents.findings.push_back({std::move(finding), std::move(counts)});
  }
  require(has_database || !contents.findings.empty(),
          "{} holds no campaign and no findings; give a folder that `tgauge fuzz --out` made",
          in_quotes(folder.string()));
  return contents;
}

CampaignRecord read_campaign(const fs::path& folder) {
  auto [streams, findings, retests] = read_contents(folder);
  if (fs::exists(folder / kCampaignDatabase))
    findings = joined(std::move(findings), folder / "findings");
  CampaignRecord record{.streams = std::move(streams), .retests = std::move(retests)};
  for (auto& [finding, counts] : findings) {
    take_sightings(counts, finding.id, record.streams);
    finding.count = total_of(counts);
    record.findings.push_back(std::move(finding));
  }
  std::ranges::sort(record.findings, {},
                    [](const Finding& finding) { return std::tie(finding.id, finding.path); });
  return record;
}

}  // namespace tgauge
