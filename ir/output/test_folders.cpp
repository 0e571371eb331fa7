#include "ir/output/test_folders.h"

#include "ir/base/error.h"
#include "ir/base/limits.h"
#include "ir/onnx/proto/test_folder.h"

namespace tgauge {
namespace {

/// Returns false, and leaves it, if the data set has a file that an earlier export didn't write.
bool clear_own_data_set(Output& output, const fs::path& data_set) {
  const std::vector<fs::path> files(fs::directory_iterator(data_set), {});
  if (!std::ranges::all_of(
          files, [&](auto& file) { return output.may_replace(file, FileKind::TestTensor); }))
    return false;
  for (const fs::path& file : files) output.clear_away(file, FileKind::TestTensor);
  return true;
}

}  // namespace

std::vector<std::pair<fs::path, FileKind>> test_folder_files(const fs::path& folder) {
  std::vector<std::pair<fs::path, FileKind>> files{{test_folder::model(folder), FileKind::Model}};
  for (const std::string_view kind : {"input", "output"}) {
    for (const auto& [position, path] : test_folder::tensor_files(folder, kind))
      files.emplace_back(path, FileKind::TestTensor);
  }
  return files;
}

void check_test_folder(const Output& output, const fs::path& folder) {
  for (const auto& [path, kind] : test_folder_files(folder)) output.check(path, kind);
}

void replace_test_model(Output& output, const fs::path& folder, std::string model) {
  check_test_folder(output, folder);
  const fs::path file = test_folder::model(folder);
  for (const fs::path& entry : test_folder::data_sets(folder)) {
    if (entry.filename() == "test_data_set_0" || clear_own_data_set(output, entry)) continue;
    require(!fs::exists(file) ||
                read_file(file, limits::kOnnxBytes) == sealed(file, FileKind::Model, model),
            "this would overwrite {}, which {} needs; choose another path, or move that data away",
            in_quotes(file.string()), in_quotes(entry.string()));
  }
  for (const auto& [path, kind] : test_folder_files(folder)) output.clear_away(path, kind);
  output.write(file, FileKind::Model, std::move(model));
}

}  // namespace tgauge
