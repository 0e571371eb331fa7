#include "ir/base/file_changes.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <ranges>
#include <vector>

#include "ir/base/error.h"
#include "ir/base/text.h"

namespace tgauge {
namespace {

[[noreturn]] void fail(const fs::path& path, int code) {
  const bool is_full = code == ENOSPC || code == EDQUOT || code == EFBIG;
  reject("can't write {}: {}; {}", in_quotes(path.string()), std::generic_category().message(code),
         is_full ? "make room, and run the same command again" : "choose another path");
}

/// Closes the descriptor. Gives an error's number, or 0.
int write_and_close(int descriptor, std::string_view content, bool flushes) {
  int code = 0;
  while (code == 0 && !content.empty()) {
    const ssize_t written = write(descriptor, content.data(), content.size());
    if (written >= 0) content.remove_prefix(written);
    if (written < 0 && errno != EINTR) code = errno;
  }
  if (code == 0 && flushes && fsync(descriptor) != 0 && errno != EINVAL) code = errno;
  // A full disk on a network may only say so here.
  if (close(descriptor) != 0 && code == 0) code = errno;
  return code;
}

void write_in_place(const fs::path& path, std::string_view content) {
  const int descriptor = open(path.c_str(), O_WRONLY | O_TRUNC | O_CLOEXEC);
  if (const int code = descriptor < 0 ? errno : write_and_close(descriptor, content, false))
    fail(path, code);
}

/// Where a link leads, also if nothing is there yet.
fs::path followed(fs::path path) {
  constexpr int kMostLinks = 40;
  std::error_code ignored;
  for (int links = 0; fs::is_symlink(path, ignored); ++links) {
    if (links == kMostLinks) fail(path, ELOOP);
    path = path.parent_path() / fs::read_symlink(path);
  }
  return path;
}

bool exchange(const fs::path& one, const fs::path& other) {
  return renameat2(AT_FDCWD, one.c_str(), AT_FDCWD, other.c_str(), RENAME_EXCHANGE) == 0;
}

/// Writes each file beside its place, and then moves them all in. Undoes that unless it ends.
class Transaction {
 public:
  explicit Transaction(bool is_single) : is_single_(is_single) {}
  ~Transaction() {
    std::error_code ignored;
    for (const Move& move : moves_ | std::views::reverse) {
      if (!is_done_) undo(move);
      fs::remove(move.spare, ignored);
    }
    if (is_done_) return;
    for (const fs::path& folder : new_folders_ | std::views::reverse) fs::remove(folder, ignored);
  }
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;

  void stage(const FileChange& change) {
    static std::atomic<uint64_t> count;
    const fs::path place = change.content ? followed(change.path) : change.path;
    const std::string name = fmt::format(".tgauge-{}-{}.partial", getpid(), ++count);
    Move& move = moves_.emplace_back(Move{place, place.parent_path() / name, !change.content});
    if (move.removes) return;

    struct stat old{};
    move.replaces = stat(place.c_str(), &old) == 0;
    if (move.replaces && S_ISDIR(old.st_mode)) fail(change.path, EISDIR);
    make_folder(place.parent_path());
    const mode_t run = change.is_executable ? S_IXUSR : 0;
    const int descriptor =
        open(move.spare.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0666 | run);
    if (descriptor < 0) fail(change.path, errno);
    if (move.replaces) fchmod(descriptor, (old.st_mode & 0777U) | run);
    // Unlike a plain rename, an exchange doesn't make the file system write the data first.
    if (const int code = write_and_close(descriptor, *change.content, move.replaces && !is_single_))
      fail(change.path, code);
  }

  void finish() {
    for (Move& move : moves_) {
      move.is_exchanged = move.replaces && !is_single_ && exchange(move.spare, move.place);
      if (move.is_exchanged) continue;
      move.is_renamed = move.removes ? std::rename(move.place.c_str(), move.spare.c_str()) == 0
                                     : std::rename(move.spare.c_str(), move.place.c_str()) == 0;
      if (!move.is_renamed && (!move.removes || errno != ENOENT)) fail(move.place, errno);
    }
    is_done_ = true;
  }

 private:
  struct Move {
    fs::path place;
    /// Holds the new file before the move, and the old one after it.
    fs::path spare;
    bool removes = false;
    bool replaces = false;
    bool is_exchanged = false;
    bool is_renamed = false;
  };

  static void undo(const Move& move) {
    std::error_code ignored;
    if (move.is_exchanged) exchange(move.spare, move.place);
    if (move.is_renamed && move.removes) fs::rename(move.spare, move.place, ignored);
    if (move.is_renamed && !move.removes && !move.replaces) fs::remove(move.place, ignored);
  }

  /// Opening the file then says what went wrong.
  void make_folder(const fs::path& folder) {
    std::error_code ignored;
    if (folder.empty() || fs::exists(folder, ignored)) return;
    make_folder(folder.parent_path());
    if (fs::create_directory(folder, ignored)) new_folders_.push_back(folder);
  }

  HeldSignals held_;
  bool is_single_;
  bool is_done_ = false;
  std::vector<Move> moves_;
  std::vector<fs::path> new_folders_;
};

}  // namespace

HeldSignals::HeldSignals() {
  sigset_t held;
  sigemptyset(&held);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGXFSZ}) sigaddset(&held, signal);
  pthread_sigmask(SIG_BLOCK, &held, &before_);
}

HeldSignals::~HeldSignals() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

bool is_stream(const fs::path& path) {
  std::error_code ignored;
  const bool is_the_systems =
      path.native().starts_with("/dev/") || path.native().starts_with("/proc/");
  return fs::is_other(path, ignored) || (is_the_systems && fs::is_symlink(path, ignored));
}

void change_files(std::span<const FileChange> changes) {
  // These come first, since one may wait for its reader until Ctrl-C.
  for (const FileChange& change : changes) {
    if (change.content && is_stream(change.path)) write_in_place(change.path, *change.content);
  }
  Transaction transaction(changes.size() == 1);
  for (const FileChange& change : changes) {
    if (!is_stream(change.path)) transaction.stage(change);
  }
  transaction.finish();
}

}  // namespace tgauge
