#include <fmt/core.h>

#include "bench/bench.h"
#include "fuzz/campaign.h"
#include "lowering/faults.h"

namespace tgauge::bench {

void faults(const Options& options) {
  const fs::path program = tgauge_program();
  fmt::print(
      "seconds to find and shrink each planted fault on cpu with one job (cases, nodes left), for "
      "seeds {} to {}\n",
      options.seed, options.seed + 4);
  for (const FaultInfo& fault : all_faults()) {
    fmt::print("{:<22}", fault.name);
    for (uint64_t seed = options.seed; seed < options.seed + 5; ++seed) {
      const ScratchFolder folder;
      const CampaignSummary summary = run_campaign({.checker = {{.name = "cpu",
                                                                 .fault = std::string(fault.name),
                                                                 .worker_program = program}},
                                                    .seed = seed,
                                                    .time = std::chrono::seconds(60),
                                                    .out = folder.path(),
                                                    .stop_on_finding = true});
      const std::string cell = summary.findings.empty()
                                   ? "not found"
                                   : fmt::format("{:.1f} ({}, {})", summary.seconds,
                                                 summary.tally.cases, summary.findings[0].nodes);
      fmt::print("{:>16}", cell);
      std::fflush(stdout);
    }
    fmt::print("\n");
  }
}

}  // namespace tgauge::bench
