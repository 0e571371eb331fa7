#include "corpus/summary.h"

#include <algorithm>

#include "corpus/doubts.h"

namespace tgauge {

TimeSpent& TimeSpent::operator+=(const TimeSpent& other) {
  starting += other.starting;
  generating += other.generating;
  in_targets += other.in_targets;
  comparing += other.comparing;
  reducing += other.reducing;
  return *this;
}

Tally Totals::tally() const {
  Tally total;
  for (const TargetSummary& target : targets) total += target.tally;
  return total;
}

Totals totals_of(const CampaignRecord& record) {
  Totals totals{.findings = record.findings};
  for (const Stream& stream : record.streams) {
    totals.cases += stream.cases();
    totals.seconds += stream.seconds();
    for (const TargetRecord& part : stream.targets) {
      const auto same = std::ranges::find_if(totals.targets, [&](const TargetRecord& other) {
        return other.setup.is_same_compiler(part.setup) && other.version == part.version &&
               other.contract == part.contract;
      });
      if (same == totals.targets.end()) {
        totals.targets.push_back({part});
      } else {
        same->tally += part.tally;
      }
    }
  }
  // The folder doesn't know what share its campaigns asked for.
  if (std::ranges::all_of(totals.findings, &Finding::fixed))
    totals.doubts = doubts_about(totals.targets, 0);
  return totals;
}

}  // namespace tgauge
