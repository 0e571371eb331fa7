#include "corpus/store/workspace.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cstdio>
#include <thread>

#include "ir/base/paths.h"
#include "ir/base/text.h"

namespace tgauge {
namespace {

constexpr std::string_view kStaging = ".tgauge-staging";
constexpr std::string_view kDisplaced = ".tgauge-displaced";

std::string last_error() { return std::generic_category().message(errno); }

/// A full disk on a network may only say so here.
void flush(const fs::path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const bool is_flushed = descriptor >= 0 && (fsync(descriptor) == 0 || errno == EINVAL);
  const std::string problem = last_error();
  if (descriptor >= 0) close(descriptor);
  require(is_flushed, "can't write {}: {}", in_quotes(path.string()), problem);
}

void flush_all(const fs::path& path) {
  if (fs::is_directory(path)) {
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(path)) {
      if (!entry.is_symlink()) flush(entry.path());
    }
  }
  flush(path);
}

bool is_disk_full(const fs::path& folder) {
  constexpr uintmax_t kLeastRoom = 1 << 16;
  std::error_code ignored;
  return fs::space(folder, ignored).available < kLeastRoom;
}

void discard(const fs::path& path) {
  std::error_code ignored;
  fs::remove_all(path, ignored);
}

}  // namespace

Workspace::Workspace(fs::path folder) : folder_(std::move(folder)) {
  std::error_code ignored;
  fs::create_directories(folder_, ignored);
  // Over a network, only a file that is open for writing can be locked.
  lock_ = open((folder_ / ".tgauge-lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  require(lock_ >= 0, "can't use {} as a folder: {}; give --out another path",
          in_quotes(folder_.string()), last_error());
  try {
    lock();
    restore_displaced();
  } catch (...) {
    close(lock_);
    throw;
  }
  discard(folder_ / kStaging);
}

Workspace::~Workspace() {
  discard(folder_ / kStaging);
  close(lock_);
}

void Workspace::lock() {
  // A process that has just been killed takes a moment to let go.
  constexpr int kTries = 20;
  for (int tries = 1; flock(lock_, LOCK_EX | LOCK_NB) != 0; ++tries) {
    require(errno == EWOULDBLOCK,
            "can't lock {}: {}; give --out a folder on a file system with locks",
            in_quotes(folder_.string()), last_error());
    if (tries == kTries) {
      throw InUse(fmt::format("another campaign is running in {}; give --out another folder",
                              in_quotes(folder_.string())));
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
}

void Workspace::restore_displaced() const {
  const fs::path displaced = folder_ / kDisplaced;
  if (fs::exists(displaced / "old")) {
    const fs::path place = folder_ / read_file_inside(displaced, "place", 0, std::nullopt);
    if (!fs::exists(place) && lies_in(place.lexically_normal(), folder_.lexically_normal()))
      fs::rename(displaced / "old", place);
  }
  discard(displaced);
}

void Workspace::replace_folder(const fs::path& made, const fs::path& place) const {
  if (renameat2(AT_FDCWD, made.c_str(), AT_FDCWD, place.c_str(), RENAME_EXCHANGE) == 0) return;
  // NFS can't exchange. The old folder then waits where the next writer looks for it.
  const fs::path displaced = folder_ / kDisplaced;
  write_file(displaced / "place", place.lexically_relative(folder_).string());
  flush_all(displaced);
  fs::rename(place, displaced / "old");
  std::error_code error;
  fs::rename(made, place, error);
  restore_displaced();
  require(!error, "can't write {}: {}", in_quotes(place.string()), error.message());
}

fs::path Workspace::new_stage() { return folder_ / kStaging / std::to_string(++steps_); }

void Workspace::remove(const fs::path& place) {
  const fs::path stage = new_stage();
  std::error_code ignored;
  fs::create_directories(stage.parent_path(), ignored);
  fs::rename(place, stage, ignored);
  discard(stage);
}

void Workspace::put(const fs::path& place, const Maker& make) {
  const fs::path stage = new_stage();
  const fs::path made = stage / place.filename();
  try {
    fs::create_directories(stage);
    make(made);
    flush_all(made);
    if (fs::create_directories(place.parent_path())) flush(folder_);
    fs::is_directory(place) ? replace_folder(made, place) : fs::rename(made, place);
    flush(place.parent_path());
  } catch (...) {
    const bool is_full = is_disk_full(folder_);
    discard(stage);
    require(!is_full, "the disk of {} is full; make room, and run the same command again",
            in_quotes(folder_.string()));
    throw;
  }
  discard(stage);
}

}  // namespace tgauge
