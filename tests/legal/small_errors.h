#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include "fuzz/generator/choices.h"
#include "ir/graph/graph.h"

namespace tgauge::testing {

/// An illegal shortcut whose error is far below any usual tolerance.
struct SmallError {
  std::string_view name;
  /// A one-node graph on random inputs, and the answer that the shortcut gives.
  std::pair<Graph, Tensor> (*make)(Random& random);
  /// Its errors have either sign, and now and then sum to as little as legal roundings do.
  bool may_cancel = false;
};

const std::vector<SmallError>& small_errors();

}  // namespace tgauge::testing
