#include "corpus/regressions.h"

#include <algorithm>

#include "corpus/finding.h"
#include "ir/base/error.h"
#include "ir/json/case_json.h"

namespace tgauge {
namespace {

bool is_content(const fs::path& path) {
  const std::string name = path.filename();
  const auto is_beside = [&](const char* other) { return fs::exists(path.parent_path() / other); };
  if (name == "unreduced") return !is_beside("campaign.db") && !is_beside("campaign.json");
  return !name.starts_with('.') && !name.starts_with("campaign.db") && name != "campaign.json";
}

}  // namespace

Filed add_regression(const fs::path& corpus, const Case& subject, const std::string& name) {
  require(name.find('/') == std::string::npos && !name.starts_with('.'),
          "the name {} must be a plain file name", in_quotes(name));
  const std::string text = case_text(subject);
  std::string stem =
      name.empty() ? slug_of(subject.graph) + "-" + fingerprint(text).substr(8) : name;
  const fs::path path = corpus / (stem.ends_with(".json") ? stem : stem + ".json");
  require(is_content(path) && path.filename() != kExpectedFailuresFile &&
              path.filename() != "finding.json",
          "a file named {} isn't read as a case; choose another --name", in_quotes(name));
  if (!fs::exists(path)) {
    write_case_file(subject, path);
    return {path, true};
  }
  const Case existing = at_place(printable(path.string()), [&] { return read_case_file(path); });
  require(case_text(existing) == text, "{} holds another case; choose another --name",
          in_quotes(path.string()));
  return {path, false};
}

std::vector<fs::path> corpus_contents(const fs::path& corpus) {
  require(fs::is_directory(corpus), "there is no folder {}; `tgauge corpus add` starts one",
          in_quotes(corpus.string()));
  std::vector<fs::path> files;
  for (fs::recursive_directory_iterator entry(corpus), end; entry != end; ++entry) {
    if (!is_content(entry->path())) {
      entry.disable_recursion_pending();
    } else if (!entry->is_directory()) {
      files.push_back(entry->path());
    }
  }
  std::ranges::sort(files);
  return files;
}

bool belongs_to_finding(const fs::path& file) {
  return fs::exists(file.parent_path() / "finding.json");
}

std::vector<fs::path> regression_files(const fs::path& corpus) {
  std::vector<fs::path> files = corpus_contents(corpus);
  std::erase_if(files, [](const fs::path& path) {
    return path.extension() != ".json" || path.filename() == kExpectedFailuresFile ||
           (belongs_to_finding(path) && path.filename() != "case.json");
  });
  return files;
}

}  // namespace tgauge
