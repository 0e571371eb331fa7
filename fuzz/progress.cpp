#include "fuzz/progress.h"

#include <algorithm>

namespace tgauge {

Progress::Progress(Stream stream, CampaignSummary summary, uint64_t end)
    : stream_(std::move(stream)),
      summary_(std::move(summary)),
      end_(end),
      left_over_(stream_.unfinished),
      earlier_seconds_(stream_.seconds()) {
  for (const TargetRecord& now : summary_.targets) {
    const auto same = std::ranges::find_if(stream_.targets, [&](const TargetRecord& record) {
      return record.subject.is_same_compiler(now.subject) && record.version == now.version;
    });
    records_.push_back(same - stream_.targets.begin());
    if (same == stream_.targets.end()) stream_.targets.push_back(now);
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
    stream_.targets[records_[i]].tally.add(graph, outcome);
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
  for (const TargetRecord& target : summary.targets) {
    // An invocation that had nothing left to do answers for the earlier ones.
    const double share = summary.cases > 0 ? target.tally.judged_share()
                                           : stream_.tally_of(target.subject).judged_share();
    summary.judged_share = std::min(summary.judged_share, share);
  }
  return summary;
}

}  // namespace tgauge
