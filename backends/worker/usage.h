#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>

/// A process and its descendants, as /proc shows them.
namespace tgauge {

struct Usage {
  int64_t threads = 0;
  /// A page that several of them share counts for each.
  int64_t resident_bytes = 0;
  /// That of children which they have waited for included.
  double cpu_seconds = 0;
};

Usage usage_of(pid_t root);

/// Reaches those that have left the root's process group too.
void kill_descendants(pid_t root);

/// "512 MiB"
std::string bytes_text(int64_t bytes);

}  // namespace tgauge
