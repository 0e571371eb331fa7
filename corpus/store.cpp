#include "corpus/store.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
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

uint64_t index_of(const Case& subject) { return subject.origin.value_or(Origin()).index; }

Finding read_finding(const fs::path& record) {
  Finding finding{.path = record.parent_path() / "case.json"};
  finding.reduced =
      at_place(printable(finding.path.string()), [&] { return read_case_file(finding.path); });
  with_document(record, [&](const JsonView& root) {
    finding.id = root["id"].text();
    finding.subject = {root["target"].text(), root["fault"].text()};
    finding.flaky = root["flaky"].boolean();
    const Outcome outcome{.verdict = parse_verdict(root["verdict"].text()),
                          .special_values = root["special_values"].boolean()};
    // The traits come from the case, so that they follow later versions' view of it.
    finding.cause = cause_of(outcome, {.culprit = root["blame"].text()}, finding.reduced.graph);
    finding.cause.symptom = root["symptom"].text();
    finding.cause.is_optimisation = root["blames_optimisation"].boolean();
  });
  return finding;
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

void Store::release(const Case& failing) {
  std::error_code ignored;
  fs::remove(held_path(failing), ignored);
  fs::remove(held_path(failing).parent_path(), ignored);  // Only goes once it is empty.
}

bool Store::file(Finding& finding, const Case& original, bool adds_to_stored_count) {
  const fs::path home = folder_ / "findings" / finding.id;
  finding.path = home / "case.json";
  finding.nodes = std::ssize(finding.reduced.graph.nodes());
  bool is_smallest = true;
  if (fs::exists(home / "finding.json")) {
    const Finding stored = read_finding(home / "finding.json");
    // Ties go to the earlier case, so that the result doesn't depend on which job came first.
    const auto rank = [](const Finding& one) {
      return std::tuple(one.reduced.graph.nodes().size(), one.cause.traits.size(),
                        index_of(one.reduced));
    };
    is_smallest = rank(finding) <= rank(stored);
    finding.nodes = std::min(finding.nodes, std::ssize(stored.reduced.graph.nodes()));
    with_document(home / "finding.json", [&](const JsonView& root) {
      if (adds_to_stored_count) finding.count += root["count"].integer(1);
    });
  }
  is_smallest ? write_finding(home, finding, original) : set_count(finding.id, finding.count);
  return is_smallest;
}

void Store::set_count(const std::string& id, int64_t count) {
  const fs::path path = folder_ / "findings" / id / "finding.json";
  Json record = with_document(path, [](const JsonView& root) { return root.json(); });
  record["count"] = count;
  write_document(path, record);
}

void write_finding(const fs::path& home, Finding& finding, const Case& original) {
  finding.path = home / "case.json";
  write_case_file(original, home / "original.json");
  write_case_file(finding.reduced, finding.path);
  write_document(home / "finding.json",
                 {{"format", kStoreFormat},
                  {"id", finding.id},
                  {"cause", finding.cause.text()},
                  {"target", finding.subject.target},
                  {"version", finding.version},
                  {"fault", finding.subject.fault},
                  {"verdict", to_string(finding.outcome.verdict)},
                  {"symptom", finding.cause.symptom},
                  {"blame", finding.cause.culprit},
                  {"blames_optimisation", finding.cause.is_optimisation},
                  {"message", finding.outcome.message},
                  {"special_values", finding.outcome.special_values},
                  {"flaky", finding.flaky},
                  {"nodes", finding.reduced.graph.nodes().size()},
                  {"count", finding.count},
                  {"replay", "tgauge check case.json " + subject_flags(finding.subject)}});
}

std::vector<Finding> read_findings(const fs::path& folder) {
  std::vector<Finding> findings;
  if (!fs::is_directory(folder)) return findings;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.path().filename() == "finding.json") findings.push_back(read_finding(entry.path()));
  }
  std::ranges::sort(findings, {}, &Finding::path);
  return findings;
}

}  // namespace tgauge
