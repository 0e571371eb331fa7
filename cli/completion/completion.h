#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

/// Shell completion. The scripts beside this file run `tgauge __complete WORD...`, so they know
/// nothing of the commands.
namespace tgauge::cli {

inline constexpr std::string_view kCompleteCommand = "__complete";

struct ArgumentOutline {
  /// With their dashes.
  std::vector<std::string> flags;
  /// Its name, if it may be given without a flag.
  std::string positional;
  /// What the help calls its value.
  std::string value;
  std::string help;
  bool takes_value = false;
  bool repeats = false;
};

struct CommandOutline {
  std::string name;
  std::string summary;
  std::vector<ArgumentOutline> arguments;
  std::vector<CommandOutline> commands;
};

/// What the last of the `words` that follow the program's name may become. The first line is
/// "names", "files" or "folders", a tab, and the start of the word that stays as it is. Each other
/// line is a name that may follow that start, a tab, and its description.
std::string completions(const CommandOutline& program, std::span<const std::string> words);

}  // namespace tgauge::cli
