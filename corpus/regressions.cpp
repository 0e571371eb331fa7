#include "corpus/regressions.h"

#include <algorithm>

#include "corpus/finding.h"
#include "ir/base/error.h"
#include "ir/json/case_json.h"

namespace tgauge {

Filed add_regression(const fs::path& corpus, const Case& subject, const std::string& name) {
  require(name.find('/') == std::string::npos && !name.starts_with('.'),
          "the name {} must be a plain file name", in_quotes(name));
  const std::string text = case_text(subject);
  std::string stem =
      name.empty() ? slug_of(subject.graph) + "-" + fingerprint(text).substr(8) : name;
  const fs::path path = corpus / (stem.ends_with(".json") ? stem : stem + ".json");
  if (!fs::exists(path)) {
    write_case_file(subject, path);
    return {path, true};
  }
  const Case existing = at_place(printable(path.string()), [&] { return read_case_file(path); });
  require(case_text(existing) == text, "{} holds another case; choose another --name",
          in_quotes(path.string()));
  return {path, false};
}

std::vector<fs::path> regression_files(const fs::path& corpus) {
  require(fs::is_directory(corpus), "there is no folder {}; `tgauge corpus add` starts one",
          in_quotes(corpus.string()));
  std::vector<fs::path> files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(corpus)) {
    const fs::path& path = entry.path();
    const bool is_record =
        path.filename() == "campaign.json" ||
        (fs::exists(path.parent_path() / "finding.json") && path.filename() != "case.json");
    if (path.extension() == ".json" && !is_record) files.push_back(path);
  }
  std::ranges::sort(files);
  return files;
}

}  // namespace tgauge
