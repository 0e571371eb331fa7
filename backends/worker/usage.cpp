#include "backends/worker/usage.h"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <fstream>
#include <iterator>
#include <sstream>
#include <vector>

#include "ir/base/files.h"

namespace tgauge {
namespace {

/// A process may end at any moment, and then has no children and uses nothing.
std::vector<pid_t> family_of(pid_t root) {
  std::vector<pid_t> family{root};
  for (size_t next = 0; next < family.size(); ++next) {
    std::error_code gone;
    for (fs::directory_iterator thread(fmt::format("/proc/{}/task", family[next]), gone);
         !gone && thread != fs::directory_iterator(); thread.increment(gone)) {
      std::ifstream children(thread->path() / "children");
      for (pid_t child = 0; children >> child;) family.push_back(child);
    }
  }
  return family;
}

void add_usage(pid_t pid, Usage& usage) {
  // The numbers are those of proc_pid_stat(5).
  constexpr size_t kFirstNumber = 4, kFirstTime = 14, kLastTime = 17, kThreads = 20,
                   kResidentPages = 24;
  std::string text;
  std::getline(std::ifstream(fmt::format("/proc/{}/stat", pid)), text, '\0');
  // The name comes in brackets, and may hold some itself.
  std::istringstream fields(text.substr(text.rfind(')') + 1));
  char state = 0;
  fields >> state;
  std::array<int64_t, kResidentPages + 1> field{};
  for (size_t i = kFirstNumber; i < field.size(); ++i) fields >> field[i];
  if (!fields) return;
  usage.threads += field[kThreads];
  usage.resident_bytes += field[kResidentPages] * sysconf(_SC_PAGESIZE);
  for (size_t i = kFirstTime; i <= kLastTime; ++i)
    usage.cpu_seconds += static_cast<double>(field[i]) / static_cast<double>(sysconf(_SC_CLK_TCK));
}

}  // namespace

Usage usage_of(pid_t root) {
  Usage usage;
  for (const pid_t pid : family_of(root)) add_usage(pid, usage);
  return usage;
}

void kill_descendants(pid_t root) {
  for (const pid_t pid : family_of(root)) kill(pid, SIGKILL);
}

std::string bytes_text(int64_t bytes) {
  constexpr std::array kUnits = {"bytes", "KiB", "MiB", "GiB", "TiB"};
  auto size = static_cast<double>(bytes);
  size_t unit = 0;
  for (; size >= 1024 && unit + 1 < kUnits.size(); ++unit) size /= 1024;
  return fmt::format("{:.4g} {}", size, kUnits[unit]);
}

}  // namespace tgauge
