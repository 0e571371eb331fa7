#pragma once

#include <stdexcept>
#include <string>

namespace tgauge {

/// The program has no defined result on its inputs, as when it divides an integer by zero.
struct Undefined : std::runtime_error {
  Undefined(const std::string& cause, bool is_certain)
      : std::runtime_error(cause), certain(is_certain) {}

  /// False if only some of the legal roundings lead there.
  bool certain;
};

class Graph;

/// The same, naming the node at `position`.
Undefined located(const Undefined& cause, const Graph& graph, size_t position);

}  // namespace tgauge
