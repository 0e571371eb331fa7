#pragma once

#include <optional>

#include "corpus/stream.h"
#include "reports/html/markup.h"

namespace tgauge {

/// In seconds since 1970. Nothing, for a finding that no stream has seen.
std::optional<double> first_seen(const Finding& finding, const std::vector<Stream>& streams);

/// A clock that only goes while some stream runs: pauses are left out, and shards that run at the
/// same time count once.
class RunningClock {
 public:
  explicit RunningClock(const std::vector<Stream>& streams);

  /// Its reading at `time`, which is in seconds since 1970.
  double at(double time) const;
  double seconds() const { return spans_.empty() ? 0 : at(spans_.back().end); }

 private:
  struct Span {
    double start;
    double end;
    double reading_at_start;
  };
  std::vector<Span> spans_;
};

/// Findings and throughput over the clock's time. Nothing, if it never went.
html::Markup history_charts(const CampaignRecord& record, const RunningClock& clock);

}  // namespace tgauge
