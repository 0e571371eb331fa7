#pragma once

#include <functional>

#include "ir/onnx/import.h"

namespace tgauge {

/// Something of the private case that the anonymous one still holds.
struct Kept {
  /// The value, or the node's first result, by its new name. Empty for the case as a whole.
  std::string name;
  std::string old_name;
  /// The row of the rules that keeps it.
  std::string_view rule;
  /// Which part stays, in a few words.
  std::string what;
};

struct Anonymous {
  Case test_case;
  std::vector<Kept> kept;
};

struct AnonymiseOptions {
  /// The one under which the result must be well-defined.
  Contract contract;
  /// Gives the results of opaque nodes on the new values.
  Observer observe;
  std::function<bool(const Case&)> accepts;
};

/// Builds the same ops on the same shapes, with new names and newly drawn values. A value stays
/// only where a rule in rules.h says so. It tries several draws, and gives nothing if none is
/// accepted.
std::optional<Anonymous> anonymised(const Case& test_case, const AnonymiseOptions& options);

}  // namespace tgauge
