#include "ir/base/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <numeric>

#include "ir/base/error.h"

namespace tgauge {
namespace {

constexpr size_t kLongestShownName = 120;

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string lowercase(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

std::string list_text(std::span<const int64_t> values) {
  return fmt::format("[{}]", fmt::join(values, ", "));
}

std::string counted(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string suggestion(std::string_view name, const Names& known) {
  const std::string wanted = lowercase(name.substr(0, kLongestShownName));
  std::string_view nearest;
  size_t least = std::max<size_t>(2, wanted.size() / 3) + 1;
  constexpr size_t kMostCompared = 20'000;
  for (const std::string_view candidate :
       std::span(known).last(std::min(known.size(), kMostCompared))) {
    const size_t distance = edit_distance(wanted, lowercase(candidate));
    if (distance < least) {
      least = distance;
      nearest = candidate;
    }
  }
  if (!nearest.empty()) return fmt::format("did you mean {}?", in_quotes(nearest));
  if (known.empty()) return "there are none to choose from";
  if (known.size() > 20) return "no known name is close to it";
  return "choose from " + printable(join(known));
}

std::string printable(std::string_view text) {
  std::string safe;
  for (size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    const auto next = static_cast<unsigned char>(i + 1 < text.size() ? text[i + 1] : 0);
    if (byte < 0x20 || byte == 0x7f) {
      safe += fmt::format("\\x{:02x}", byte);
    } else if (byte == 0xc2 && next >= 0x80 && next < 0xa0) {  // UTF-8 for a C1 control
      safe += fmt::format("\\u{:04x}", next);
      ++i;
    } else {
      safe += text[i];
    }
  }
  return safe;
}

std::string in_quotes(std::string_view name) {
  return fmt::format("\"{}{}\"", printable(name.substr(0, kLongestShownName)),
                     name.size() > kLongestShownName ? "..." : "");
}

std::string to_hex(std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text;
  text.reserve(2 * bytes.size());
  for (const unsigned char byte : bytes) text += {kDigits[byte / 16], kDigits[byte % 16]};
  return text;
}

std::string from_hex(std::string_view digits) {
  std::string bytes;
  for (size_t at = 0; at < digits.size(); at += 2) {
    const std::string_view pair = digits.substr(at, 2);
    uint8_t byte = 0;
    const char* const end = std::from_chars(pair.begin(), pair.end(), byte, 16).ptr;
    require(end == pair.begin() + 2, "character {} doesn't start two hexadecimal digits", at);
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

std::string shell_word(std::string_view word) {
  const auto plain = [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("@%+=:,./-_").find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, plain)) return std::string(word);
  if (printable(word) != word) {
    // Only $'...' can spell a control character without holding it.
    std::string escaped = "$'";
    for (const unsigned char c : word)
      escaped += plain(c) ? std::string(1, static_cast<char>(c)) : fmt::format("\\x{:02x}", c);
    return escaped + "'";
  }
  std::string text = "'";
  for (const char c : word) text += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return text + "'";
}

}  // namespace tgauge
