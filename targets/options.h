#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace tgauge {

/// The caps on a process and its children together, beside a timeout and a memory limit.
struct Confinement {
  /// For one case.
  std::chrono::milliseconds cpu_time;
  /// Threads count too.
  int64_t processes;
  /// For what it prints on one case, and for any one file.
  int64_t output_bytes;
  /// All of its environment, as NAME=VALUE.
  std::vector<std::string> environment;
};

/// Which compiler the user chose, and the limits that it runs under.
struct TargetOptions {
  /// As the user gives it: "cpu", "cpu:O2", "loops", ...
  std::string name;
  /// A planted fault of the built-in compiler, or empty.
  std::string fault;
  /// For one case, compilation included.
  std::chrono::milliseconds timeout = std::chrono::seconds(60);
  int64_t memory_bytes = int64_t{8} << 30;
  /// Without it, workers inherit the environment.
  std::optional<Confinement> confinement;

  /// What follows the first colon of the name, if anything does.
  std::string argument() const {
    const size_t colon = name.find(':');
    return colon == std::string::npos ? "" : name.substr(colon + 1);
  }
};

}  // namespace tgauge
