#pragma once

#include <map>
#include <span>

#include "fuzz/mutation/site.h"

namespace tgauge::mutation {

/// Some nodes, taken out of a graph so that they can go into a draft, changed or not.
struct Fragment {
  Fragment(const Graph& graph, std::span<const Node> taken);
  /// The nodes that made the values from `first_value` on.
  static Fragment since(const Graph& graph, size_t first_value);

  int64_t size() const { return std::ssize(nodes); }

  std::vector<Node> nodes;
  /// The operands and results of those nodes.
  std::map<ValueId, Value> values;
};

/// Remembers what a fragment's values have become in a draft.
class FragmentCopy {
 public:
  /// Makes an operand that no copied node has made.
  using Leaf = std::function<Wire(ValueId, const Value&)>;

  FragmentCopy(Draft& draft, const Fragment& fragment, Leaf leaf)
      : draft_(draft), fragment_(fragment), leaf_(std::move(leaf)) {}

  Site site_for(const Node& node);
  /// Adds `site` in the place of `node`, and gives its first result.
  Wire add(const Node& node, const Site& site);
  /// A false wire for a value that has no copy.
  Wire copy_of(ValueId id) const;
  /// Call this after an attempt of the draft has failed.
  void forget_taken_back();

 private:
  Draft& draft_;
  const Fragment& fragment_;
  Leaf leaf_;
  std::map<ValueId, Wire> copies_;
};

/// A new constant with `data` if `like` is a constant, and else a new input.
Wire leaf_like(Draft& draft, const Value& like, Tensor data);

}  // namespace tgauge::mutation
