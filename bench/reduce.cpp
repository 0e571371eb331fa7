#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "bench/bench.h"
#include "fuzz/findings/investigation.h"
#include "fuzz/generator/generator.h"
#include "fuzz/support/support.h"
#include "lowering/faults.h"

namespace tgauge::bench {
namespace {

using Clock = std::chrono::steady_clock;

/// How many failures of each size every planted fault gives. ONNX Runtime gives four times that.
constexpr std::array<std::pair<int64_t, uint64_t>, 5> kSizes = {
    {{10, 10}, {30, 6}, {100, 4}, {200, 2}, {1000, 1}}};

struct Result {
  int64_t nodes_before;
  double seconds;
  double checks;
  double nodes;
  double input_elements;
  bool same_cause;
};

Checker checker_for(const std::string& target, const std::string& fault = {}) {
  return Checker({{.name = target, .fault = fault, .worker_program = tgauge_program()}});
}

/// Finds failures on `finder`, and reduces them on `checker`. The time includes the first check.
void shrink_failures(Checker& finder, Checker& checker, Policy policy, const Options& options,
                     uint64_t times, const std::function<bool(const Case&)>& is_sound,
                     std::vector<Result>& results) {
  policy.contract = checker.contract_for({});
  for (const auto& [nodes, count] : kSizes) {
    policy.nodes = nodes;
    for (uint64_t index = 0, left = options.scaled(count * times); left > 0; ++index) {
      Generated made = generate(policy, options.seed, index);
      made.subject.contract = policy.contract;
      if (!is_finding(finder.check(made.subject, {&made.expected, false, false}).verdict)) continue;
      const Clock::time_point start = Clock::now();
      const Outcome outcome = checker.check(made.subject, {.confirm = false});
      if (!is_finding(outcome.verdict)) continue;
      --left;
      Investigation investigation({&checker, 1}, made.subject, outcome);
      const Parts blamed = investigation.failure().blame.parts;
      investigation.shrink({});
      const std::chrono::duration<double> took = Clock::now() - start;

      const Case& small = investigation.subject();
      const Parts& needed = investigation.failure().blame.parts;
      const bool same_blame = needed.empty() == blamed.empty() &&
                              std::ranges::all_of(needed, [&](const std::string& part) {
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
      results.push_back({nodes, took.count(), static_cast<double>(investigation.checks()),
                         static_cast<double>(small.graph.nodes().size()), elements, same_cause});
    }
  }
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
  std::vector<Result> planted;
  Checker sound = checker_for("cpu");
  for (const FaultInfo& fault : all_faults()) {
    Checker finder = checker_for("loops", std::string(fault.name));
    Checker checker = checker_for("cpu", std::string(fault.name));
    shrink_failures(
        finder, checker, {}, options, 1,
        [&](const Case& small) { return !is_finding(sound.check(small).verdict); }, planted);
  }
  print_by_size("cpu", planted);

  std::vector<Result> real;
  Checker runtime = checker_for("onnxruntime");
  Policy policy;
  policy.profile.gaps = learn_support(runtime.target(), {"onnxruntime"}).gaps;
  shrink_failures(runtime, runtime, policy, options, 4, [](const Case&) { return true; }, real);
  print_by_size("onnxruntime", real);

  planted.insert(planted.end(), real.begin(), real.end());
  print_row("all", planted);
  fmt::print("ONNX Runtime {}\n", runtime.target().version());
}

}  // namespace tgauge::bench
