#include <algorithm>
#include <cctype>

#include "fuzz/guided/mutation/mutation.h"

namespace tgauge::guided {
namespace {

bool is_in_word(unsigned char letter) {
  return std::isalnum(letter) != 0 || letter == '_' || letter == '-' || letter == '%';
}

std::vector<std::string_view> words_of(std::string_view text) {
  std::vector<std::string_view> words;
  for (const auto* end = text.begin();;) {
    const auto* begin = std::find_if(end, text.end(), is_in_word);
    if (begin == text.end()) return words;
    end = std::find_if_not(begin, text.end(), is_in_word);
    words.emplace_back(begin, end);
  }
}

bool is_number(std::string_view word) {
  return word.find_first_not_of("-0123456789") == std::string_view::npos;
}

/// From the `separator` before `position` up to the next of `ends`.
std::string_view part_around(std::string_view text, size_t position, char separator,
                             std::string_view ends) {
  const size_t begin = std::min(text.rfind(separator, position), position);
  return text.substr(begin, text.find_first_of(ends, position) - begin);
}

std::string replaced(std::string_view text, std::string_view part, std::string_view with) {
  return std::string(text).replace(part.data() - text.data(), part.size(), with);
}

}  // namespace

std::string mutated_text(std::string_view text, Random& random, const MutateBytes& mutate) {
  const std::vector<std::string_view> words = words_of(text);
  if (words.empty() || random.below(8) == 0) return mutate(std::string(text));
  const auto some_word = [&] { return words[random.below(std::ssize(words))]; };
  const std::string_view word = some_word();
  const size_t position = word.data() - text.data();

  if (random.below(4) == 0) {
    const std::string_view part = random.below(2) == 0 ? part_around(text, position, '\n', "\n")
                                                       : part_around(text, position, ',', ",;]}");
    return replaced(text, part, random.below(2) == 0 ? "" : std::string(part).append(part));
  }
  if (is_number(word)) return replaced(text, word, std::to_string(telling_number(random)));
  // Nothing mostly grows into a word of the dictionary.
  if (random.below(2) == 0) return replaced(text, word, mutate(""));
  // A word of a like length is more often of the same kind: a register, a name or a type.
  const auto distance = [&](std::string_view other) {
    return other == word ? INT64_MAX : std::abs(std::ssize(other) - std::ssize(word));
  };
  return replaced(
      text, word,
      std::ranges::min({some_word(), some_word(), some_word(), some_word()}, {}, distance));
}

}  // namespace tgauge::guided
