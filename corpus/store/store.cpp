#include "corpus/store/store.h"

#include <algorithm>

#include "corpus/store/finding_folder.h"
#include "ir/json/case_json.h"

namespace tgauge {
namespace {

constexpr std::string_view kDatabase = "campaign.db";

void refuse_nested_campaigns(const fs::path& folder) {
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    std::error_code unreadable;
    require(
        !fs::exists(entry.path() / kDatabase, unreadable),
        "{} is no campaign, but {} is; name the campaigns themselves, which `tgauge merge` joins",
        in_quotes(folder.string()), in_quotes(entry.path().string()));
  }
}

}  // namespace

Store::Store(fs::path folder)
    : workspace_(std::move(folder)),
      database_(workspace_.folder() / kDatabase, Database::Access::Write) {}

Store::~Store() {
  std::error_code not_empty;
  fs::remove(folder() / "unreduced", not_empty);
}

fs::path Store::held_path(const Case& failing) const {
  const Origin origin = failing.origin.value_or(Origin());
  return folder() / "unreduced" /
         fmt::format("{}-{}-{}", origin.seed, origin.index, fingerprint(origin.target).substr(12));
}

fs::path Store::hold(const Case& failing) {
  const fs::path home = held_path(failing);
  if (!fs::exists(home))
    workspace_.put(home,
                   [&](const fs::path& made) { write_case_file(failing, made / "case.json"); });
  return home / "case.json";
}

void Store::release(const Case& failing) { workspace_.remove(held_path(failing)); }

void Store::put_finding(const fs::path& home, const Workspace::Maker& write) {
  workspace_.put(home, [&](const fs::path& made) {
    write(made);
    if (fs::is_directory(home)) carry_over_additions(home, made);
  });
}

void Store::set_count(Finding& finding, int64_t count) {
  const fs::path home = finding.path.parent_path();
  // The user may have taken the folder away.
  if (std::exchange(finding.count, count) == count || !fs::exists(home)) return;
  workspace_.put(home / kFindingRecord, [&](const fs::path& made) {
    write_file(made, relabelled_record(home, finding.id, count));
  });
}

CampaignRecord read_campaign(const fs::path& folder) {
  require(fs::is_directory(folder), "there is no folder {}; give one that `tgauge fuzz --out` made",
          in_quotes(folder.string()));
  CampaignRecord record;
  const bool has_database = fs::exists(folder / kDatabase);
  if (!has_database) refuse_nested_campaigns(folder);
  // First, so that each finding that it counts has its folder.
  if (has_database) {
    const Database database(folder / kDatabase, Database::Access::Read);
    record.streams = database.streams();
    record.retests = database.retests();
  }
  record.findings = read_findings(has_database ? folder / "findings" : folder);
  require(has_database || !record.findings.empty(),
          "{} holds no campaign and no findings; give a folder that `tgauge fuzz --out` made",
          in_quotes(folder.string()));

  const std::map<std::string, int64_t> counts = counts_in(record.streams);
  for (Finding& finding : record.findings) {
    if (counts.contains(finding.id)) finding.count = counts.at(finding.id);
    finding.fixed = passed_last(finding, record.retests);
  }
  std::ranges::sort(record.findings, {},
                    [](const Finding& finding) { return std::tie(finding.id, finding.path); });
  // A user may have copied a finding's folder to work on it.
  if (has_database)
    record.findings.erase(std::ranges::unique(record.findings, {}, &Finding::id).begin(),
                          record.findings.end());
  return record;
}

}  // namespace tgauge
