#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tgauge {

using Names = std::vector<std::string_view>;

std::string lowercase(std::string_view text);

template <class Range>
std::string join(const Range& parts, std::string_view separator = ", ") {
  std::string text;
  std::string_view before;
  for (const auto& part : parts) {
    text.append(before).append(part);
    before = separator;
  }
  return text;
}

/// "[1, 2, 3]"
std::string list_text(std::span<const int64_t> values);

/// "1 node" or "2 nodes".
std::string counted(int64_t count, std::string_view noun);

/// The remedy for an unknown name: the nearest known one, or else a short list of them all.
std::string suggestion(std::string_view name, const Names& known);

/// A user's text with control characters escaped, so that it can't drive a terminal.
std::string printable(std::string_view text);

/// A user's name for a message: printable, in quotes, and cut if it is very long.
std::string in_quotes(std::string_view name);

std::string to_hex(std::string_view bytes);
/// Rejects anything but pairs of hexadecimal digits.
std::string from_hex(std::string_view digits);

/// `word` as one argument of a POSIX shell command.
std::string shell_word(std::string_view word);

}  // namespace tgauge
