#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

/// A process and its descendants, as /proc shows them.
namespace tgauge {

/// Parents come before their children.
std::vector<pid_t> family_of(pid_t root);

struct Usage {
  int64_t threads = 0;
  int64_t memory_bytes = 0;
  double cpu_seconds = 0;
};

/// Follows one family over time.
class Meter {
 public:
  /// Memory is measured only against a `memory_cap`. Below that, a page that several processes
  /// share may count for each, which is quicker.
  Usage look(pid_t root, std::optional<int64_t> memory_cap = std::nullopt);

 private:
  /// Each process's own time when it was last seen. A parent that doesn't wait never inherits it.
  std::map<pid_t, int64_t> ticks_;
};

/// "512 MiB"
std::string bytes_text(int64_t bytes);

}  // namespace tgauge
