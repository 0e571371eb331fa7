#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>

#include "targets/worker/process.h"

/// Programs that take one case and exit, where a compiler offers nothing longer-lived.
namespace tgauge {

struct Ending {
  /// None if a signal, the deadline or a cap ended the program.
  std::optional<int> status;
  bool timed_out = false;
  /// "exited with status 1", "was killed by ..." or "didn't finish within 5 s".
  std::string description;
  /// The end of both its streams, safe to print.
  std::string printed;
  std::chrono::steady_clock::time_point time = std::chrono::steady_clock::now();
};

/// A time limit that several programs can share.
struct TimeLimit {
  std::chrono::milliseconds length;
  std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();

  bool has_passed() const { return std::chrono::steady_clock::now() - start >= length; }
};

/// Leaves nothing of the program's process group behind. Throws `std::system_error` if the program
/// can't be started.
Ending run_to_end(const Command& command, const TimeLimit& limit);

/// The same for one that has been started. `objection` is asked now and then, and at the end, what
/// else it has done that it mustn't.
Ending wait_for_end(Process& process, const TimeLimit& limit,
                    const std::function<std::optional<std::string>()>& objection = {});

/// The executable file that `name` is the path of, or else the first of that name on PATH.
std::optional<std::string> find_program(const std::string& name);

/// A program that the user names: the file of that name here, else the first on PATH. Rejects one
/// that isn't executable, and with `remedy` one that isn't there.
std::string users_program(const std::string& name, std::string_view remedy);

}  // namespace tgauge
