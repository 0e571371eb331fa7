#include "ir/output/output.h"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "ir/base/error.h"
#include "ir/base/file_changes.h"
#include "ir/base/text.h"

namespace tgauge {
namespace {

bool is_among(const fs::path& path, const std::vector<fs::path>& files) {
  return std::ranges::any_of(files, [&](const fs::path& file) {
    std::error_code ignored;
    return fs::equivalent(path, file, ignored);
  });
}

void check_folder_of(const fs::path& path) {
  std::error_code ignored;
  fs::path folder = fs::weakly_canonical(fs::absolute(path), ignored).parent_path();
  while (folder.has_relative_path() && !fs::exists(folder, ignored)) folder = folder.parent_path();
  require(fs::is_directory(folder, ignored) && access(folder.c_str(), W_OK) == 0,
          "can't write {}: it has no folder that can be written to; choose another path",
          in_quotes(path.string()));
}

}  // namespace

std::optional<std::string> Output::objection(const fs::path& path, FileKind kind) const {
  std::error_code ignored;
  if (is_stream(path) || !fs::exists(path, ignored)) return std::nullopt;
  const std::string name = in_quotes(path.string());
  if (fs::is_directory(path, ignored))
    return fmt::format("can't write {}: it is a folder; choose another path", name);
  if (is_among(path, protected_)) {
    return fmt::format(
        "this would overwrite {}, but the case itself is never changed; choose another path", name);
  }
  // An empty file is what `mktemp` makes for us.
  if (fs::file_size(path, ignored) == 0 || is_among(path, permitted_) || is_own(path, kind))
    return std::nullopt;
  if (kind == FileKind::Case && is_own(path, FileKind::FindingCase)) {
    return fmt::format("this would overwrite {}, which a finding needs; choose another path", name);
  }
  return fmt::format(
      "this would overwrite {}, which isn't {} as Tensorgauge wrote it; choose another path, or "
      "move that file away",
      name, to_string(kind));
}

void Output::check(const fs::path& path, FileKind kind) const {
  require(path.has_filename(), "can't write {}: it names no file; choose another path",
          in_quotes(path.string()));
  if (const std::optional<std::string> problem = objection(path, kind)) reject("{}", *problem);
  if (!is_stream(path)) check_folder_of(path);
}

void Output::write(const fs::path& path, FileKind kind, std::string content, bool is_executable) {
  check(path, kind);
  std::erase_if(changes_, [&](const Change& change) { return change.path == path; });
  changes_.push_back({path, sealed(path, kind, std::move(content)), is_executable});
}

std::string_view Output::content_for(const fs::path& path) const {
  const auto change = std::ranges::find(changes_, path, &Change::path);
  if (change == changes_.end() || !change->content) broken("nothing was written to this file");
  return *change->content;
}

void Output::clear_away(const fs::path& path, FileKind kind) {
  std::error_code ignored;
  if (fs::is_regular_file(path, ignored) &&
      std::ranges::count(changes_, path, &Change::path) == 0 && may_replace(path, kind))
    changes_.push_back({path});
}

void Output::commit() {
  const std::vector<Change> changes = std::exchange(changes_, {});
  std::vector<FileChange> views;
  views.reserve(changes.size());
  for (const auto& [path, content, is_executable] : changes)
    views.push_back({path, content, is_executable});
  change_files(views);
}

void write_output(const fs::path& path, FileKind kind, std::string content) {
  Output output;
  output.write(path, kind, std::move(content));
  output.commit();
}

}  // namespace tgauge
