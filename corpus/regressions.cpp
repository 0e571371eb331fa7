#include "corpus/regressions.h"

#include <algorithm>
#include <functional>

#include "corpus/finding.h"
#include "ir/base/error.h"
#include "ir/json/case_json.h"
#include "ir/onnx/proto/test_folder.h"

namespace tgauge {
namespace {

bool is_content(const fs::path& path) {
  const std::string name = path.filename();
  const auto is_beside = [&](const char* other) { return fs::exists(path.parent_path() / other); };
  if (name == "unreduced" || name == "pool")
    return !is_beside("campaign.db") && !is_beside("campaign.json");
  return !name.starts_with('.') && !name.starts_with("campaign.db") && name != "campaign.json";
}

/// Following such a link would never end.
bool leads_back(const fs::path& link) {
  const fs::path end = fs::canonical(link);
  for (fs::path above = fs::absolute(link); above.has_relative_path();) {
    above = above.parent_path();
    if (fs::equivalent(above, end)) return true;
  }
  return false;
}

bool is_case(const fs::path& file) {
  // A model in a form that can't be read is listed too, so that the run refuses it.
  const Names extensions = {".json", ".onnx", ".choices", ".onnxtxt", ".ort"};
  if (std::ranges::count(extensions, lowercase(file.extension().string())) == 0) return false;
  if (file.filename() == "finding.json") return false;
  if (file.filename() == "original.json") return !belongs_to_finding(file);
  const bool repeats_finding =
      file.parent_path().filename() == "onnx" && belongs_to_finding(file.parent_path());
  return !repeats_finding && file.filename() != kExpectedFailuresFile;
}

}  // namespace

Filed add_regression(const fs::path& corpus, const Case& test_case, const std::string& name) {
  require(name.find('/') == std::string::npos && !name.starts_with('.'),
          "the name {} must be a plain file name", in_quotes(name));
  const std::string text = case_text(test_case);
  std::string stem = name.empty() ? slug_of(test_case) + "-" + fingerprint(text).substr(8) : name;
  const fs::path path = corpus / (stem.ends_with(".json") ? stem : stem + ".json");
  require(is_content(path) && path.filename() != kExpectedFailuresFile &&
              path.filename() != "finding.json",
          "a file named {} isn't read as a case; choose another --name", in_quotes(name));
  if (!fs::exists(path)) {
    write_case_file(test_case, path);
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
  fs::recursive_directory_iterator entry(corpus, fs::directory_options::follow_directory_symlink);
  for (; entry != fs::end(entry); ++entry) {
    if (!is_content(entry->path()) || (entry->is_directory() && leads_back(entry->path()))) {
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
  std::erase_if(files, std::not_fn(is_case));
  for (fs::path& file : files) {
    const fs::path folder = file.parent_path();
    const bool is_test =
        file == test_folder::model(folder) && !test_folder::data_sets(folder).empty();
    if (is_test && !fs::equivalent(folder, corpus)) file = folder;
  }
  return files;
}

}  // namespace tgauge
