#include <fmt/core.h>

#include <algorithm>

#include "bench/bench.h"
#include "check/model.h"
#include "fuzz/generator/generator.h"
#include "ir/graph/wire.h"
#include "reference/dense/blas.h"

namespace tgauge::bench {
namespace {

double best_seconds(const std::function<void()>& work) {
  double best = INFINITY;
  for (int trial = 0; trial < 9; ++trial) {
    const double start = cpu_seconds();
    work();
    best = std::min(best, cpu_seconds() - start);
  }
  return best;
}

Tensor random_floats(const Shape& shape, Random& random) {
  std::vector<double> values(element_count(shape));
  for (double& value : values) value = (2 * random.unit()) - 1;
  return Tensor::from_reals({DType::F32, shape}, values);
}

Graph one_node(Op op, const std::vector<Tensor>& operands) {
  Builder builder;
  ValueIds ids;
  for (const Tensor& operand : operands) ids.push_back(builder.input(operand));
  const ValueId result = builder.add(op, ids);
  return std::move(builder).finish({result});
}

}  // namespace

void large_enclosures(const Options& options) {
  constexpr int64_t kSize = 512;
  Random random(options.seed);
  const Contract& contract = contract_named("portable");
  const std::vector factors{random_floats({kSize, kSize}, random),
                            random_floats({kSize, kSize}, random)};
  const std::vector<double> left = factors[0].reals();
  const std::vector<double> right = factors[1].reals();
  std::vector<double> result(kSize * kSize);
  const double plain = best_seconds([&] {
    reference::multiply({kSize, kSize, kSize}, {left.data(), kSize}, {right.data(), kSize},
                        result.data(), kSize);
  });
  const Graph product = one_node(Op::MatMul, factors);
  const double enclosed = best_seconds([&] { fast_expectations(product, contract); });
  fmt::print(
      "a {0} x {0} x {0} product: {1:.1f} ms in f64, {2:.1f} ms enclosed, which is {3:.1f} times\n",
      kSize, 1e3 * plain, 1e3 * enclosed, enclosed / plain);
  const Graph softmax = one_node(Op::Softmax, {random_floats({1024, 1024}, random)});
  fmt::print("a softmax over a million elements: {:.0f} ms enclosed\n",
             1e3 * best_seconds([&] { fast_expectations(softmax, contract); }));
}

void estimate(const Options& options) {
  Checker checker({.target = {.name = options.target.value_or("cpu")}});
  for (const bool gradients : {false, true}) {
    if (gradients && checker.capabilities().reads_onnx) break;
    const Policy policy{
        .contract = checker.capabilities().default_contract, .nodes = 30, .gradients = gradients};
    std::vector<double> excesses;
    int64_t open = 0;
    int64_t gained = 0;
    int64_t alarms = 0;
    for (uint64_t index = 0; index < options.scaled(1000); ++index) {
      const Generated made = generate(policy, options.seed, index);
      if (std::ranges::all_of(made.expected, is_settled)) continue;
      const Outcome outcome = checker.check(
          made.test_case, {.expected = &made.expected, .estimate = Estimating::WhereOpen});
      if (!outcome.estimate) continue;
      excesses.push_back(outcome.estimate->excess());
      gained += outcome.estimate->decided_elements;
      open += outcome.elements - outcome.decided_elements + outcome.estimate->decided_elements;
      if (outcome.verdict != Verdict::Divergent) continue;
      ++alarms;
      fmt::print("  case {}: {}\n", index, outcome.message);
    }
    if (excesses.empty()) continue;
    std::ranges::sort(excesses);
    fmt::print(
        "{} graphs of 30 nodes{} that enclosures leave open: {} divergent, median excess {:.2f}, "
        "{:.0f}% of the open elements decided\n",
        excesses.size(), gradients ? " with gradients" : "", alarms, excesses[excesses.size() / 2],
        percent(gained, open));
  }
}

}  // namespace tgauge::bench
