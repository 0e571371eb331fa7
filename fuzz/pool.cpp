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

/// With several, a rare feature gets as many mutants as all the common ones that came together.
constexpr int kCasesPerFeature = 4;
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
      for (const JsonView& feature : JsonView(notes).items("features"))
        ++cases_with_[feature.text()];
      entries_.push_back({std::move(kept), first_use});
    });
    next_file_ = std::strtoul(file.stem().c_str(), nullptr, 10) + 1;
  }
}

void Pool::add_seeds(const std::vector<Case>& seeds) {
  const std::scoped_lock lock(mutex_);
  for (const Case& seed : seeds) {
    const std::string feature = "seed " + fingerprint(case_text(seed, Reader::Program));
    if (!cases_with_.contains(feature) && entries_.size() < kMostCases / 2)
      keep(seed, 0, {feature});
  }
}

void Pool::offer(const Case& test_case, const Features& features) {
  if (!is_small(test_case.graph)) return;
  // With one job, this is later than any case that has been made, whatever the size of a batch.
  const uint64_t first_use = test_case.origin->index + lag_;
  const std::scoped_lock lock(mutex_);
  if (entries_.size() >= kMostCases) return;
  std::set<std::string> rare;
  for (const std::string& feature : features) {
    if (cases_with_[feature] < kCasesPerFeature) rare.insert(feature);
  }
  // A case that runs again, after a kill or from a copy of the pool, may be there already.
  const auto is_this_case = [&](const Entry& entry) {
    return entry.test_case.origin && entry.test_case.origin->index == test_case.origin->index;
  };
  if (!rare.empty() && std::ranges::none_of(entries_, is_this_case))
    keep(test_case, first_use, {rare.begin(), rare.end()});
}

void Pool::keep(const Case& test_case, uint64_t first_use, const Features& rare) {
  first_use =
      std::max({first_use, first_unmade_, entries_.empty() ? 0 : entries_.back().first_use});
  Case kept{.graph = test_case.graph, .opset = test_case.opset, .origin = test_case.origin};
  // As it will be read back, so that a resumed campaign makes the same mutants.
  kept.metadata = json_line({{"first_use", first_use}, {"features", rare}});
  const std::string text = case_text(kept);
  kept = parse_case(text);
  kept.metadata.clear();

  store_.put_file(folder_ / fmt::format("{:05}.json", next_file_++), text);
  for (const std::string& feature : rare) ++cases_with_[feature];
  entries_.push_back({std::move(kept), first_use});
}

const Case* Pool::parent_of(uint64_t index) {
  const std::scoped_lock lock(mutex_);
  first_unmade_ = std::max(first_unmade_, index + 1);
  const int64_t usable =
      std::ranges::upper_bound(entries_, index, {}, &Entry::first_use) - entries_.begin();
  Choices choose(seed_ + 1, ~index);
  if (usable == 0 || choose.chance(0.5)) return nullptr;
  // What came late is rare, so later entries get more mutants.
  return &entries_[std::max(choose.below(usable), choose.below(usable))].test_case;
}

}  // namespace tgauge
