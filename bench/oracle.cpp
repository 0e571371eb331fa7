#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "bench/bench.h"
#include "bench/mix.h"
#include "check/comparison.h"
#include "fuzz/generator/generator.h"
#include "tests/legal/legal_compiler.h"
#include "tests/legal/small_errors.h"

namespace tgauge::bench {
namespace {

using testing::PlantedError;
using testing::run_legally;

/// numpy's allclose(rtol=1e-2, atol=1e-3, equal_nan=True), against the correctly rounded answer.
bool allclose(const Answer& answer, const Expectations& expected) {
  for (size_t output = 0; output < answer.size(); ++output) {
    const Tensor wanted = expected[output].rounded();
    for (int64_t i = 0; i < wanted.size(); ++i) {
      const double x = answer[output].real(i);
      const double y = wanted.real(i);
      const bool near = std::isfinite(y) && std::abs(x - y) <= 1e-3 + (1e-2 * std::abs(y));
      if (!near && x != y && !(std::isnan(x) && std::isnan(y))) return false;
    }
  }
  return true;
}

bool is_mismatch(const Generated& made, const Answer& answer) {
  return compare(made.test_case.graph, made.expected, answer).verdict == Verdict::Mismatch;
}

/// The default policy's cases of `nodes` nodes that start from `dtype`.
Policy policy_for(DType dtype, int64_t nodes) {
  Policy policy{.nodes = nodes, .exposing_chance = 0};
  policy.dtype_weights = {};
  policy.dtype_weights[static_cast<size_t>(dtype)] = 1;
  return policy;
}

std::vector<size_t> float_nodes(const Graph& graph) {
  std::vector<size_t> positions;
  for (size_t i = 0; i < graph.nodes().size(); ++i) {
    if (is_float(graph.type(graph.nodes()[i].results[0]).dtype)) positions.push_back(i);
  }
  return positions;
}

void detect(const Options& options, int64_t nodes, double error) {
  const Policy policy = policy_for(DType::F32, nodes);
  Random random(options.seed);
  Mix mix;
  int64_t caught = 0;
  int64_t caught_by_allclose = 0;
  for (uint64_t index = 0; index < options.scaled(3000); ++index) {
    const Generated made = generate(policy, options.seed, index);
    const std::vector<size_t> candidates = float_nodes(made.test_case.graph);
    if (candidates.empty()) continue;
    mix.add(made);
    const PlantedError planted{candidates[random.below(std::ssize(candidates))], 1 + error};
    try {
      const Answer answer = run_legally(made.test_case.graph, policy.contract, random, planted);
      caught += is_mismatch(made, answer) ? 1 : 0;
      // An alarm that the legal run raises too has caught nothing.
      const bool quiet_without =
          allclose(run_legally(made.test_case.graph, policy.contract, random), made.expected);
      caught_by_allclose += quiet_without && !allclose(answer, made.expected) ? 1 : 0;
    } catch (const Undefined&) {
      continue;  // The error pushed a cast or an index out of range, which counts as a miss.
    }
  }
  fmt::print("error {:<6} in {} f32 graphs of {} nodes: caught {:.1f}% (allclose {:.1f}%)\n  {}\n",
             error, mix.cases(), nodes, percent(caught, mix.cases()),
             percent(caught_by_allclose, mix.cases()), mix.structure());
}

}  // namespace

void false_alarms(const Options& options) {
  const Policy policy{.exposing_chance = 0};
  Random random(options.seed);
  Mix mix;
  int64_t alarms = 0;
  int64_t allclose_alarms = 0;
  for (uint64_t index = 0; index < options.scaled(100'000); ++index) {
    const Generated made = generate(policy, options.seed, index);
    mix.add(made);
    const Answer answer = run_legally(made.test_case.graph, policy.contract, random);
    allclose_alarms += allclose(answer, made.expected) ? 0 : 1;
    if (!is_mismatch(made, answer)) continue;
    ++alarms;
    fmt::print("  tgauge gen --seed {} --index {}: {}\n", options.seed, index,
               compare(made.test_case.graph, made.expected, answer).message);
  }
  fmt::print("false alarms in {} graphs: {} (allclose {})\n  {}\n  modes: {}\n", mix.cases(),
             alarms, allclose_alarms, mix.structure(), mix.modes());
}

void detection(const Options& options) {
  detect(options, 10, 1e-2);
  detect(options, 30, 1e-2);
  detect(options, 10, 1e-4);
}

void decided(const Options& options) {
  // Patterns spell norms and softmax out in other families' ops, so the quotas show best without.
  for (const auto& [dtype, has_patterns] :
       {std::pair(DType::F32, true), std::pair(DType::F16, true), std::pair(DType::F32, false),
        std::pair(DType::F16, false)}) {
    Policy policy = policy_for(dtype, 30);
    if (!has_patterns) policy.pattern_chances = {0};
    Mix mix;
    int64_t elements = 0;
    int64_t decided_elements = 0;
    for (uint64_t index = 0; index < options.scaled(2000); ++index) {
      const Generated made = generate(policy, options.seed, index);
      mix.add(made);
      for (const Expectation& output : made.expected) {
        if (output.type.dtype != dtype) continue;
        elements += output.size();
        decided_elements += output.count_decided();
      }
    }
    fmt::print(
        "{} output elements decided in {} graphs of 30 nodes{}: {:.2f}%\n  {}\n  families (quota): "
        "{}\n  {}\n",
        to_string(dtype), mix.cases(), has_patterns ? "" : " without patterns",
        percent(decided_elements, elements), mix.structure(), mix.families(policy),
        mix.share_of({"Softmax", "LogSoftmax", "LayerNormalization", "RMSNormalization",
                      "BatchNormalization", "InstanceNormalization", "GroupNormalization", "MatMul",
                      "Gemm"}));
  }
}

void small_errors(const Options& options) {
  const Contract& portable = contract_named("portable");
  for (const testing::SmallError& error : testing::small_errors()) {
    Random random(options.seed);
    const auto trials = static_cast<int64_t>(options.scaled(1000));
    int64_t caught = 0;
    int64_t caught_by_allclose = 0;
    for (int64_t trial = 0; trial < trials; ++trial) {
      const auto [graph, answer] = error.make(random);
      const Expectations expected = expectations_for(graph, portable);
      caught += compare(graph, expected, {answer}).verdict == Verdict::Mismatch ? 1 : 0;
      caught_by_allclose += allclose({answer}, expected) ? 0 : 1;
    }
    fmt::print("{}: a mismatch in {} of {} (allclose {})\n", error.name, caught, trials,
               caught_by_allclose);
  }
}

void generation(const Options& options) {
  const Policy policy{.nodes = 10, .exposing_chance = 0};
  Mix mix;
  double seconds = 0;
  for (uint64_t index = 0; index < options.scaled(20'000); ++index) {
    const double start = cpu_seconds();
    const Generated made = generate(policy, options.seed, index);
    seconds += cpu_seconds() - start;
    mix.add(made);
  }
  fmt::print("a 10-node case with its enclosures: {:.2f} ms of CPU, the mean of {}\n",
             1e3 * seconds / static_cast<double>(mix.cases()), mix.cases());
  fmt::print("  {}\n  sizes: {}\n  dtypes: {}\n  families (quota): {}\n  ops: {}\n",
             mix.structure(), mix.sizes(), mix.dtypes(), mix.families(policy), mix.ops());
}

}  // namespace tgauge::bench
