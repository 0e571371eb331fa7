#include "reports/campaign/history.h"

#include <cmath>

#include "reports/html/chart.h"

namespace tgauge {
namespace {

constexpr size_t kMostBins = 60;

/// What a stream did between two samples.
struct Stretch {
  double start;
  double end;
  double cases;
};

std::vector<Stretch> stretches_in(const std::vector<Stream>& streams) {
  std::vector<Stretch> stretches;
  for (const Stream& stream : streams) {
    for (size_t i = 1; i < stream.timeline.size(); ++i) {
      const Sample& before = stream.timeline[i - 1];
      const Sample& after = stream.timeline[i];
      const double start = after.time - (after.seconds - before.seconds);
      if (start < after.time)
        stretches.push_back({start, after.time, static_cast<double>(after.cases - before.cases)});
    }
  }
  std::ranges::sort(stretches, {}, &Stretch::start);
  return stretches;
}

std::vector<html::Level> findings_so_far(const CampaignRecord& record, const RunningClock& clock) {
  std::vector<double> times;
  times.reserve(record.findings.size());
  for (const Finding& finding : record.findings)
    times.push_back(clock.at(first_seen(finding, record.streams).value_or(0)));
  std::ranges::sort(times);
  std::vector<html::Level> levels = {{0, 0}};
  for (const double time : times) levels.push_back({time, levels.back().value + 1});
  return levels;
}

std::vector<html::Level> throughput(const std::vector<Stream>& streams, const RunningClock& clock) {
  const double width = clock.seconds() / kMostBins;
  std::vector<html::Level> bins;
  bins.reserve(kMostBins);
  for (size_t i = 0; i < kMostBins; ++i) bins.push_back({static_cast<double>(i) * width, 0});
  for (const Stretch& stretch : stretches_in(streams)) {
    const double start = clock.at(stretch.start);
    const double end = clock.at(stretch.end);
    for (html::Level& bin : bins) {
      const double overlap = std::min(end, bin.seconds + width) - std::max(start, bin.seconds);
      if (overlap > 0) bin.value += stretch.cases * overlap / (end - start) / width;
    }
  }
  return bins;
}

}  // namespace

std::optional<double> first_seen(const Finding& finding, const std::vector<Stream>& streams) {
  std::optional<double> first;
  for (const Stream& stream : streams) {
    if (const auto seen = stream.sightings.find(finding.id); seen != stream.sightings.end())
      first = std::min(first.value_or(INFINITY), seen->second.first_time);
  }
  return first;
}

RunningClock::RunningClock(const std::vector<Stream>& streams) {
  for (const Stretch& stretch : stretches_in(streams)) {
    if (spans_.empty() || stretch.start > spans_.back().end) {
      spans_.push_back({stretch.start, stretch.end, seconds()});
    } else {
      spans_.back().end = std::max(spans_.back().end, stretch.end);
    }
  }
}

double RunningClock::at(double time) const {
  const auto later = std::ranges::upper_bound(spans_, time, {}, &Span::start);
  if (later == spans_.begin()) return 0;
  const Span& span = *std::prev(later);
  return span.reading_at_start + (std::min(time, span.end) - span.start);
}

html::Markup history_charts(const CampaignRecord& record, const RunningClock& clock) {
  const double seconds = clock.seconds();
  if (seconds <= 0) return {};
  return html::element(
      "div.charts", html::step_chart("Findings so far", findings_so_far(record, clock), seconds),
      html::step_chart("Cases a second", throughput(record.streams, clock), seconds));
}

}  // namespace tgauge
