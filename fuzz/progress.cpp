#include "fuzz/progress.h"

#include <algorithm>

#include "corpus/doubts.h"

namespace tgauge {

Progress::Progress(Stream stream, CampaignSummary summary, uint64_t end)
    : stream_(std::move(stream)),
      summary_(std::move(summary)),
      passes_(summary_.targets.size()),
      end_(end),
      left_over_(stream_.unfinished),
      earlier_seconds_(stream_.seconds()),
      was_done_(left_over_.lower_bound(end) == left_over_.begin() && !stream_.next_of_shard(end)) {
  for (const TargetRecord& now : summary_.targets) {
    const auto same = std::ranges::find_if(stream_.targets, [&](const TargetRecord& record) {
      return record.setup.is_same_compiler(now.setup) && record.version == now.version &&
             record.identity == now.identity;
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
    const auto& [graph, outcome, finding, functions] = result.attempts[i];
    for (Tally* tally : {&stream_.targets[records_[i]].tally, &summary_.targets[i].tally}) {
      tally->add(graph, outcome);
      tally->add_functions(functions);
      if (!summary_.targets[i].setup.baseline.empty()) tally->add_baseline(outcome);
    }
    if (outcome.verdict == Verdict::Pass) passes_[i].add(graph, outcome);
    if (!finding.empty())
      ++stream_.sightings.try_emplace(finding, 0, unix_time()).first->second.count;
  }
  stream_.unfinished.erase(result.index);
  ++summary_.cases;
  summary_.reference_runs += result.reference_runs;
  summary_.time += result.time;
}

void Progress::add_reducing_time(double seconds) {
  const std::scoped_lock lock(mutex_);
  summary_.time.reducing += seconds;
}

Stream Progress::stream_at(double seconds) {
  const std::scoped_lock lock(mutex_);
  stream_.add_sample({unix_time(), earlier_seconds_ + seconds, stream_.cases()});
  return stream_;
}

CampaignSummary Progress::summary_at(double seconds, double min_decided) const {
  const std::scoped_lock lock(mutex_);
  CampaignSummary summary = summary_;
  summary.seconds = seconds;
  summary.total_cases = stream_.cases();
  summary.judged_share = 1;
  std::vector<TargetSummary> evidence = summary.targets;
  for (size_t i = 0; i < evidence.size(); ++i) {
    // With nothing left to do, the earlier cases count, if they ran on this very compiler.
    if (was_done_ && !evidence[i].identity.empty())
      evidence[i].tally = stream_.targets[records_[i]].tally;
    summary.judged_share = std::min(summary.judged_share, evidence[i].tally.compared_share());
  }
  summary.doubts = doubts_about(evidence, min_decided);
  const auto has_none = [](const TargetSummary& target) { return target.tally.cases == 0; };
  if (was_done_ && stream_.cases() > 0 && std::ranges::any_of(evidence, has_none)) {
    summary.doubts.emplace_back(
        "the compiler may have changed since the earlier cases; raise --until, or use another "
        "--out");
  }
  return summary;
}

Tally Progress::passes_on(size_t target) const {
  const std::scoped_lock lock(mutex_);
  return passes_[target];
}

}  // namespace tgauge
