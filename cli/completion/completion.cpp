#include "cli/completion/completion.h"

#include <fmt/core.h>

#include <algorithm>

#include "cli/completion/values.h"

namespace tgauge::cli {
namespace {

const ArgumentOutline* flag_named(const CommandOutline& command, std::string_view name) {
  for (const ArgumentOutline& argument : command.arguments) {
    if (std::ranges::count(argument.flags, name) > 0) return &argument;
  }
  return nullptr;
}

/// Where the finished words have led.
struct Place {
  const CommandOutline* command;
  /// The flag that waits for its value.
  const ArgumentOutline* flag = nullptr;
  size_t positionals = 0;

  void pass(const std::string& word) {
    if (flag != nullptr) {
      flag = nullptr;
    } else if (word.starts_with('-')) {
      const ArgumentOutline* named = flag_named(*command, word);
      if (named != nullptr && named->takes_value) flag = named;
    } else if (const auto inner = std::ranges::find(command->commands, word, &CommandOutline::name);
               inner != command->commands.end()) {
      *this = {&*inner};
    } else {
      ++positionals;
    }
  }

  const ArgumentOutline* next_positional() const {
    size_t position = 0;
    for (const ArgumentOutline& argument : command->arguments) {
      if (argument.positional.empty()) continue;
      if (position++ == positionals || argument.repeats) return &argument;
    }
    return nullptr;
  }
};

Offer flags_of(const CommandOutline& command) {
  Offer offer;
  for (const ArgumentOutline& argument : command.arguments) {
    for (const std::string& flag : argument.flags) offer.names.push_back({flag, argument.help});
  }
  return offer;
}

Offer commands_of(const CommandOutline& command) {
  Offer offer;
  for (const CommandOutline& inner : command.commands)
    offer.names.push_back({inner.name, inner.summary});
  return offer;
}

Offer offer_at(const Place& place, const std::string& word) {
  const CommandOutline& command = *place.command;
  if (place.flag != nullptr) return values_of(*place.flag, word);
  if (word.starts_with('-')) {
    const size_t equals = word.find('=');
    if (equals == std::string::npos) return flags_of(command);
    const ArgumentOutline* flag = flag_named(command, word.substr(0, equals));
    if (flag == nullptr || !flag->takes_value) return {};
    Offer offer = values_of(*flag, word.substr(equals + 1));
    offer.kept.insert(0, word, 0, equals + 1);
    return offer;
  }
  if (!command.commands.empty()) return commands_of(command);
  const ArgumentOutline* positional = place.next_positional();
  return positional != nullptr ? values_of(*positional, word) : flags_of(command);
}

}  // namespace

std::string completions(const CommandOutline& program, std::span<const std::string> words) {
  Place place{&program};
  for (size_t i = 0; i + 1 < words.size(); ++i) place.pass(words[i]);
  const std::string word = words.empty() ? "" : words.back();
  const Offer offer = offer_at(place, word);

  std::string lines;
  for (const auto& [name, description] : offer.names) {
    if (name.starts_with(word.substr(offer.kept.size())))
      lines += fmt::format("{}\t{}\n", name, description.substr(0, description.find('\n')));
  }
  const bool names_only = !lines.empty() || offer.otherwise == Paths::None;
  const char* paths = offer.otherwise == Paths::Folders ? "folders" : "files";
  return fmt::format("{}\t{}\n{}", names_only ? "names" : paths, offer.kept, lines);
}

}  // namespace tgauge::cli
