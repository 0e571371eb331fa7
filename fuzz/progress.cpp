#include "fuzz/progress.h"

#include <algorithm>

namespace tgauge {
namespace {

double unix_time() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

}  // namespace

Progress::Progress(Stream stream, CampaignSummary summary, uint64_t end)
    : stream_(std::move(stream)),
      summary_(std::move(summary)),
      end_(end),
      left_over_(stream_.unfinished),
      earlier_seconds_(stream_.seconds()) {
  stream_.targets.resize(summary_.targets.size());
  for (size_t i = 0; i < stream_.targets.size(); ++i) {
    const TargetRecord& now = summary_.targets[i];
    stream_.targets[i] = {now.subject, now.version, now.contract, stream_.targets[i].tally};
  }
  stream_.add_sample({unix_time() - summary_.time.starting, earlier_seconds_, stream_.cases()});
}

std::optional<uint64_t> Progress::claim() {
  const std::scoped_lock lock(mutex_);
  if (!left_over_.empty() && *left_over_.begin() < end_)
    return left_over_.extract(left_over_.begin()).value();
  const std::optional<uint64_t> index = stream_.next_of_shard(end_);
  // Passing the other shards' last cases too keeps all shards in step when they are resumed.
  stream_.next_index = index ? *index + 1 : std::max(stream_.next_index, end_);
  if (index) stream_.unfinished.insert(*index);
  return index;
}

void Progress::finish(const CaseResult& result) {
  const std::scoped_lock lock(mutex_);
  for (size_t i = 0; i < result.attempts.size(); ++i) {
    const auto& [graph, outcome, finding] = result.attempts[i];
    stream_.targets[i].tally.add(graph, outcome);
    summary_.targets[i].tally.add(graph, outcome);
    if (!finding.empty())
      ++stream_.sightings.try_emplace(finding, 0, unix_time()).first->second.count;
  }
  stream_.unfinished.erase(result.index);
  ++summary_.cases;
  summary_.reference_runs += result.reference_runs;
  summary_.time += result.time;
}

Stream Progress::stream_at(double seconds) {
  const std::scoped_lock lock(mutex_);
  stream_.add_sample({unix_time(), earlier_seconds_ + seconds, stream_.cases()});
  return stream_;
}

CampaignSummary Progress::summary_at(double seconds) const {
  const std::scoped_lock lock(mutex_);
  CampaignSummary summary = summary_;
  summary.seconds = seconds;
  summary.total_cases = stream_.cases();
  summary.judged_share = 1;
  for (size_t i = 0; i < summary.targets.size(); ++i) {
    // An invocation that had nothing left to do answers for the earlier ones.
    const Tally& tally = summary.cases > 0 ? summary.targets[i].tally : stream_.targets[i].tally;
    summary.judged_share = std::min(summary.judged_share, tally.judged_share());
  }
  return summary;
}

}  // namespace tgauge
