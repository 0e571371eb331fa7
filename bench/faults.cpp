#include <fmt/core.h>

#include <algorithm>

#include "bench/bench.h"
#include "fuzz/campaign.h"
#include "lowering/faults.h"

namespace tgauge::bench {
namespace {

constexpr uint64_t kSeeds = 3;
constexpr std::chrono::seconds kTimeAllowed(60);

CampaignSummary hunt(const FaultInfo& fault, const std::string& target, uint64_t seed) {
  const ScratchFolder folder;
  const TargetSetup setup{target, std::string(fault.name)};
  const CheckerOptions checker{.target = {.name = target, .fault = setup.fault},
                               .contract = contract_named(fault.contract)};
  return run_campaign({.targets = {{checker, setup}},
                       .policy = policy_for(fault),
                       .seed = seed,
                       .time = kTimeAllowed,
                       .out = folder.path(),
                       .stop_on_finding = true});
}

}  // namespace

void faults(const Options& options) {
  fmt::print(
      "seconds to find and shrink each planted fault with one job (cases, nodes left), for seeds "
      "{} to {}\n",
      options.seed, options.seed + kSeeds - 1);
  std::vector<double> seconds;
  int64_t found = 0;
  int64_t blamed = 0;
  int64_t most_nodes = 0;
  for (const FaultInfo& fault : all_faults()) {
    if (!options.fault.empty() && fault.name != options.fault) continue;
    const std::string target = options.target.value_or(std::string(fault.target()));
    fmt::print("{:<33}{:<10}{:<10}", fault.name, target, fault.contract);
    std::string misplaced;
    for (uint64_t seed = options.seed; seed < options.seed + kSeeds; ++seed) {
      const CampaignSummary summary = hunt(fault, target, seed);
      seconds.push_back(summary.seconds);
      if (summary.findings.empty()) {
        fmt::print("{:>18}", "not found");
        continue;
      }
      const Finding& finding = summary.findings.front();
      const std::string& culprit = finding.cause.culprit;
      const bool is_right = culprit.substr(0, culprit.find(':')) == to_string(fault.stage);
      if (!is_right) misplaced += "  blamed on " + in_quotes(culprit);
      ++found;
      blamed += is_right ? 1 : 0;
      most_nodes = std::max(most_nodes, finding.nodes);
      fmt::print("{:>18}",
                 fmt::format("{:.1f} ({}, {})", summary.seconds, summary.cases, finding.nodes));
    }
    fmt::print("{}\n", misplaced);
    std::fflush(stdout);
  }
  std::ranges::sort(seconds);
  fmt::print(
      "found {} of {}, in a median of {:.1f} s and at most {:.1f} s; at most {} nodes; {} blamed "
      "on the right stage\n",
      found, seconds.size(), seconds[seconds.size() / 2], seconds.back(), most_nodes, blamed);
}

}  // namespace tgauge::bench
