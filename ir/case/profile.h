#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "ir/base/limits.h"
#include "ir/case/gaps.h"
#include "ir/graph/graph.h"

namespace tgauge {

/// The programs that a user's compiler is meant to take. Generation and reduction stay inside.
struct Profile {
  using OpNames = std::set<std::string, std::less<>>;

  /// Empty means all.
  OpNames ops;
  OpNames excluded_ops;
  DTypeSet dtypes = kAnyDType;
  std::optional<int> opset;
  int64_t max_rank = limits::kRank;
  /// For an op and an attribute, the values allowed. A list passes if it is among them, or if all
  /// its entries are. A window's or a slice's attribute that is left out counts as what it implies.
  /// No values means that the attribute must be left out.
  std::map<std::string, std::map<std::string, std::vector<Attr>>, std::less<>> attrs;

  /// What the target has been found to lack, or null. It is no part of a profile's file.
  std::shared_ptr<const Gaps> gaps;

  bool allows(const OpDef& op) const;
  /// A profile that doesn't limit the dtypes allows the narrow ones too.
  bool allows(DType dtype) const;
  /// What the op's typed operand may be. Empty for an op that is ruled out.
  DTypeSet dtypes_of(const OpDef& op) const;
  bool admits(const Graph& graph, const Node& node) const;
  bool admits(const Graph& graph) const;
};

}  // namespace tgauge
