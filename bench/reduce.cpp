#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "bench/bench.h"
#include "fuzz/generator/generator.h"
#include "fuzz/generator/steps.h"
#include "fuzz/support/support.h"
#include "lowering/faults.h"
#include "triage/investigation.h"

namespace tgauge::bench {
namespace {

using Clock = std::chrono::steady_clock;

/// How many failures of each size the planted faults give between them, and ONNX Runtime as well.
constexpr std::array<std::pair<int64_t, uint64_t>, 5> kSizes = {
    {{10, 70}, {30, 35}, {100, 14}, {200, 10}, {1000, 5}}};
/// A fault that shows in none of this many nodes passes its turn to the next.
constexpr int64_t kNodesATurn = 20'000;

struct Result {
  int64_t nodes_before;
  double seconds;
  double checks;
  double nodes;
  double input_elements;
  bool same_cause;
};

Checker checker_for(const std::string& target, const std::string& fault = {}) {
  return Checker({{.name = target, .fault = fault}});
}

/// Nothing, if the case doesn't fail. The time includes the first check.
std::optional<Result> shrink(Checker& checker, const Case& test_case,
                             const std::function<bool(const Case&)>& is_sound) {
  const Clock::time_point start = Clock::now();
  const Outcome outcome = checker.check(test_case, {.confirm = false});
  if (!is_finding(outcome.verdict)) return std::nullopt;
  Investigation investigation({&checker, 1}, test_case, outcome);
  const Parts blamed = investigation.failure().blame.parts;
  investigation.shrink({});
  const std::chrono::duration<double> took = Clock::now() - start;

  const Case& small = investigation.test_case();
  const Parts& needed = investigation.failure().blame.parts;
  const bool same_blame =
      needed.empty() == blamed.empty() && std::ranges::all_of(needed, [&](const std::string& part) {
        return std::ranges::count(blamed, part) > 0;
      });
  double elements = 0;
  for (const Tensor& input : small.graph.input_data()) elements += input.size();
  const std::string symptom = checker.check(small).symptom();
  const bool same_cause = same_blame && symptom == outcome.symptom() && is_sound(small);
  if (!same_cause) {
    fmt::print("differs{}: {} [{}] became {} [{}]\n",
               investigation.failure().flaky ? " (flaky)" : "", outcome.symptom(), join(blamed),
               symptom, join(needed));
  }
  return Result{std::ssize(test_case.graph.nodes()),
                took.count(),
                static_cast<double>(investigation.checks()),
                static_cast<double>(small.graph.nodes().size()),
                elements,
                same_cause};
}

/// The next case from `index` on that fails, if one comes soon.
std::optional<Case> next_failure(Checker& finder, const Policy& policy, uint64_t seed,
                                 uint64_t& index) {
  for (int64_t nodes = 0; nodes < kNodesATurn; nodes += *policy.nodes) {
    Generated made = generate(policy, seed, index++);
    made.test_case.contract = policy.contract;
    if (const auto processor = finder.capabilities().takes_steps)
      propose_steps(made.test_case, policy, *processor);
    if (is_finding(finder.check(made.test_case, {&made.expected, false, false}).verdict))
      return std::move(made.test_case);
  }
  return std::nullopt;
}

/// Calls `attempt` for each size until it has given enough results.
std::vector<Result> collect(const Options& options,
                            const std::function<std::optional<Result>(int64_t nodes)>& attempt) {
  std::vector<Result> results;
  for (const auto& [nodes, count] : kSizes) {
    for (const size_t wanted = results.size() + options.scaled(count); results.size() < wanted;) {
      if (const std::optional<Result> result = attempt(nodes)) {
        results.push_back(*result);
        results.back().nodes_before = nodes;
      }
    }
  }
  return results;
}

/// The CPU's faults in plain graphs take turns. Each is found on its quickest target, and reduced
/// on `cpu`.
std::vector<Result> planted_failures(const Options& options) {
  Checker sound = checker_for("cpu");
  size_t turn = 0;
  uint64_t index = 0;
  return collect(options, [&](int64_t nodes) -> std::optional<Result> {
    const FaultInfo& fault = all_faults()[turn++ % all_faults().size()];
    if (fault.stage == Stage::Gpu || !fault.flags.empty()) return std::nullopt;
    Checker finder = checker_for(std::string(fault.target()), std::string(fault.name));
    Checker checker = checker_for("cpu", std::string(fault.name));
    Policy policy{.nodes = nodes};
    policy.contract = contract_named(fault.contract);
    const std::optional<Case> failing = next_failure(finder, policy, options.seed, index);
    const auto is_sound = [&](const Case& small) {
      return !is_finding(sound.check(small).verdict);
    };
    return failing ? shrink(checker, *failing, is_sound) : std::nullopt;
  });
}

std::vector<Result> real_failures(Checker& runtime, const Options& options) {
  Policy policy;
  policy.contract = runtime.contract_for({});
  policy.profile.gaps = learn_support(runtime.compiler(), {"onnxruntime"}).gaps;
  uint64_t index = 0;
  return collect(options, [&](int64_t nodes) -> std::optional<Result> {
    policy.nodes = nodes;
    const std::optional<Case> failing = next_failure(runtime, policy, options.seed, index);
    return failing ? shrink(runtime, *failing, [](const Case&) { return true; }) : std::nullopt;
  });
}

void print_row(std::string_view label, const std::vector<Result>& results) {
  const auto at = [&](double Result::* field, double share) {
    std::vector<double> values;
    values.reserve(results.size());
    for (const Result& result : results) values.push_back(result.*field);
    std::ranges::sort(values);
    return values[static_cast<size_t>(share * static_cast<double>(values.size() - 1))];
  };
  fmt::print("{:<26}{:>9}{:>7} ({:>2}){:>10}{:>8}{:>8.2f} ({:>5.2f}){:>8}\n", label, results.size(),
             at(&Result::nodes, 0.5), at(&Result::nodes, 1), at(&Result::input_elements, 0.5),
             at(&Result::checks, 0.5), at(&Result::seconds, 0.5), at(&Result::seconds, 1),
             std::ranges::count(results, true, &Result::same_cause));
  std::fflush(stdout);
}

void print_by_size(std::string_view target, const std::vector<Result>& results) {
  for (const auto& [nodes, count] : kSizes) {
    std::vector<Result> of_size;
    std::ranges::copy_if(results, std::back_inserter(of_size),
                         [&](const Result& result) { return result.nodes_before == nodes; });
    print_row(fmt::format("{}, {} nodes", target, nodes), of_size);
  }
}

}  // namespace

void shrinking(const Options& options) {
  fmt::print(
      "medians (maxima)           failures   nodes left  elements  checks  seconds   same cause\n");
  std::vector<Result> planted = planted_failures(options);
  print_by_size("cpu", planted);

  Checker runtime = checker_for("onnxruntime");
  const std::vector<Result> real = real_failures(runtime, options);
  print_by_size("onnxruntime", real);

  planted.insert(planted.end(), real.begin(), real.end());
  print_row("all", planted);
  fmt::print("ONNX Runtime {}\n", runtime.capabilities().version);
}

}  // namespace tgauge::bench
