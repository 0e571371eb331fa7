#include "judge/sandbox/folders.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include <algorithm>
#include <utility>

namespace tgauge::judge {
namespace {

constexpr int kMostDepth = 64;

class Measure {
 public:
  explicit Measure(int64_t most_bytes) : left_(most_bytes) {}

  /// Whether all so far is within the limits.
  bool add(const fs::path& path, int depth) {
    struct stat status{};
    // It may have gone since it was listed. A path that is too long may hide anything.
    if (lstat(path.c_str(), &status) != 0) return errno != ENAMETOOLONG;
    left_ -= std::max<int64_t>(status.st_size, kBytesPerFile);
    if (left_ < 0 || depth > kMostDepth) return false;
    if (!S_ISDIR(status.st_mode)) return true;
    if ((status.st_mode & S_IRWXU) != S_IRWXU)
      fchmodat(AT_FDCWD, path.c_str(), status.st_mode | S_IRWXU, AT_SYMLINK_NOFOLLOW);
    std::error_code gone;
    for (fs::directory_iterator entry(path, gone); !gone && entry != fs::directory_iterator();
         entry.increment(gone)) {
      if (!add(entry->path(), depth + 1)) return false;
    }
    return true;
  }

 private:
  int64_t left_;
};

}  // namespace

void open_up(const fs::path& folder) {
  fs::permissions(folder, fs::perms::all);
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_symlink()) continue;
    const bool is_executable = entry.is_directory() || (entry.status().permissions() &
                                                        fs::perms::owner_exec) != fs::perms::none;
    fs::permissions(entry, static_cast<fs::perms>(is_executable ? 0777 : 0666));
  }
}

bool hold_more_than(const std::vector<fs::path>& folders, int64_t most_bytes) {
  Measure measure(most_bytes);
  return !std::ranges::all_of(folders,
                              [&](const fs::path& folder) { return measure.add(folder, 0); });
}

bool has_more_files_than(const fs::path& mount, int64_t most_bytes) {
  constexpr int64_t kMountPoints = 100;
  struct statvfs status{};
  return statvfs(mount.c_str(), &status) == 0 &&
         std::cmp_greater(status.f_files - status.f_ffree,
                          kMountPoints + (most_bytes / kBytesPerFile));
}

bool holds_link(const fs::path& folder) {
  std::error_code unreadable;
  return std::ranges::any_of(fs::directory_iterator(folder, unreadable),
                             [](const fs::directory_entry& entry) { return entry.is_symlink(); });
}

}  // namespace tgauge::judge
