#include "corpus/merge.h"

#include <sys/stat.h>

#include <algorithm>

#include "corpus/ledger.h"
#include "corpus/store/finding_folder.h"
#include "ir/base/paths.h"

namespace tgauge {
namespace {

ino_t identity_of(const fs::path& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 ? status.st_ino : 0;
}

/// A running campaign may put a smaller case there at any moment.
void copy_whole(const fs::path& source, const fs::path& copy) {
  while (true) {
    const ino_t before = identity_of(source);
    try {
      copy_finding(source, copy);
      if (identity_of(source) == before) return;
    } catch (const fs::filesystem_error& error) {
      require(identity_of(source) != before, "can't copy {}: {}", in_quotes(source.string()),
              error.code().message());
    }
    fs::remove_all(copy);
  }
}

/// Its folder would be copied into itself.
void refuse_merging_into(const Finding& arrival, const fs::path& out) {
  const fs::path home = fs::canonical(arrival.path.parent_path());
  require(!lies_in(fs::weakly_canonical(fs::absolute(out)), home),
          "--out lies in the finding's folder {}; choose a folder outside it",
          in_quotes(arrival.path.parent_path().string()));
}

/// Gives `aliases`, with those that this adds.
Aliases merge_findings(std::vector<CountedFinding> arrivals, Store& store, Ledger& ledger,
                       Aliases aliases) {
  // A small case comes before the larger ones that follow from it.
  std::ranges::sort(arrivals, has_better_case, &CountedFinding::finding);
  for (auto& [arrival, counts] : arrivals) {
    const std::string own_id = arrival.id;
    const fs::path source = arrival.path.parent_path();
    if (!ledger.findings().contains(own_id)) {
      const bool was_joined =
          aliases.contains(own_id) && ledger.findings().contains(aliases[own_id]);
      arrival.id = aliases[own_id] = was_joined ? aliases[own_id] : ledger.id_for(arrival);
    }
    if (arrival.id == own_id) aliases.erase(own_id);
    const Finding& standing = ledger.file(
        std::move(arrival), [&](const Finding&, const fs::path& home) { copy_whole(source, home); },
        counts);
    store.take_additions(standing.path.parent_path(), source);
  }
  return aliases;
}

void rename_sightings(Stream& stream, const Aliases& aliases) {
  std::map<std::string, Sighting> renamed;
  for (const auto& [id, sighting] : stream.sightings) {
    const auto [entry, is_new] =
        renamed.try_emplace(aliases.contains(id) ? aliases.at(id) : id, sighting);
    if (is_new) continue;
    entry->second.count += sighting.count;
    entry->second.first_time = std::min(entry->second.first_time, sighting.first_time);
  }
  stream.sightings = std::move(renamed);
}

/// Those of `arrivals` that no other copy is ahead of.
std::vector<Stream> furthest(std::vector<Stream> arrivals, const std::vector<Stream>& stored) {
  std::vector<Stream> kept;
  for (Stream& arrival : arrivals) {
    const auto is_copy = [&](const Stream& other) { return other.has_cases_of(arrival); };
    const auto is_as_far = [&](const Stream& other) {
      return is_copy(other) && other.cases() >= arrival.cases();
    };
    if (std::ranges::any_of(stored, is_as_far) || std::ranges::any_of(kept, is_as_far)) continue;
    std::erase_if(kept, is_copy);
    kept.push_back(std::move(arrival));
  }
  return kept;
}

}  // namespace

CampaignRecord merge_campaigns(const std::vector<fs::path>& sources, const fs::path& out) {
  // All are read first, so that a bad one changes nothing.
  CampaignContents arrivals;
  for (const fs::path& source : sources) {
    CampaignContents record = read_contents(source);
    for (const auto& [finding, counts] : record.findings) refuse_merging_into(finding, out);
    std::ranges::move(record.streams, std::back_inserter(arrivals.streams));
    std::ranges::move(record.findings, std::back_inserter(arrivals.findings));
    add_retests(arrivals.retests, record.retests);
  }

  Store store(out);
  Database& database = store.database();
  Ledger ledger(store);
  ledger.note(arrivals.retests);
  const Retests retests = database.retests();
  for (auto& [arrival, counts] : arrivals.findings) arrival.fixed = passed_last(arrival, retests);
  const Aliases aliases =
      merge_findings(std::move(arrivals.findings), store, ledger, database.aliases());
  std::vector<Stream> streams = furthest(std::move(arrivals.streams), database.streams());
  for (Stream& stream : streams) rename_sightings(stream, aliases);
  database.save(streams, &aliases);
  ledger.recount();
  return read_campaign(out);
}

}  // namespace tgauge
