#include "corpus/store/store.h"

#include "corpus/store/finding_folder.h"
#include "ir/json/case_json.h"

namespace tgauge {
namespace {

fs::path checked_as_campaign(fs::path folder) {
  std::error_code ignored;
  require(!fs::exists(folder / kFindingRecord, ignored),
          "{} is one finding's folder; give --out the folder above it, or another",
          in_quotes(folder.string()));
  return folder;
}

}  // namespace

Store::Store(fs::path folder)
    : workspace_(checked_as_campaign(std::move(folder))),
      database_(workspace_.folder() / kCampaignDatabase, Database::Access::Write) {}

Store::~Store() {
  std::error_code not_empty;
  if (fs::is_directory(fs::symlink_status(folder() / "unreduced", not_empty)))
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

void Store::put_file(const fs::path& file, const std::string& text) {
  workspace_.put(file, [&](const fs::path& made) { write_file(made, text); });
}

void Store::put_finding(const fs::path& home, const Workspace::Maker& write) {
  workspace_.put(home, [&](const fs::path& made) {
    write(made);
    if (fs::is_directory(home)) carry_over_additions(home, made);
  });
}

void Store::take_additions(const fs::path& home, const fs::path& source) {
  for (const auto& addition : additions_missing_from(home, source)) {
    workspace_.put(addition.second,
                   [&](const fs::path& made) { fs::copy_file(addition.first, made); });
  }
}

void Store::record_counts(const Finding& finding, const Counts& counts) {
  const fs::path home = finding.path.parent_path();
  // The user may have taken the folder away.
  if (!fs::exists(home / kFindingRecord) || recorded_counts(home) == counts) return;
  workspace_.put(home / kFindingRecord, [&](const fs::path& made) {
    write_file(made, relabelled_record(home, finding.id, counts));
  });
}

}  // namespace tgauge
