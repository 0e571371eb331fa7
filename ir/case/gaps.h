#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "ir/base/limits.h"
#include "ir/graph/graph.h"

namespace tgauge {

/// What a compiler may refuse about a node, each in a few words: "f32 with i64", "rank 5",
/// "mode=wrap", "dilations", "operand 2".
std::vector<std::string> traits_of(const Graph& graph, const Node& node);
std::string opset_trait(int opset);
std::string opset_trait(int opset, DType dtype);

/// What a compiler lacks of one op.
struct OpGaps {
  DTypeSet dtypes;
  std::set<std::string> traits;
};

/// What a compiler has been found to lack. An op that isn't listed hasn't been tried.
struct Gaps {
  int newest_opset = limits::kNewestOpset;
  std::map<std::string, OpGaps, std::less<>> ops;

  DTypeSet lacked_dtypes(const OpDef& op, std::optional<int> opset) const;
  bool lacks(const Graph& graph, const Node& node) const;
};

}  // namespace tgauge
