#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ir/case/contract.h"
#include "ir/case/schedule.h"
#include "ir/graph/graph.h"

namespace tgauge {

/// Where a generated case came from.
struct Origin {
  uint64_t seed = 0;
  uint64_t index = 0;
  std::string version;
  std::string target;

  bool operator==(const Origin&) const = default;
};

/// A program, the inputs to run it on, and all else that it takes to replay it.
struct Case {
  Graph graph;
  Schedule schedule;
  std::optional<Contract> contract;
  std::optional<int> opset;
  /// What some compiler answered, one tensor an output. The `recorded` target replays these.
  std::optional<std::vector<Tensor>> recorded;
  std::optional<Origin> origin;
  /// The user's own JSON, as text, or empty.
  std::string metadata;
  /// The serialised model, for a case that was read from ONNX and hasn't changed since.
  std::shared_ptr<const std::string> onnx_source;

  /// This case with another program, less what only held for the old one.
  Case with_graph(Graph changed) const;
};

std::string_view product_version();

}  // namespace tgauge
