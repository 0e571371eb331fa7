#include "corpus/stream.h"

#include <algorithm>
#include <chrono>

namespace tgauge {

double unix_time() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

int64_t Stream::cases() const {
  int64_t count = 0;
  for (const TargetRecord& record : targets)
    count += record.setup.is_same_compiler(targets.front().setup) ? record.tally.cases : 0;
  return count;
}

std::optional<uint64_t> Stream::next_of_shard(uint64_t end) const {
  const uint64_t gap = (shard.index + shard.count - next_index % shard.count) % shard.count;
  if (next_index >= end || gap >= end - next_index) return std::nullopt;
  return next_index + gap;
}

void Stream::add_sample(const Sample& sample) {
  timeline.push_back(sample);
  if (timeline.size() <= kMostSamples) return;
  // The sample with the closest neighbours goes, so the ends of a long pause stay.
  const auto span_around = [&](size_t i) { return timeline[i + 1].time - timeline[i - 1].time; };
  size_t densest = 1;
  for (size_t i = 2; i + 1 < timeline.size(); ++i) {
    if (span_around(i) < span_around(densest)) densest = i;
  }
  timeline.erase(timeline.begin() + static_cast<ptrdiff_t>(densest));
}

void add_retests(Retests& retests, const Retests& more) {
  for (const auto& [key, retest] : more) {
    Retest& held = retests.try_emplace(key, retest).first->second;
    if (retest.time > held.time) held = retest;
  }
}

bool passed_last(const Finding& finding, const Retests& retests) {
  const auto found = retests.empty() ? retests.end() : retests.find(case_key(finding));
  return found != retests.end() && found->second.passes;
}

}  // namespace tgauge
