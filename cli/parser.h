#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace CLI {  // NOLINT(readability-identifier-naming): the library's own name
class App;
}

namespace tgauge::cli {

enum class Exit : uint8_t {
  Clean = 0,
  Finding = 1,
  BadInput = 2,
  ToolFailure = 3,
  Inconclusive = 4
};

/// One flag or positional argument, in CLI11's spelling: "-o,--output" or "CASE".
struct Flag {
  std::string names;
  /// What the help calls the value.
  std::string value;
  std::string help;
  bool required = false;
};

/// The part of CLI11 that the commands use. Its header is slow to compile, so only this wraps it.
class Parser {
 public:
  explicit Parser(CLI::App& app, std::function<Exit()>& chosen) : app_(app), chosen_(chosen) {}

  /// `example` is shown under the help.
  Parser command(const std::string& name, const std::string& summary,
                 const std::string& example = {});
  /// What to do if the user chose this command.
  void on_run(std::function<Exit()> run);
  void needs_command();

  void add(const Flag& flag, std::string& value);
  void add(const Flag& flag, std::vector<std::string>& values);
  /// A flag that may be repeated, with one value each time.
  void add_each(const Flag& flag, std::vector<std::string>& values);
  /// A flag that may be repeated, with commas between its values.
  void add_list(const Flag& flag, std::vector<std::string>& values);
  void add(const Flag& flag, std::optional<uint64_t>& value, uint64_t least = 0,
           uint64_t most = UINT64_MAX);
  void add_share(const Flag& flag, double& value);
  void add_switch(const std::string& names, const std::string& help, bool& value);

 private:
  CLI::App& app_;
  std::function<Exit()>& chosen_;
};

/// "tgauge", or the name of a project's own program.
std::string program_name();

/// Parses the command line against what `define` declares, and runs the chosen command.
Exit parse_and_run(int argc, char** argv, const std::function<void(Parser&)>& define);

/// Declares a command whose flags and work are the `define` and `run` of a `Command`.
template <class Command>
void add_command(Parser& parent, const std::string& name, const std::string& summary,
                 const std::string& example) {
  Parser parser = parent.command(name, summary, example);
  const auto command = std::make_shared<Command>();
  command->define(parser);
  parser.on_run([command] { return command->run(); });
}

}  // namespace tgauge::cli
