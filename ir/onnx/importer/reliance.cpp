#include "ir/onnx/importer/reliance.h"

#include <algorithm>

#include "ir/onnx/proto/nodes.h"

namespace tgauge::importer {

void Reliance::note(const onnx::NodeProto& node, const Items& operands, const Items& results) {
  const ValueIds& assumed = draft_.assumed();
  if (assumed.empty()) return;
  Ranges inherited;
  for (const auto& name : proto::reads_of(node)) {
    if (const auto found = ranges_.find(std::string(name)); found != ranges_.end())
      inherited.insert(found->second.begin(), found->second.end());
  }
  const bool is_path_sure = std::ranges::all_of(
      std::span(assumed).subspan(noted_),
      [&](ValueId id) { return draft_.graph().producer(id, Op::Unspecified) != nullptr; });
  for (int i = 0; i < node.output_size(); ++i) {
    if (node.output(i).empty()) continue;
    Ranges& own = ranges_[node.output(i)] = inherited;
    // As a loop of no trips hands on its state, whatever is open about what it collects.
    const bool is_handed_on =
        i < std::ssize(results) && std::ranges::count(operands, results[i]) > 0;
    if (!is_path_sure || !is_handed_on) own.emplace(noted_, assumed.size());
    std::erase_if(own, [](const auto& range) { return range.first == range.second; });
  }
  noted_ = assumed.size();
}

std::vector<size_t> Reliance::of(const std::string& name) const {
  std::vector<size_t> positions;
  const auto found = ranges_.find(name);
  if (found == ranges_.end()) return positions;
  for (const auto& [begin, end] : found->second) {
    for (size_t position = begin; position < end; ++position) positions.push_back(position);
  }
  return positions;
}

}  // namespace tgauge::importer
