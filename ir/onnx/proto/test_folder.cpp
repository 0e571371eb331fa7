#include "ir/onnx/proto/test_folder.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "ir/base/error.h"
#include "ir/base/text.h"

namespace tgauge::test_folder {
namespace {

std::optional<size_t> position_of(const fs::path& file, std::string_view kind) {
  const std::string name = file.filename();
  const size_t position = std::strtoull(&name[name.find('_') + 1], nullptr, 10);
  return name == tensor_file({}, kind, position).filename() ? std::optional(position)
                                                            : std::nullopt;
}

std::map<size_t, fs::path> files_of_kind(const fs::path& data_set, std::string_view kind) {
  std::map<size_t, fs::path> files;
  std::error_code absent;
  for (const fs::path& path : fs::directory_iterator(data_set, absent)) {
    if (const std::optional<size_t> position = position_of(path, kind)) files[*position] = path;
  }
  return files;
}

}  // namespace

fs::path tensor_file(const fs::path& folder, std::string_view kind, size_t position, size_t run) {
  return folder / fmt::format("test_data_set_{}", run) / fmt::format("{}_{}.pb", kind, position);
}

std::map<size_t, fs::path> tensor_files(const fs::path& folder, std::string_view kind) {
  return files_of_kind(tensor_file(folder, kind, 0).parent_path(), kind);
}

std::vector<fs::path> data_sets(const fs::path& folder) {
  std::vector<fs::path> sets;
  std::error_code absent;
  for (const fs::path& path : fs::directory_iterator(folder.empty() ? "." : folder, absent)) {
    if (path.filename().string().starts_with("test_data_set_") && !fs::is_regular_file(path))
      sets.push_back(path);
  }
  std::ranges::sort(sets, {},
                    [](const fs::path& path) { return std::pair(path.native().size(), path); });
  return sets;
}

std::map<size_t, fs::path> tensors_in(const fs::path& data_set, std::string_view kind) {
  std::error_code error;
  for (const fs::path& path : fs::directory_iterator(data_set, error)) {
    const std::string name = path.filename();
    const bool looks_like_tensor =
        name.ends_with(".pb") || name.ends_with(".npy") || name.ends_with(".npz");
    require(!looks_like_tensor || name.starts_with('.') || position_of(path, "input") ||
                position_of(path, "output"),
            "{} holds {}; save its tensors as input_0.pb, output_0.pb and so on",
            printable(data_set.filename().string()), in_quotes(name));
  }
  require(!error, "can't read {}: {}", in_quotes(data_set.string()), error.message());
  return files_of_kind(data_set, kind);
}

}  // namespace tgauge::test_folder
