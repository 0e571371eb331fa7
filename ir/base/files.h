#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace tgauge {

namespace fs = std::filesystem;

/// The whole of a regular file. One above `size_limit` bytes is refused without being read.
std::string read_file(const fs::path& path, int64_t size_limit);

/// Part of a data file that a case or model names. The file must lie inside `folder`, also after
/// following links. Without a `length`, reads to the end.
std::string read_file_inside(const fs::path& folder, std::string_view name, int64_t offset,
                             std::optional<int64_t> length);

/// Writes under a temporary name and renames, so that no reader sees half a file. Makes the
/// folders on the way.
void write_file(const fs::path& path, std::string_view content);

/// A folder that is removed with everything in it when this object goes.
class ScratchFolder {
 public:
  ScratchFolder();
  ~ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

}  // namespace tgauge
