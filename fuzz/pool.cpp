#include "fuzz/pool.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "fuzz/generator/choices.h"
#include "fuzz/job.h"
#include "ir/json/case_json.h"
#include "ir/json/document.h"

namespace tgauge {
namespace {

constexpr int kCasesPerFeature = 4;
/// What first shows after so many cases counts as no rarer, and neither does a seed.
constexpr uint64_t kRarest = 20'000;
// These bound the pool's memory, and keep mutants quick.
constexpr size_t kMostCases = 4096;
constexpr size_t kMostNodes = 24;
constexpr int64_t kMostElements = 4096;

bool is_small(const Graph& graph) {
  int64_t elements = 0;
  for (const Value& value : graph.values()) elements += value.type.size();
  return graph.nodes().size() <= kMostNodes && elements <= kMostElements;
}

}  // namespace

Pool::Pool(Store& store, const Stream& stream)
    : store_(store),
      folder_(store.folder() / "pool" /
              fmt::format("{}-{}-{}-{}", stream.seed, stream.shard.index, stream.shard.count,
                          stream.settings.substr(0, 8))),
      seed_(stream.seed),
      lag_(kLargestBatch * stream.shard.count),
      first_unmade_(stream.next_index) {
  std::error_code absent;
  const std::set<fs::path> files(fs::directory_iterator(folder_, absent), {});
  for (const fs::path& file : files) {
    if (file.extension() != ".json") continue;
    at_place(printable(file.string()) + " (delete it to go on)", [&] {
      Case kept = read_case_file(file);
      const Json notes = parse_json(std::exchange(kept.metadata, ""));
      const uint64_t first_use = JsonView(notes)["first_use"].unsigned_integer();
      require(entries_.empty() || entries_.back().first_use <= first_use, "it is out of order");
      Features features;
      for (const JsonView& feature : JsonView(notes).items("features"))
        features.push_back(feature.text());
      enter({std::move(kept), first_use}, features);
    });
    next_file_ = std::strtoul(file.stem().c_str(), nullptr, 10) + 1;
  }
}

void Pool::add_seeds(const std::vector<Case>& seeds) {
  const std::scoped_lock lock(mutex_);
  for (const Case& seed : seeds) {
    const std::string feature = "seed " + fingerprint(case_text(seed, Reader::Program));
    if (!features_.contains(feature) && entries_.size() < kMostCases / 2) keep(seed, 0, {feature});
  }
}

void Pool::offer(const Case& test_case, const Features& features) {
  if (!is_small(test_case.graph)) return;
  // With one job, this is later than any case that has been made, whatever the size of a batch.
  const uint64_t first_use = test_case.origin->index + lag_;
  const std::scoped_lock lock(mutex_);
  if (entries_.size() >= kMostCases) return;
  std::set<std::string> wanted;
  for (const std::string& feature : features) {
    if (wants(feature, test_case.graph)) wanted.insert(feature);
  }
  // A case that runs again, after a kill or from a copy of the pool, may be there already.
  const auto is_this_case = [&](const Entry& entry) {
    return entry.test_case.origin && entry.test_case.origin->index == test_case.origin->index;
  };
  if (!wanted.empty() && std::ranges::none_of(entries_, is_this_case))
    keep(test_case, first_use, {wanted.begin(), wanted.end()});
}

bool Pool::wants(const std::string& feature, const Graph& graph) const {
  const auto known = features_.find(feature);
  return known == features_.end() || known->second.cases < kCasesPerFeature ||
         4 * graph.nodes().size() <= 3 * known->second.fewest_nodes;
}

void Pool::keep(const Case& test_case, uint64_t first_use, const Features& wanted) {
  first_use =
      std::max({first_use, first_unmade_, entries_.empty() ? 0 : entries_.back().first_use});
  Case kept{.graph = test_case.graph, .opset = test_case.opset, .origin = test_case.origin};
  // As it will be read back, so that a resumed campaign makes the same mutants.
  kept.metadata = json_line({{"first_use", first_use}, {"features", wanted}});
  const std::string text = case_text(kept);
  kept = parse_case(text);
  kept.metadata.clear();

  store_.put_file(folder_ / fmt::format("{:05}.json", next_file_++), text);
  enter({std::move(kept), first_use}, wanted);
}

void Pool::enter(Entry entry, const Features& features) {
  const Case& kept = entries_.emplace_back(std::move(entry)).test_case;
  size_t rarest = 0;
  for (const std::string& feature : features) {
    FeatureRecord& record = features_.try_emplace(feature, families_.size()).first->second;
    ++record.cases;
    record.fewest_nodes = std::min(record.fewest_nodes, kept.graph.nodes().size());
    rarest = std::max(rarest, record.family);
  }
  if (rarest == families_.size()) {
    // What first shows in case n comes about once in n cases, so n makes up for its rarity.
    const uint64_t rarity = kept.origin ? std::min(kept.origin->index + 1, kRarest) : kRarest;
    const int64_t earlier = families_.empty() ? 0 : families_.back().shares_so_far;
    families_.push_back({earlier + static_cast<int64_t>(rarity), {}});
  }
  families_[rarest].members.push_back(&entries_.back());
}

const Case* Pool::parent_of(uint64_t index) {
  const std::scoped_lock lock(mutex_);
  first_unmade_ = std::max(first_unmade_, index + 1);
  const auto is_usable = [&](const Entry* entry) { return entry->first_use <= index; };
  const std::span families(families_.begin(),
                           std::ranges::partition_point(families_, is_usable, [](const Family& x) {
                             return x.members.front();
                           }));
  Choices choose(seed_ + 1, ~index);
  if (families.empty() || choose.chance(0.5)) return nullptr;
  const auto& members =
      std::ranges::upper_bound(families, choose.below(families.back().shares_so_far), {},
                               &Family::shares_so_far)
          ->members;
  const int64_t usable = std::ranges::partition_point(members, is_usable) - members.begin();
  const Case& one = members[choose.below(usable)]->test_case;
  const Case& other = members[choose.below(usable)]->test_case;
  // A change to the smaller is likelier to meet the nodes for which it was kept.
  return other.graph.nodes().size() < one.graph.nodes().size() ? &other : &one;
}

}  // namespace tgauge
