#include "backends/worker/process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <sstream>
#include <system_error>

#include "backends/worker/frame.h"
#include "ir/base/text.h"

namespace tgauge {
namespace {

constexpr int kLifeline = kWorkerSocket + 1;
constexpr size_t kKeptOutputBytes = 2000;

// AddressSanitizer reserves terabytes, which any limit would refuse.
constexpr bool kLimitsMemory = __has_feature(address_sanitizer) == 0;

int checked(int result) {
  if (result < 0) throw std::system_error(errno, std::generic_category());
  return result;
}

/// Both ends close on exec, since another thread may be starting a child too.
struct Link {
  Descriptor ours;
  Descriptor theirs;
};

Link make_link(int ours, int theirs) {
  Descriptor kept(ours);
  const Descriptor low(theirs);
  // Above the numbers that the child's ends get, so that placing one can't overwrite another.
  return {std::move(kept), Descriptor(checked(fcntl(theirs, F_DUPFD_CLOEXEC, kLifeline + 1)))};
}

Link make_socket() {
  std::array<int, 2> ends{};
  checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()));
  return make_link(ends[0], ends[1]);
}

enum class We : uint8_t { Read, Write };

Link make_pipe(We direction) {
  std::array<int, 2> ends{};
  checked(pipe2(ends.data(), O_CLOEXEC));
  return direction == We::Read ? make_link(ends[0], ends[1]) : make_link(ends[1], ends[0]);
}

pid_t spawn(std::vector<std::string> words, int socket, int output, int lifeline) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&files, output, STDERR_FILENO);
  posix_spawn_file_actions_adddup2(&files, socket, kWorkerSocket);
  posix_spawn_file_actions_adddup2(&files, lifeline, kLifeline);

  // The child must not inherit signals that we block or ignore.
  sigset_t signals;
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  std::vector<char*> arguments(words.size() + 1, nullptr);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  pid_t pid = 0;
  const int error =
      posix_spawnp(&pid, words.front().c_str(), &files, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) throw std::system_error(error, std::generic_category());
  return pid;
}

/// Has the kernel kill the group once the pipe has no writer, which is when we die. Unlike
/// PR_SET_PDEATHSIG, this needs no help from the child and outlives the thread that started it.
void kill_on_hangup(int read_end, pid_t group) {
  fcntl(read_end, F_SETOWN, -group);
  fcntl(read_end, F_SETSIG, SIGKILL);
  fcntl(read_end, F_SETFL, O_ASYNC);
}

/// A limit that is lower already stays.
void lower_limit(pid_t pid, decltype(RLIMIT_DATA) resource, rlim_t most) {
  rlimit limit{};
  getrlimit(resource, &limit);
  limit.rlim_cur = limit.rlim_max = std::min(most, limit.rlim_cur);
  prlimit(pid, resource, &limit, nullptr);
}

}  // namespace

Process::Process(const Command& command) {
  Link socket = make_socket();
  Link output = make_pipe(We::Read);
  Link lifeline = make_pipe(We::Write);
  checked(fcntl(socket.ours.get(), F_SETFL, O_NONBLOCK));
  checked(fcntl(output.ours.get(), F_SETFL, O_NONBLOCK));

  pid_ = spawn(command.words, socket.theirs.get(), output.theirs.get(), lifeline.theirs.get());
  // These fail only if the child is gone already, which its first exchange reports.
  kill_on_hangup(lifeline.theirs.get(), pid_);
  lower_limit(pid_, RLIMIT_CORE, 0);
  if (kLimitsMemory) lower_limit(pid_, RLIMIT_DATA, command.memory_bytes);

  socket_ = std::move(socket.ours);
  output_ = std::move(output.ours);
  lifeline_ = std::move(lifeline.ours);
}

Process::~Process() {
  // The child hasn't been reaped, so its number can't have gone to another process.
  kill(-pid_, SIGKILL);
  kill(pid_, SIGKILL);
  while (waitpid(pid_, nullptr, 0) < 0 && errno == EINTR) {
  }
}

void Process::collect_output() {
  if (output() < 0) return;
  std::array<char, 1 << 16> chunk;  // As much as a pipe holds.
  const ssize_t count = read(output(), chunk.data(), chunk.size());
  if (count == 0) output_ = Descriptor();
  if (count > 0) printed_.append(chunk.data(), count);
  if (printed_.size() > kKeptOutputBytes) printed_.erase(0, printed_.size() - kKeptOutputBytes);
}

std::string Process::take_output() {
  collect_output();
  std::istringstream printed(std::exchange(printed_, {}));
  std::vector<std::string> lines;
  for (std::string line; std::getline(printed, line);) lines.push_back(printable(line));
  return join(lines, "\n");
}

std::optional<std::string> Process::ending() const {
  siginfo_t info{};
  if (waitid(P_PID, pid_, &info, WEXITED | WNOHANG | WNOWAIT) < 0) return "ended";
  if (info.si_pid == 0) return std::nullopt;
  if (info.si_code == CLD_EXITED) return fmt::format("exited with status {}", info.si_status);
  const char* name = sigabbrev_np(info.si_status);
  if (name == nullptr) return fmt::format("was killed by signal {}", info.si_status);
  return fmt::format("was killed by SIG{} ({})", name, sigdescr_np(info.si_status));
}

}  // namespace tgauge
