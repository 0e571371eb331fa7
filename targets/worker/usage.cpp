#include "targets/worker/usage.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <optional>
#include <sstream>

#include "ir/base/files.h"

// A process may end at any moment, and then has no children and uses nothing.
namespace tgauge {
namespace {

std::ifstream open_proc(pid_t pid, std::string_view name) {
  return std::ifstream(fmt::format("/proc/{}/{}", pid, name));
}

struct Status {
  int64_t own_ticks;
  int64_t childrens_ticks;
  int64_t threads;
  int64_t resident_bytes;
};

std::optional<Status> status_of(pid_t pid) {
  std::string text;
  std::getline(open_proc(pid, "stat"), text, '\0');
  // The name comes in brackets, and may hold some itself.
  std::istringstream fields(text.substr(text.rfind(')') + 1));
  char state = 0;
  fields >> state;
  // Numbered as in proc_pid_stat(5).
  std::array<int64_t, 25> field{};
  for (size_t i = 4; i < field.size(); ++i) fields >> field[i];
  if (!fields) return std::nullopt;
  return Status{field[14] + field[15], field[16] + field[17], field[20],
                field[24] * sysconf(_SC_PAGESIZE)};
}

/// With each shared page divided among those that share it. A process can refuse to tell.
std::optional<int64_t> proportional_bytes(pid_t pid) {
  std::ifstream lines = open_proc(pid, "smaps_rollup");
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("Pss:")) return 1024 * std::stoll(line.substr(4));
  }
  return std::nullopt;
}

/// Shared anonymous memory stays when it isn't resident, so all that is mapped counts. By inode.
void add_shared_mappings(pid_t pid, std::map<uint64_t, int64_t>& sizes) {
  std::ifstream lines = open_proc(pid, "maps");
  for (std::string line; std::getline(lines, line);) {
    if (!line.ends_with(" /dev/zero (deleted)")) continue;
    uint64_t start = 0;
    uint64_t end = 0;
    uint64_t inode = 0;
    char dash = 0;
    std::string skipped;
    std::istringstream(line) >> std::hex >> start >> dash >> end >> skipped >> skipped >> skipped >>
        std::dec >> inode;
    sizes[inode] = std::max(sizes[inode], static_cast<int64_t>(end - start));
  }
}

template <class Key>
int64_t sum_of(const std::map<Key, int64_t>& amounts) {
  int64_t sum = 0;
  for (const auto& [key, amount] : amounts) sum += amount;
  return sum;
}

}  // namespace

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

Usage Meter::look(pid_t root, std::optional<int64_t> memory_cap) {
  Usage usage;
  int64_t reported_ticks = 0;
  std::map<pid_t, int64_t> resident;
  for (const pid_t pid : family_of(root)) {
    const std::optional<Status> status = status_of(pid);
    if (!status) continue;
    usage.threads += status->threads;
    resident[pid] = status->resident_bytes;
    ticks_[pid] = status->own_ticks;
    reported_ticks += status->own_ticks + status->childrens_ticks;
  }
  usage.cpu_seconds = static_cast<double>(std::max(reported_ticks, sum_of(ticks_))) /
                      static_cast<double>(sysconf(_SC_CLK_TCK));
  if (!memory_cap) return usage;

  const bool needs_precision = sum_of(resident) > *memory_cap;
  std::map<uint64_t, int64_t> shared;
  for (auto& [pid, bytes] : resident) {
    if (needs_precision) bytes = proportional_bytes(pid).value_or(bytes);
    add_shared_mappings(pid, shared);
  }
  usage.memory_bytes = std::max(sum_of(resident), sum_of(shared));
  return usage;
}

std::string bytes_text(int64_t bytes) {
  constexpr std::array kUnits = {"bytes", "KiB", "MiB", "GiB", "TiB"};
  auto size = static_cast<double>(bytes);
  size_t unit = 0;
  for (; size >= 1024 && unit + 1 < kUnits.size(); ++unit) size /= 1024;
  return fmt::format("{:.4g} {}", size, kUnits[unit]);
}

}  // namespace tgauge
