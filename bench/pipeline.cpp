#include <fmt/core.h>
#include <sys/resource.h>

#include <map>

#include "bench/bench.h"
#include "fuzz/campaign.h"
#include "lowering/pipeline.h"

namespace tgauge::bench {
namespace {

CampaignSummary campaign(const std::string& target, std::string_view contract, uint64_t seed,
                         uint64_t runs, std::optional<int64_t> nodes = std::nullopt) {
  const ScratchFolder folder;
  const CheckerOptions checker{.target = {.name = target}, .contract = contract_named(contract)};
  return run_campaign({.targets = {{checker, {target}}},
                       .policy = {.nodes = nodes},
                       .seed = seed,
                       .runs = runs,
                       .out = folder.path()});
}

/// A worker's time counts once it has ended.
double cpu_seconds_with_workers() {
  rusage workers{};
  getrusage(RUSAGE_CHILDREN, &workers);
  const auto seconds = [](const timeval& time) {
    return static_cast<double>(time.tv_sec) + (1e-6 * static_cast<double>(time.tv_usec));
  };
  return cpu_seconds() + seconds(workers.ru_utime) + seconds(workers.ru_stime);
}

void print_result(const std::string& target, std::string_view contract,
                  const CampaignSummary& summary) {
  fmt::print("{} under {}, seed {}: {} failures and {} unsupported in {} cases, {:.0f} s\n", target,
             contract, summary.seed, summary.targets.front().tally.failures(),
             summary.targets.front().tally.count(Verdict::Unsupported), summary.cases,
             summary.seconds);
  for (const Finding& finding : summary.findings)
    fmt::print("  case {}: {}\n", finding.reduced.origin.value_or(Origin()).index,
               finding.cause.text());
  std::fflush(stdout);
}

void print_uses(std::string_view part, const Tally::Uses& uses) {
  fmt::print("{:<42}{:>9}{:>9}\n", part, uses.applied, uses.refused);
}

void print_heading() { fmt::print("{:<42}{:>9}{:>9}\n", "part", "applied", "refused"); }

}  // namespace

void gpu_schedules(const Options& options) {
  const std::string target = options.target.value_or("cuda-sim");
  const double before = cpu_seconds_with_workers();
  const CampaignSummary summary = campaign(target, "cuda", options.seed, options.scaled(20'000));
  print_result(target, "cuda", summary);
  fmt::print("{:.1f} cases a CPU-second; a line with \"uses\" counts cases, and the others steps\n",
             static_cast<double>(summary.cases) / (cpu_seconds_with_workers() - before));
  print_heading();
  for (const auto& [part, uses] : summary.targets.front().tally.parts) {
    if (part.starts_with("gpu")) print_uses(part, uses);
  }
}

void schedules(const Options& options) {
  const std::string target = options.target.value_or("loops");
  // Some rewrites need a term that `cpu` lacks, and some refusals one that it has.
  const std::map<std::string_view, uint64_t> shares = {
      {"cpu", 50'000}, {"portable", 35'000}, {"strict", 15'000}};
  std::map<std::string, Tally::Uses> uses;
  uint64_t seed = options.seed;
  for (const auto& [contract, runs] : shares) {
    const CampaignSummary summary = campaign(target, contract, seed++, options.scaled(runs));
    print_result(target, contract, summary);
    for (const auto& [part, own] : summary.targets.front().tally.parts)
      uses[part] = {uses[part].applied + own.applied, uses[part].refused + own.refused};
  }
  print_heading();
  for (const Part& part : optional_parts(Fault::None)) print_uses(part.text(), uses[part.text()]);
}

void throughput(const Options& options) {
  for (const std::string target : {"loops", "cpu:O0", "cpu:O1", "cpu:O2", "cpu:O3"}) {
    const double before = cpu_seconds_with_workers();
    const uint64_t runs = options.scaled(target < "cpu:O2" || target == "loops" ? 3000 : 300);
    const int64_t cases = campaign(target, "cpu", options.seed, runs, 10).cases;
    fmt::print("{:<8}{:>6.0f} ten-node cases a CPU-second, with random schedules\n", target,
               static_cast<double>(cases) / (cpu_seconds_with_workers() - before));
  }
}

}  // namespace tgauge::bench
