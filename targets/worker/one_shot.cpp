#include "targets/worker/one_shot.h"

#include <fmt/core.h>
#include <poll.h>

#include <cstdlib>
#include <sstream>

#include "ir/base/error.h"
#include "ir/base/files.h"
#include "ir/base/text.h"

namespace tgauge {
namespace {

/// How often to look at a program that prints nothing.
constexpr std::chrono::milliseconds kLiveness(20);

bool is_executable(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0;
}

}  // namespace

Ending run_to_end(const Command& command, const TimeLimit& limit) {
  Process process(command);
  return wait_for_end(process, limit);
}

Ending wait_for_end(Process& process, const TimeLimit& limit,
                    const std::function<std::optional<std::string>()>& objection) {
  const Descriptor exit_event = process.exit_event();
  const auto stopped = [&](const Excess& excess) {
    return Ending{std::nullopt, excess.is_time, excess.description, process.take_output()};
  };
  for (TimeLimit next_question{kLiveness};;) {
    std::optional<Ending> ending;
    if (std::optional<std::string> description = process.ending())
      ending = {process.exit_status(), false, std::move(*description), process.take_output()};
    if (const auto excess = ending ? process.excess_output() : process.excess())
      return stopped(*excess);
    if (objection && (ending || next_question.has_passed())) {
      if (const std::optional<std::string> misdeed = objection()) return stopped({false, *misdeed});
      next_question = {kLiveness};
    }
    if (ending) return std::move(*ending);
    if (limit.has_passed()) {
      const double seconds = std::chrono::duration<double>(limit.length).count();
      return stopped({true, fmt::format("didn't finish within {:g} s", seconds)});
    }
    std::array<pollfd, 2> watched{{{process.output(), POLLIN, 0}, {exit_event.get(), POLLIN, 0}}};
    poll(watched.data(), watched.size(), kLiveness.count());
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
