#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "fuzz/generator/choices.h"

namespace tgauge::guided {

using MutateBytes = std::function<std::string(std::string)>;

/// Changes, drops, repeats, moves or renumbers one field at some depth of a serialised message, and
/// keeps the lengths around it right. Plain mutation rarely does, and then tests only the parser.
/// No schema is needed: whatever parses as a message is taken for one.
std::string mutated_message(std::string_view message, Random& random, const MutateBytes& mutate);

}  // namespace tgauge::guided
