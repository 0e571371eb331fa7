#include "reference/estimate/estimate.h"

#include <algorithm>
#include <cmath>

#include "fuzz/generator/generator.h"
#include "ir/base/error.h"
#include "ir/graph/gradient.h"
#include "ir/graph/printer.h"
#include "tests/reference/support.h"

namespace tgauge::testing {
namespace {

using namespace reference;

Tensor normal(DType dtype, const Shape& shape, double size, Random& random) {
  Reals values(element_count(shape));
  for (double& value : values)
    value = 2 * size * (random.unit() + random.unit() + random.unit() - 1.5);
  return tensor(dtype, shape, values);
}

/// Layers of width 48, of which enclosures decide nothing. The fourth is off by `factor`.
Graph network(DType dtype, Op activation, double factor = 1) {
  Random random(1);
  return graph_of({normal(dtype, {12, 48}, 1, random)}, [&](In in) {
    Wire x = in[0];
    for (int layer = 0; layer < 8; ++layer) {
      x = x.then(Op::MatMul, {x.constant(normal(dtype, {48, 48}, 0.18, random))});
      x = (x * (layer == 3 ? factor : 1)).then(activation);
    }
    return x;
  });
}

/// What plain arithmetic in program order gives, with every step rounded.
Tensor stepwise_sum(const Tensor& terms) {
  double total = 0;
  for (const double term : terms.reals()) total = nearest_in(terms.dtype(), total + term);
  return Tensor::scalar(terms.dtype(), total);
}

Tensor answer_of(const Graph& graph, size_t output = 0) {
  return values_node_by_node(graph, strict())[index_of(graph.outputs()[output])];
}

OutputEstimate judged(const Graph& graph, const Tensor& answer,
                      const Contract& contract = portable(), size_t output = 0) {
  RoundingEstimate estimate(graph, contract);
  while (estimate.runs() < 16) estimate.add_run();
  return estimate.spread(output).measure(Array(answer)).summary;
}

Tensor with_change(const Tensor& x, int64_t begin, int64_t end, double (*change)(double)) {
  Reals values = x.reals();
  for (int64_t i = begin; i < end; ++i) values[i] = change(values[i]);
  return Tensor::from_reals(x.type(), values);
}

TEST_CASE("the exact run gives the values of the interpreter, gradients included") {
  Policy policy{.contract = portable(), .gradients = GENERATE(false, true)};
  policy.tensor_sizes = {{1, 4, 24}};
  int64_t compared = 0;
  for (uint64_t index = 0; index < 500; ++index) {
    const Generated made = generate(policy, 9, index);
    const Graph& graph = made.test_case.graph;
    INFO("case " << index << "\n" << to_string(graph));
    std::vector<Sample> outputs;
    try {
      outputs = Sampler(graph, policy.contract).run({});
    } catch (const UnsupportedError&) {
      continue;
    }
    for (size_t output = 0; output < outputs.size(); ++output) {
      const Expectation& expected = made.expected[output];
      const Tensor values = outputs[output].values.rounded(expected.type.dtype);
      for (int64_t i = 0; i < expected.size(); ++i) {
        // What isn't finite is left unjudged.
        if (!expected.is_decided(i) || !std::isfinite(values.real(i))) continue;
        INFO("output " << output << ", element " << i << ": " << values.text(i) << " for "
                       << expected.permitted_text(i));
        REQUIRE(expected.permits(values, i));
        ++compared;
      }
    }
  }
  CHECK(compared > 3000);
}

TEST_CASE("rounding is within the estimate of a deep network, and a small fault is far beyond it") {
  const Op activation = GENERATE(Op::Relu, Op::Tanh, Op::Gelu, Op::LeakyRelu);
  const Graph graph = network(DType::F32, activation);
  const OutputEstimate right = judged(graph, answer_of(graph));
  CHECK(right.excess < 1);
  CHECK(right.decided_elements == 12 * 48);
  CHECK(right.spread < 1e-5);
  CHECK_FALSE(right.has_jumps);
  CHECK(judged(graph, answer_of(network(DType::F32, activation, 1 + 1e-4))).excess >
        2 * kMostExcess);
}

TEST_CASE("the estimate is the same each time, with any number of threads") {
  const Graph graph = network(DType::F32, Op::Tanh);
  const double alone = judged(graph, answer_of(graph)).excess;
  const ThreadScope threads(3);
  CHECK(judged(graph, answer_of(graph)).excess == alone);
}

TEST_CASE("one wrong element or row, a NaN, and zeros are all beyond it") {
  const Graph graph = network(DType::F32, Op::Tanh);
  const Tensor right = answer_of(graph);
  CHECK(judged(graph, with_change(right, 5, 6, [](double x) { return x + 2e-4; })).excess >
        kMostExcess);
  CHECK(judged(graph, with_change(right, 48, 96, [](double x) { return x * 1.0001; })).excess >
        kMostExcess);
  CHECK(judged(graph, with_change(right, 5, 6, [](double) { return kNan; })).excess > 1e9);
  CHECK(judged(graph, Tensor::filled(right.type(), 0)).excess > 1e4);
}

TEST_CASE("large elements don't hide the errors of small ones") {
  const Graph graph =
      graph_of({f32({0.1, 0.2, 0.3, 30.1, 0.5, -20.3})}, [](In x) { return x[0].then(Op::Exp); });
  const Tensor right = answer_of(graph);
  CHECK(judged(graph, right).excess < 1);
  CHECK(judged(graph, with_change(right, 5, 6, [](double x) { return x * 1.01; })).excess >
        kMostExcess);
}

TEST_CASE("equal terms round the same way each time, and the estimate allows for that") {
  const Tensor terms = Tensor::filled({DType::F32, {100'000}}, GENERATE(0.1, 0.3, 1.0 / 3, 0.7));
  const Graph graph =
      graph_of({terms}, [](In x) { return x[0].reduce(Op::ReduceSum, {0}, false); });
  const OutputEstimate stepwise = judged(graph, stepwise_sum(terms));
  CHECK(stepwise.error > 1e-4);
  CHECK(stepwise.excess < kMostExcess);
}

TEST_CASE("sums of whole numbers have no spread") {
  const Tensor ones = Tensor::filled({DType::F32, {5000}}, 1);
  const Graph graph =
      graph_of({ones}, [](In x) { return x[0].reduce(Op::ReduceSum, {0}, false).then(Op::Floor); });
  CHECK_FALSE(judged(graph, Tensor::scalar(DType::F32, 5000)).has_jumps);
  CHECK(judged(graph, Tensor::scalar(DType::F32, 4999)).excess > kMostExcess);
}

TEST_CASE("a step that one rounding can tip is legal on both sides, and no further") {
  // The product is just below 3, and rounds up to it in f32.
  const Graph graph = graph_of({f32({3 / 0.7F, 1.5}), f32({0.7, 0.7})},
                               [](In x) { return (x[0] * x[1]).then(Op::Floor); });
  CHECK(judged(graph, f32({2, 1})).excess < kMostExcess);
  CHECK(judged(graph, f32({3, 1})).excess < kMostExcess);
  CHECK(judged(graph, f32({3, 1})).has_jumps);
  CHECK(judged(graph, f32({30, 1})).excess > kMostExcess);
}

TEST_CASE("the spread follows the contract") {
  const Graph halves = network(DType::F16, Op::Tanh);
  const Tensor answer = answer_of(halves);
  CHECK(judged(halves, answer).spread >
        2 * judged(halves, answer, contract_named("onnxruntime")).spread);
  Contract tf32 = portable();
  tf32.set(Term::ReducedMultiply, true);
  const Graph graph = network(DType::F32, Op::Tanh);
  const Tensor coarse = answer_of(network(DType::F32, Op::Tanh, 1 - 0x1p-11));
  CHECK(judged(graph, coarse).excess > kMostExcess);
  CHECK(judged(graph, coarse, tf32).excess < 1);
}

TEST_CASE("it decides a deep gradient that enclosures leave open") {
  const Graph graph = with_gradient(network(DType::F32, Op::Tanh));
  REQUIRE(fast_expectations(graph, portable()).back().count_decided() < 12 * 48 / 10);
  const OutputEstimate right = judged(graph, answer_of(graph, 1), portable(), 1);
  CHECK(right.excess < 1);
  CHECK(right.decided_elements == 12 * 48);
  const Tensor wrong = answer_of(with_gradient(network(DType::F32, Op::Tanh, 1 + 1e-4)), 1);
  CHECK(judged(graph, wrong, portable(), 1).excess > kMostExcess);
}

TEST_CASE("it names the node that enlarges the spread, and the layer that causes it") {
  Random random(2);
  const Graph graph = graph_of({normal(DType::F32, {64}, 1, random)}, [](In x) {
    return ((x[0].then(Op::Tanh) + 1000) - 1000).then(Op::Neg) * 3;
  });
  RoundingEstimate estimate(graph, strict());
  estimate.add_run();
  CHECK_THAT(estimate.amplifier(), mentions("Sub"));
  const LayerShare largest = estimate.sources(0, {}).front();
  CHECK_THAT(largest.layer, mentions("Add"));
  CHECK(largest.share > 0.99);
}

}  // namespace
}  // namespace tgauge::testing
