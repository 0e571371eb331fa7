#include "bench/mix.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "bench/bench.h"

namespace tgauge::bench {

void Mix::add(const Generated& made) {
  const Graph& graph = made.test_case.graph;
  std::vector<int64_t> depths(graph.values().size());
  for (const Node& node : graph.nodes()) {
    int64_t depth = 0;
    for (const ValueId id : node.operands)
      depth = std::max(depth, id == kOmitted ? 0 : depths[index_of(id)]);
    for (const ValueId id : node.results) depths[index_of(id)] = depth + 1;
    ++ops_[node.op.name()];
    ++dtypes_[to_string(graph.type(node.results[0]).dtype)];
    ++families_[static_cast<size_t>(node.op.def().family)];
  }
  for (const Value& value : graph.values()) sizes_.push_back(value.type.size());
  ++cases_;
  ++modes_[kInputModeNames[static_cast<size_t>(made.mode)]];
  nodes_ += std::ssize(graph.nodes());
  depth_ += std::ranges::max(depths);
  outputs_ += std::ssize(graph.outputs());
  attempts_ += made.attempts;
}

std::string Mix::structure() const {
  return fmt::format(
      "mean depth {:.1f}, {:.1f} outputs, {:.2f} tries a node, {:.1f}% reducing or normalising "
      "nodes",
      percent(depth_, cases_) / 100, percent(outputs_, cases_) / 100,
      percent(attempts_, nodes_) / 100,
      percent(count(Family::Reducing) + count(Family::Normalising), nodes_));
}

std::string Mix::sizes() {
  std::ranges::sort(sizes_);
  const auto at = [&](size_t per_mille) { return sizes_[(sizes_.size() - 1) * per_mille / 1000]; };
  return fmt::format("mean {} elements, median {}, 90% below {}, 99% below {}, largest {}",
                     std::accumulate(sizes_.begin(), sizes_.end(), int64_t{0}) / std::ssize(sizes_),
                     at(500), at(900), at(990), at(1000));
}

std::string Mix::shares(const Counts& counts, int64_t total, size_t most) {
  std::vector<std::pair<std::string_view, int64_t>> sorted(counts.begin(), counts.end());
  std::ranges::sort(sorted, [](const auto& a, const auto& b) { return a.second > b.second; });
  sorted.resize(std::min(sorted.size(), most));
  std::vector<std::string> parts;
  parts.reserve(sorted.size());
  for (const auto& [name, count] : sorted)
    parts.push_back(fmt::format("{} {:.1f}%", name, percent(count, total)));
  return join(parts);
}

std::string Mix::ops() const {
  const auto rarest =
      std::ranges::min_element(ops_, {}, [](const auto& entry) { return entry.second; });
  return fmt::format("{} of {} used; {}; the rarest is {} at {:.3f}%", ops_.size(),
                     all_ops().size(), shares(ops_, nodes_, 10), rarest->first,
                     percent(rarest->second, nodes_));
}

std::string Mix::families(const Policy& policy) const {
  std::vector<std::string> parts;
  parts.reserve(families_.size());
  for (size_t i = 0; i < families_.size(); ++i) {
    parts.push_back(fmt::format("{} {:.1f}% ({})", to_string(static_cast<Family>(i)),
                                percent(families_[i], nodes_), policy.family_quotas[i]));
  }
  return join(parts);
}

std::string Mix::share_of(const Names& ops) const {
  Counts chosen;
  for (const std::string_view op : ops) chosen[op] = ops_.contains(op) ? ops_.at(op) : 0;
  return shares(chosen, nodes_, ops.size());
}

}  // namespace tgauge::bench
