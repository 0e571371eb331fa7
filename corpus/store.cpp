#include "corpus/store.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "ir/base/limits.h"
#include "ir/json/case_json.h"
#include "ir/json/document.h"

namespace tgauge {
namespace {

constexpr int kStoreFormat = 1;

/// Gives `read` the document in a file of the store.
template <class Read>
auto with_document(const fs::path& path, const Read& read) {
  return at_place(printable(path.string()), [&] {
    const Json json = parse_json(read_file(path, limits::kJsonBytes));
    const JsonView root(json);
    root.expect_format(kStoreFormat);
    return read(root);
  });
}

void write_document(const fs::path& path, const Json& json) {
  write_file(path, json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n");
}

}  // namespace

Store::~Store() {
  if (lock_ >= 0) close(lock_);
}

void Store::claim() {
  std::error_code error;
  fs::create_directories(folder_, error);
  lock_ = open(folder_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  require(lock_ >= 0, "can't use {} as a folder; give --out another path",
          in_quotes(folder_.string()));
  require(flock(lock_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK,
          "another campaign is running in {}; give --out another folder",
          in_quotes(folder_.string()));
}

std::vector<Bookmark> Store::bookmarks() const {
  if (!fs::exists(folder_ / "campaign.json")) return {};
  return with_document(folder_ / "campaign.json", [](const JsonView& root) {
    std::vector<Bookmark> all;
    for (const JsonView& stream : root["streams"].items()) {
      all.push_back({stream["settings"].text(), stream["seed"].unsigned_integer(),
                     stream["next_index"].unsigned_integer()});
    }
    return all;
  });
}

std::optional<Bookmark> Store::find_bookmark(const std::string& settings,
                                             std::optional<uint64_t> seed) const {
  std::optional<Bookmark> latest;
  for (const Bookmark& bookmark : bookmarks()) {
    if (bookmark.settings == settings && bookmark.seed == seed.value_or(bookmark.seed))
      latest = bookmark;
  }
  return latest;
}

void Store::save_bookmark(const Bookmark& bookmark) {
  std::vector<Bookmark> all = bookmarks();
  std::erase_if(all, [&](const Bookmark& old) {
    return old.settings == bookmark.settings && old.seed == bookmark.seed;
  });
  all.push_back(bookmark);
  Json streams = Json::array();
  for (const auto& [settings, seed, next_index] : all) {
    streams.push_back({{"settings", settings}, {"seed", seed}, {"next_index", next_index}});
  }
  write_document(folder_ / "campaign.json", {{"format", kStoreFormat}, {"streams", streams}});
}

fs::path Store::held_path(const Case& failing) const {
  const Origin origin = failing.origin.value_or(Origin());
  return folder_ / "unreduced" / fmt::format("{}-{}.json", origin.seed, origin.index);
}

fs::path Store::hold(const Case& failing) {
  const fs::path path = held_path(failing);
  write_case_file(failing, path);
  return path;
}

void Store::file(Finding& finding, const Case& original, bool adds_to_stored_count) {
  const fs::path home = folder_ / "findings" / finding.id;
  finding.path = home / "case.json";
  // Ties go to the earlier case, so that the result doesn't depend on which job came first.
  const auto rank = std::pair(std::ssize(finding.reduced.graph.nodes()),
                              original.origin.value_or(Origin()).index);

  Json record;
  if (fs::exists(home / "finding.json")) {
    with_document(home / "finding.json", [&](const JsonView& stored) {
      if (adds_to_stored_count) finding.count += stored["count"].integer(1);
      if (std::pair(stored["nodes"].integer(), stored["index"].unsigned_integer()) < rank)
        record = stored.json();
    });
  }
  if (record.is_null()) {
    write_case_file(original, home / "original.json");
    write_case_file(finding.reduced, finding.path);
    record = {{"format", kStoreFormat},
              {"id", finding.id},
              {"cause", finding.cause},
              {"target", finding.subject.target},
              {"verdict", to_string(finding.outcome.verdict)},
              {"message", finding.outcome.message},
              {"special_values", finding.outcome.special_values},
              {"nodes", rank.first},
              {"index", rank.second},
              {"replay", "tgauge check case.json " + subject_flags(finding.subject)}};
  }
  record["count"] = finding.count;
  write_document(home / "finding.json", record);
  finding.nodes = record["nodes"];

  std::error_code ignored;
  fs::remove(held_path(original), ignored);
  fs::remove(held_path(original).parent_path(), ignored);  // Only goes once it is empty.
}

std::set<std::string> known_causes(const fs::path& folder) {
  require(fs::is_directory(folder), "--known: there is no folder {}", in_quotes(folder.string()));
  std::set<std::string> causes;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.path().filename() != "finding.json") continue;
    causes.insert(
        with_document(entry.path(), [](const JsonView& root) { return root["cause"].text(); }));
  }
  return causes;
}

}  // namespace tgauge
