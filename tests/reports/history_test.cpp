#include "reports/campaign/history.h"

#include "tests/support/catch.h"

namespace tgauge::testing {
namespace {

/// A shard that runs for 100 s, and for 100 s more a day later, at 10 cases a second.
Stream shard_from(double start) {
  const double next_day = start + 86'400;
  return {.timeline = {{start, 0, 0},
                       {start + 100, 100, 1000},
                       {next_day, 100, 1000},
                       {next_day + 100, 200, 2000}}};
}

TEST_CASE("running time leaves out pauses, and counts shards that overlap once") {
  const RunningClock clock({shard_from(1000), shard_from(1050)});
  CHECK(clock.seconds() == 300);
  CHECK(clock.at(0) == 0);
  CHECK(clock.at(1120) == 120);
  CHECK(clock.at(50'000) == 150);
  CHECK(clock.at(87'410) == 160);
}

TEST_CASE("the throughput of shards adds up where they overlap") {
  const CampaignRecord record{.streams = {shard_from(1000), shard_from(1050)}};
  CHECK_THAT(history_charts(record, RunningClock(record.streams)).source(),
             mentions("Cases a second: at most 20, and 10 at the end"));
}

TEST_CASE("a campaign that has only just started has no charts") {
  const CampaignRecord record{.streams = {{.timeline = {{1000, 0, 0}}}}};
  CHECK(history_charts(record, RunningClock(record.streams)).empty());
}

}  // namespace
}  // namespace tgauge::testing
