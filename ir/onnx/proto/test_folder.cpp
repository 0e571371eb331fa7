#include "ir/onnx/proto/test_folder.h"

#include <fmt/core.h>

#include <cstdlib>

namespace tgauge::test_folder {

fs::path tensor_file(const fs::path& folder, std::string_view kind, size_t position) {
  return folder / "test_data_set_0" / fmt::format("{}_{}.pb", kind, position);
}

std::map<size_t, fs::path> tensor_files(const fs::path& folder, std::string_view kind) {
  std::map<size_t, fs::path> files;
  std::error_code absent;
  for (const fs::path& path :
       fs::directory_iterator(tensor_file(folder, kind, 0).parent_path(), absent)) {
    const std::string name = path.filename();
    const size_t position = std::strtoull(&name[name.find('_') + 1], nullptr, 10);
    if (name == tensor_file(folder, kind, position).filename()) files[position] = path;
  }
  return files;
}

}  // namespace tgauge::test_folder
