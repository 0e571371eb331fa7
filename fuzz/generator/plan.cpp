#include "fuzz/generator/plan.h"

#include <algorithm>

#include "ir/base/error.h"

namespace tgauge {
namespace {

int64_t draw_from(Choices& choose, const std::vector<Band>& bands) {
  std::vector<double> weights;
  weights.reserve(bands.size());
  for (const Band& band : bands) weights.push_back(band.weight);
  const Band& band = bands[choose.weighted(weights)];
  return choose.between(band.least, band.most);
}

/// An opset that has the goal's first op and every op that the user named, in some dtype that they
/// and the target allow.
int draw_opset(Choices& choose, const Policy& policy, const std::optional<Goal>& goal) {
  if (policy.profile.opset) return *policy.profile.opset;
  const auto has_named_ops = [&](int opset) {
    Profile pinned = policy.profile;
    pinned.opset = opset;
    if (goal && pinned.dtypes_of(*goal->producer).empty()) return false;
    return std::ranges::all_of(policy.profile.ops, [&](const std::string& name) {
      const OpDef& op = op_named(name);
      return policy.profile.dtypes_of(op).empty() || !pinned.dtypes_of(op).empty();
    });
  };
  const int newest = newest_opset(policy);
  int opset = std::min(choose.one_of(policy.opsets), newest);
  while (opset < newest && !has_named_ops(opset)) ++opset;
  return opset;
}

}  // namespace

int newest_opset(const Policy& policy) {
  return policy.profile.gaps ? policy.profile.gaps->newest_opset : limits::kNewestOpset;
}

Plan draw_plan(Choices& choose, const Policy& policy, const std::optional<Goal>& goal) {
  Plan plan{.profile = policy.profile, .opset = draw_opset(choose, policy, goal)};
  plan.profile.opset = plan.opset;
  DTypeSet usable;
  for (const OpDef* op : all_ops()) usable = usable | plan.profile.dtypes_of(*op);
  require(!usable.empty(),
          "none of the allowed ops takes any of the allowed dtypes at this opset; "
          "`tgauge list ops` shows what each takes");
  if (policy.gradients) {
    usable = usable & kFloats;
    require(!usable.empty(), "only floats have gradients; allow one in --dtypes, or drop --grad");
  }
  auto weights = policy.dtype_weights;
  for (const DType dtype : (kAnyDType - usable).members()) weights[static_cast<size_t>(dtype)] = 0;
  require(std::ranges::max(weights) > 0, "the policy gives no weight to any usable dtype");
  plan.dtype = kAllDTypes[choose.weighted(weights)];
  if (goal && usable.contains(goal->dtype)) plan.dtype = goal->dtype;
  plan.mode = policy.mode.value_or(static_cast<InputMode>(choose.weighted(policy.mode_weights)));
  const bool is_heavy = policy.loops || policy.gradients;
  plan.nodes = policy.nodes.value_or(
      draw_from(choose, is_heavy ? policy.heavy_node_counts : policy.node_counts));
  plan.tensor_size = draw_from(choose, policy.tensor_sizes);
  // The largest tensors go with small graphs, so that no case takes long.
  plan.tensor_size = std::min(plan.tensor_size, 64 + (1'500'000 / plan.nodes));
  // Room for a stencil's margins, and little enough for nests within nests.
  if (policy.loops) plan.tensor_size = std::clamp<int64_t>(2 * plan.tensor_size, 20, 300);
  plan.allows_empty = choose.chance(policy.empty_chance);
  plan.pattern_chance = choose.one_of(policy.pattern_chances);
  plan.constant_chance = choose.one_of(policy.constant_chances);
  plan.equal_dims = choose.chance(policy.equal_dims_chance);
  plan.may_expose = choose.chance(policy.exposing_chance);
  plan.shares_constants = choose.chance(policy.sharing_chance);
  plan.is_tiled = !is_heavy && !goal && choose.chance(policy.tiling_chance);
  if (plan.is_tiled) {
    plan.nodes = policy.nodes.value_or(choose.between(2, 9));
    plan.tensor_size = std::min(draw_from(choose, policy.tiled_sizes), 64 + (60'000 / plan.nodes));
    plan.pattern_chance = 1;
    // The enclosure of a long sum is too wide to show one lost term, unless the sum is exact.
    if (!policy.mode && choose.chance(0.75)) plan.mode = InputMode::Exact;
  }
  plan.is_side_by_side =
      !is_heavy && !goal && !plan.is_tiled && choose.chance(policy.side_by_side_chance);
  if (plan.is_side_by_side) {
    plan.nodes = policy.nodes.value_or(draw_from(choose, {policy.side_by_side_nodes}));
    plan.tensor_size = 100;
    plan.pattern_chance = 1;
  }
  return plan;
}

}  // namespace tgauge
