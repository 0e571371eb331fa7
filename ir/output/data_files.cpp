#include "ir/output/data_files.h"

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>
#include <set>

#include "ir/base/limits.h"
#include "ir/json/document.h"

namespace tgauge {
namespace {

/// It may begin with a comment or a byte-order mark.
bool may_be_json(const fs::path& path) {
  std::error_code ignored;
  char first = 0;
  if (fs::is_regular_file(path, ignored)) std::ifstream(path) >> first;
  return first == '{' || first == '/' || first == '\xef';
}

std::set<std::string> names_in(const std::string& text) {
  std::set<std::string> names;
  if (text.find("\"file\"") == std::string::npos) return names;
  const Json json = parse_json(text);
  const JsonView root(json);
  const auto add = [&](const JsonView& tensor) {
    if (const auto file = tensor.find("file")) names.insert(file->text());
  };
  for (const std::string_view key : {"inputs", "constants", "recorded"})
    std::ranges::for_each(root.items(key), add);
  for (const JsonView& run : root.items("earlier_runs")) std::ranges::for_each(run.items(), add);
  for (const std::string_view key : {"model", "values"}) {
    if (const auto bytes = root.find(key)) add(*bytes);
  }
  return names;
}

bool names_it(const fs::path& case_file, const fs::path& data_file) {
  return std::ranges::any_of(data_files_of(case_file), [&](const fs::path& named) {
    std::error_code ignored;
    return fs::equivalent(named, data_file, ignored);
  });
}

}  // namespace

fs::path data_file_for(const fs::path& case_file, int choice) {
  return case_file.string() + (choice == 1 ? ".data" : fmt::format(".{}.data", choice));
}

bool is_named_after(const fs::path& data_file, const fs::path& case_file) {
  const fs::path stem = data_file.stem();
  return data_file.extension() == ".data" &&
         (stem == case_file.filename() || stem.stem() == case_file.filename());
}

std::vector<fs::path> data_files_of(const fs::path& case_file) try {
  std::vector<fs::path> files;
  if (!may_be_json(case_file)) return files;
  for (const std::string& name : names_in(read_file(case_file, limits::kJsonBytes)))
    files.push_back(case_file.parent_path() / name);
  return files;
} catch (const InputError&) {
  return {};
}

std::vector<fs::path> cases_naming(const fs::path& data_file) {
  std::vector<fs::path> cases;
  std::set<fs::path> seen;
  const fs::path home = fs::weakly_canonical(fs::absolute(data_file).parent_path());
  for (fs::path folder = home;; folder = folder.parent_path()) {
    std::error_code unreadable;
    for (const fs::path& path : fs::directory_iterator(folder, unreadable)) {
      const bool is_new = (folder == home || path.extension() == ".json") &&
                          names_it(path, data_file) && seen.insert(fs::canonical(path)).second;
      if (is_new) cases.push_back(path);
    }
    if (!folder.has_relative_path()) return cases;
  }
}

}  // namespace tgauge
