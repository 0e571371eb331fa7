#include "ir/base/files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <system_error>

#include "ir/base/error.h"
#include "ir/base/file_changes.h"
#include "ir/base/limits.h"
#include "ir/base/paths.h"
#include "ir/base/text.h"

namespace tgauge {
namespace {

std::string last_error() { return std::generic_category().message(errno); }

int64_t regular_file_size(const fs::path& path) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  require(fs::exists(status), "there is no such file; check the path");
  require(fs::is_regular_file(status), "this is not a regular file; give a file's path");
  return static_cast<int64_t>(fs::file_size(path));
}

std::string read_range(const fs::path& path, int64_t offset, int64_t length) {
  std::ifstream file(path, std::ios::binary);
  if (!file) reject("can't be opened: {}", last_error());
  std::string bytes(length, '\0');
  if (!file.seekg(offset).read(bytes.data(), length)) reject("can't be read: {}", last_error());
  return bytes;
}

fs::path make_temporary_folder(const fs::path& prefix) {
  std::string pattern = prefix.string() + "XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) {
    reject("can't make a temporary folder: {}; set TMPDIR to a writable one", last_error());
  }
  return pattern;
}

/// Also what a program under test has closed to us.
void remove_tree(const fs::path& path) {
  std::error_code error;
  fs::remove_all(path, error);
  if (!error || !fs::is_directory(fs::symlink_status(path, error))) return;
  fs::permissions(path, fs::perms::owner_all, fs::perm_options::add, error);
  for (fs::directory_iterator entry(path, error); !error && entry != fs::directory_iterator();
       entry.increment(error))
    remove_tree(entry->path());
  fs::remove(path, error);
}

/// Holds all of a process's scratch folders. It stays locked while the process lives, which tells
/// later processes, and the system's cleaner, a live one from what a killed process left.
class ScratchRoot {
 public:
  ScratchRoot()
      : path_(make_temporary_folder(fs::temp_directory_path() / kPrefix)), lock_(lock(path_)) {
    std::error_code ignored;
    for (const fs::directory_entry& entry : fs::directory_iterator(path_.parent_path(), ignored)) {
      if (entry.path().filename().string().starts_with(kPrefix)) remove_if_abandoned(entry);
    }
  }
  ~ScratchRoot() {
    remove_tree(path_);
    close(lock_);
  }
  ScratchRoot(const ScratchRoot&) = delete;
  ScratchRoot& operator=(const ScratchRoot&) = delete;

  const fs::path& path() const { return path_; }

 private:
  static constexpr std::string_view kPrefix = "tgauge-scratch.";

  /// A descriptor, or -1.
  static int lock(const fs::path& folder) {
    const int descriptor = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (descriptor < 0 || flock(descriptor, LOCK_EX | LOCK_NB) == 0) return descriptor;
    close(descriptor);
    return -1;
  }

  static void remove_if_abandoned(const fs::path& folder) {
    struct stat status{};
    std::error_code ignored;
    // An empty one may be so new that its process hasn't locked it yet.
    if (lstat(folder.c_str(), &status) != 0 || status.st_uid != getuid() ||
        fs::is_empty(folder, ignored))
      return;
    const int descriptor = lock(folder);
    if (descriptor < 0) return;
    remove_tree(folder);
    close(descriptor);
  }

  fs::path path_;
  int lock_;
};

}  // namespace

std::string read_file(const fs::path& path, int64_t size_limit) {
  const int64_t size = regular_file_size(path);
  require(size <= size_limit,
          "the file has {} bytes, above the limit of {}; keep large tensors in a file beside it",
          size, size_limit);
  return read_range(path, 0, size);
}

std::string read_file_inside(const fs::path& folder, std::string_view name, int64_t offset,
                             std::optional<int64_t> length) {
  return at_place("data file " + in_quotes(name), [&] {
    std::error_code error;
    const fs::path root = fs::weakly_canonical(fs::absolute(folder / "."), error);
    const fs::path path = fs::weakly_canonical(root / name, error);
    require(!error && fs::path(name).is_relative() && lies_in(path, root),
            "it lies outside the folder of the file that names it; move it there");
    const int64_t size = regular_file_size(path);
    require(offset >= 0 && offset <= size, "offset {} is outside its {} bytes", offset, size);
    const int64_t wanted = length.value_or(size - offset);
    require(wanted >= 0 && wanted <= size - offset,
            "it ends before the {} bytes wanted at offset {}; it may be truncated", wanted, offset);
    require(wanted <= limits::kStoredBytes, "{} bytes are above the limit of {}", wanted,
            limits::kStoredBytes);
    return read_range(path, offset, wanted);
  });
}

void write_file(const fs::path& path, std::string_view content) {
  const FileChange change{path, content};
  change_files({&change, 1});
}

ScratchFolder::ScratchFolder() {
  static const ScratchRoot root;
  path_ = make_temporary_folder(root.path() / "");
}

ScratchFolder::~ScratchFolder() { remove_tree(path_); }

}  // namespace tgauge
