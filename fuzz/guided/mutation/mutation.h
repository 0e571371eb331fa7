#pragma once

#include <array>
#include <functional>
#include <string>
#include <string_view>

#include "fuzz/generator/choices.h"

/// Mutations that keep an input's syntax. Plain ones rarely do, and then test only the parser.
namespace tgauge::guided {

/// A plain mutation, which knows the dictionary.
using MutateBytes = std::function<std::string(std::string)>;

/// Changes, drops, repeats, moves or renumbers one field at some depth of a serialised message, and
/// keeps the lengths around it right. Whatever parses as a message is taken for one.
std::string mutated_message(std::string_view message, Random& random, const MutateBytes& mutate);

/// Replaces one number or word, or drops or repeats an item of a list or a line.
std::string mutated_text(std::string_view text, Random& random, const MutateBytes& mutate);

/// Mostly a small one, and else one at which some type or limit ends.
inline int64_t telling_number(Random& random) {
  constexpr auto kEdges =
      std::to_array<int64_t>({0, 256, 65'536, INT32_MAX, INT32_MIN, int64_t{1} << 32,
                              int64_t{1} << 62, INT64_MAX, INT64_MIN});
  if (random.below(4) == 0) return kEdges[random.below(kEdges.size())];
  return random.below(random.below(2) == 0 ? 8 : 36) - 3;
}

}  // namespace tgauge::guided
