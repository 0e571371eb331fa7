#include "fuzz/patterns/variation.h"

#include <algorithm>

#include "fuzz/mutation/changes.h"
#include "fuzz/mutation/fragment.h"
#include "fuzz/patterns/patterns.h"
#include "ir/base/error.h"

namespace tgauge::patterns {
namespace {

using mutation::Fragment;
using mutation::FragmentCopy;
using mutation::Site;

/// Adds the first `count` nodes, with `change` made to node `changed`. Gives the last result.
Wire add_copy(Draft& draft, const Fragment& fragment, int64_t count, const FragmentCopy::Leaf& leaf,
              int64_t changed = -1, mutation::Change change = nullptr) {
  FragmentCopy copy(draft, fragment, leaf);
  Wire last;
  for (int64_t i = 0; i < count; ++i) {
    Site site = copy.site_for(fragment.nodes[i]);
    if (i == changed) change(draft, site);
    last = copy.add(fragment.nodes[i], site);
  }
  return last;
}

/// The same, with one change if some change fits. A change is tried on every node before another
/// is drawn, or those that are always legal would crowd out those that need a coincidence.
Wire add_changed(Draft& draft, const Fragment& fragment, int64_t count,
                 const FragmentCopy::Leaf& leaf) {
  constexpr int kChanges = 3;
  const size_t first_value = draft.graph().values().size();
  Ints order = count_up(0, count);
  for (int drawn = 0; drawn < kChanges; ++drawn) {
    const mutation::Change change = mutation::any_change(draft.choose);
    draft.choose.shuffle(order);
    for (const int64_t changed : order) {
      try {
        return add_copy(draft, fragment, count, leaf, changed, change);
      } catch (const InputError&) {
        draft.take_back(first_value);
      }
    }
  }
  return add_copy(draft, fragment, count, leaf);
}

/// Compilers don't merge outputs, so the two meet in another node.
void meet(Draft& draft, const Wire& first, const Wire& second, double chance) {
  if (second.type() != first.type() || !includes(draft, chance)) return;
  if (first.rank() > 0 && draft.choose.chance(0.3)) {
    first.then(Op::Concat, {second}, {{"axis", draft.any_axis(first)}});
  } else {
    first.then(first.dtype() == DType::Bool ? Op::Xor : Op::Add, {second});
  }
}

}  // namespace

void vary(Draft& draft, size_t first_value) {
  const Fragment fragment = Fragment::since(draft.graph(), first_value);
  if (fragment.size() == 0) return;
  draft.take_back(first_value);
  add_changed(draft, fragment, fragment.size(), [&](ValueId id, const Value& value) {
    if (index_of(id) < first_value) return draft.wire(id);
    // A node that was drawn again may have fewer results.
    require(value.data.has_value(), "an operand is gone");
    return mutation::leaf_like(draft, value, *value.data);
  });
}

void add_sibling(Draft& draft, size_t first_value) {
  Choices& choose = draft.choose;
  const Fragment fragment = Fragment::since(draft.graph(), first_value);
  const int64_t most = std::min(fragment.size(), draft.nodes_left());
  if (most <= 0) return;
  const int64_t count = choose.chance(0.5) ? most : choose.between(1, most);
  const bool shares_data = choose.chance(0.4);
  const auto leaf = [&](ValueId id, const Value& value) {
    const bool is_renewed =
        value.role == Role::Constant ? choose.chance(shares_data ? 0.6 : 0.2) : !shares_data;
    if (!is_renewed) return draft.wire(id);
    return mutation::leaf_like(
        draft, value,
        value.data ? resampled(choose, *value.data, value.type.shape) : draft.data(value.type));
  };
  const Wire last = choose.chance(0.5) ? add_changed(draft, fragment, count, leaf)
                                       : add_copy(draft, fragment, count, leaf);
  meet(draft, draft.wire(fragment.nodes.back().results.front()), last, 0.5);
}

void add_twin(Draft& draft) {
  const Node node = draft.graph().nodes().back();
  Site site = mutation::site_of(draft, node);
  if (!draft.choose.chance(0.15)) {
    const bool by_attribute =
        !node.op.def().attrs.empty() && node.op.bodies().empty() && !draft.choose.chance(0.25);
    const mutation::Change change =
        by_attribute ? mutation::change_attribute
                     : draft.choose.one_of({mutation::change_constant, mutation::swap_operands});
    change(draft, site);
  }
  meet(draft, draft.wire(node.results.front()), mutation::add(draft, site).front(), 0.8);
}

}  // namespace tgauge::patterns
