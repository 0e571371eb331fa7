#pragma once

#include <optional>

#include "ir/graph/graph.h"

namespace tgauge {

/// For a constant whose elements are all the same: that element, as a scalar.
inline std::optional<Tensor> splat_of(const Graph& graph, ValueId id) {
  const Tensor* data = graph.constant(id);
  if (data == nullptr || data->size() == 0) return std::nullopt;
  const std::string_view bytes = data->bytes();
  const bool uniform = bytes.starts_with(bytes.substr(byte_size(data->dtype())));
  return uniform ? std::optional(data->picked({}, Ints{0})) : std::nullopt;
}

}  // namespace tgauge
