#include "fuzz/generator/choices.h"
#include "tests/reference/support.h"

namespace tgauge::testing {
namespace {

bool is_one_value(const Graph& graph, double value, const Contract& contract = portable()) {
  const auto is_point = [&](const Expectation& output) {
    const reference::Float<double>& x = output.floats.front();
    return x.is_single() && x.finite.lo == value;
  };
  return is_point(expected(graph, contract)) &&
         is_point(fast_expectations(graph, contract).front());
}

TEST_CASE("a long dot of small multiples of a power of two has one legal result") {
  Random random(1);
  Reals left;
  Reals right;
  int64_t total = 0;
  for (int i = 0; i < 4096; ++i) {
    const int64_t a = random.below(31) - 15;
    const int64_t b = random.below(31) - 15;
    total += a * b;
    left.push_back(static_cast<double>(a) / 8);
    right.push_back(static_cast<double>(b) / 4);
  }
  for (const DType dtype : {DType::F32, DType::F64}) {
    CHECK(is_one_value(single_op("MatMul", {vector_of(dtype, left), vector_of(dtype, right)}),
                       static_cast<double>(total) / 32));
  }
}

TEST_CASE("exactness ends where some order would round") {
  const auto sum = [](double large) { return single_op("ReduceSum", {f32({large, -large, 1})}); };
  CHECK(is_one_value(sum(0x1p22), 1));
  // 2^24 + 1 rounds to 2^24.
  CHECK(permits(sum(0x1p24), portable(), {0}));

  const auto halves = [](double large) {
    return single_op("ReduceSum", {vector_of(DType::F16, {large, -large, 1})});
  };
  CHECK(is_one_value(halves(512), 1));
  CHECK(permits(halves(2048), portable(), {0}));
  CHECK(is_one_value(halves(2048), 1, contract_named("onnxruntime")));
}

TEST_CASE("exactness ends where a partial sum could be flushed") {
  // The first two terms are normal, and their sum isn't.
  const Graph graph = single_op("ReduceSum", {f32({0x1.8p-126, -0x1p-126, 0x1p-125})});
  CHECK(permits(graph, portable(), {0x1p-125}));
  CHECK(is_one_value(graph, 0x1.4p-125, contract_named("cpu")));
}

TEST_CASE("exactness lasts through a region") {
  // (1.5 * 4 - 2 * 0.25 + 3) * -2 / 8
  const Graph graph = graph_of({f32({1.5, -2}), f32({4, 0.25})},
                               [](In x) { return (x[0].then(Op::MatMul, {x[1]}) + 3) * -2 / 8; });
  CHECK(is_one_value(graph, -2.125));
}

TEST_CASE("a window of exact values is exact") {
  // With one place of padding in front: 0 * 2 + 3 * -0.5, then 3 * 2 + 5 * -0.5, each plus 0.25.
  const Graph graph = single_op("Conv",
                                {tensor(DType::F32, {1, 1, 2}, {3, 5}),
                                 tensor(DType::F32, {1, 1, 2}, {2, -0.5}), f32({0.25})},
                                {{"pads", Ints{1, 0}}});
  CHECK(permitted(graph, portable()) == "-1.25; 3.75");
}

}  // namespace
}  // namespace tgauge::testing
