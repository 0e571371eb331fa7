#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "ir/onnx/importer/item.h"

namespace tgauge::importer {

/// Which of a draft's assumptions each value of the main graph rests on. It goes by the model's
/// names, since a shape that was folded leaves no trace in the draft.
class Reliance {
 public:
  explicit Reliance(const Draft& draft) : draft_(draft) {}

  /// For each node in turn, once it is read. `results` is empty if it went into the graph as it is.
  void note(const onnx::NodeProto& node, const Items& operands, const Items& results);
  /// Positions in `Draft::assumed`.
  std::vector<size_t> of(const std::string& name) const;

 private:
  /// Each is what one node assumed.
  using Ranges = std::set<std::pair<size_t, size_t>>;

  const Draft& draft_;
  size_t noted_ = 0;
  std::map<std::string, Ranges> ranges_;
};

}  // namespace tgauge::importer
