#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "backends/worker/descriptor.h"

namespace tgauge {

struct Command {
  /// The program, then its arguments.
  std::vector<std::string> words;
  int64_t memory_bytes;
  /// How much of the end of its output is kept.
  size_t kept_output_bytes = 2000;
};

/// A child with a socket on `kWorkerSocket`, a memory limit and no core dumps. It leads a process
/// group of its own, so the terminal's Ctrl-C doesn't reach it. The group is killed when this
/// object goes, or when this process dies.
class Process {
 public:
  /// Throws `std::system_error` if the program can't be started.
  explicit Process(const Command& command);
  ~Process();
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  /// Our end of the socket. It doesn't block.
  int socket() const { return socket_.get(); }
  /// Becomes readable when the child has printed something.
  int output() const { return output_.get(); }

  /// Reads what the child has printed on either stream, and keeps the end of it.
  void collect_output();
  /// The last lines collected since the previous call, safe to print.
  std::string take_output();

  /// "exited with status 1" or "was killed by SIGSEGV (Segmentation fault)", once it has ended.
  std::optional<std::string> ending() const;
  /// Once it has exited, unless a signal killed it.
  std::optional<int> exit_status() const;

 private:
  pid_t pid_ = 0;
  Descriptor socket_;
  Descriptor output_;
  Descriptor lifeline_;
  size_t kept_output_bytes_;
  std::string printed_;
};

}  // namespace tgauge
