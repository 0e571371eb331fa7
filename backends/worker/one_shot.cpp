#include "backends/worker/one_shot.h"

#include <fmt/core.h>
#include <poll.h>

#include <cstdlib>
#include <sstream>

#include "ir/base/error.h"
#include "ir/base/files.h"
#include "ir/base/text.h"

namespace tgauge {
namespace {

/// How often to ask if the program is alive, since a child of its own may hold its output open.
constexpr int kLivenessMilliseconds = 20;

bool is_executable(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0;
}

}  // namespace

Ending run_to_end(const Command& command, const TimeLimit& limit) {
  Process process(command);
  while (true) {
    if (std::optional<std::string> ending = process.ending())
      return {process.exit_status(), false, std::move(*ending), process.take_output()};
    if (limit.has_passed()) {
      const double seconds = std::chrono::duration<double>(limit.length).count();
      return {std::nullopt, true, fmt::format("didn't finish within {:g} s", seconds),
              process.take_output()};
    }
    // A program that has closed its output is usually about to exit.
    pollfd watched{process.output(), POLLIN, 0};
    poll(&watched, 1, process.output() < 0 ? 1 : kLivenessMilliseconds);
    process.collect_output();
  }
}

std::string users_program(const std::string& name, std::string_view remedy) {
  std::error_code ignored;
  const bool is_here = fs::is_regular_file(name, ignored);
  std::optional<std::string> program = find_program(is_here ? fs::absolute(name).string() : name);
  if (program) return std::move(*program);
  require(!is_here, "{} is not executable; run: chmod +x {}", in_quotes(name),
          printable(shell_word(name)));
  reject("there is no program {}, here or on PATH; {}", in_quotes(name), remedy);
}

std::optional<std::string> find_program(const std::string& name) {
  if (name.find('/') != std::string::npos)
    return is_executable(name) ? std::optional(fs::absolute(name).string()) : std::nullopt;
  const char* path = std::getenv("PATH");
  std::istringstream folders(path != nullptr ? path : "");
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (const fs::path file = fs::path(folder) / name; is_executable(file))
      return fs::absolute(file);
  }
  return std::nullopt;
}

}  // namespace tgauge
