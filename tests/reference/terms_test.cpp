#include <cmath>

#include "tests/reference/support.h"

// For each term: a result that needs it, and one that is wrong even with it. The composite forms
// have a file of their own.

namespace tgauge::testing {
namespace {

using enum Term;

/// The gap above 1 in f32.
constexpr double kUlp = 0x1p-23;

Wire scalar(const Wire& like, DType dtype, double value) {
  return like.constant(Tensor::scalar(dtype, value));
}

TEST_CASE("function error") {
  // e is 11401300.35 steps of 2^-22. `portable` allows 6 + 2 * |ln e| = 8 of them.
  const Graph graph = single_op("Exp", {f32({1})});
  const auto steps = [](double count) { return Reals{(11'401'300 + count) * 0x1p-22}; };
  CHECK(permits(graph, Contract(), steps(0)));
  CHECK_FALSE(permits(graph, Contract(), steps(1)));
  check_needs(FunctionError, graph, steps(8));
  check_needs(FunctionError, graph, steps(-7));
  CHECK_FALSE(permits(graph, portable(), steps(9)));
  CHECK_FALSE(permits(graph, portable(), steps(-8)));

  SECTION("assumes no range") {
    check_needs(FunctionError, single_op("Tanh", {f32({20})}), {1 + kUlp});
  }
  SECTION("grows with the argument where a contract says so") {
    CHECK(permits(single_op("Sin", {f32({100})}), portable(), {std::sin(100) + 1e-5}));
    CHECK_FALSE(permits(single_op("Sin", {f32({1})}), portable(), {std::sin(1) + 1e-5}));
  }
  SECTION("has an absolute part where a contract gives one") {
    const Graph sigmoid = single_op("Sigmoid", {f32({-20})});
    CHECK(permits(sigmoid, portable(), {0}));
    CHECK_FALSE(permits(sigmoid, contract_named("xla"), {0}));
  }
}

TEST_CASE("excess precision") {
  const Contract contract = strict_with({ExcessPrecision});
  SECTION("an FMA") {
    // (1 + 2^-12)^2 = 1 + 2^-11 + 2^-24, whose last bit a rounded product loses.
    const Graph graph = graph_of({f32({1 + 0x1p-12}), f32({1 + 0x1p-11})},
                                 [](In x) { return (x[0] * x[0]) - x[1]; });
    CHECK(permitted(graph, strict()) == "0");
    check_needs(ExcessPrecision, graph, {0x1p-24}, contract);
    CHECK_FALSE(permits(graph, contract, {0x1p-22}));
  }
  SECTION("f16 computed in f32 doesn't overflow") {
    const Graph graph =
        graph_of({vector_of(DType::F16, {300})}, [](In x) { return x[0] * x[0] / x[0]; });
    CHECK(permitted(graph, strict()) == "inf");
    check_needs(ExcessPrecision, graph, {300}, contract);
  }
  SECTION("flushing, of an input or a result") {
    check_needs(ExcessPrecision, single_op("Mul", {f32({0x1p-130}), f32({0x1p100})}), {0},
                contract);
    check_needs(ExcessPrecision, single_op("Mul", {f32({0x1p-100}), f32({0x1p-30})}), {0},
                contract);
    CHECK_FALSE(permits(single_op("Mul", {f32({0x1p-100}), f32({0x1p-26})}), contract, {0}));
    CHECK_FALSE(
        permits(single_op("Mul", {f32({0x1p-100}), f32({0x1p-30})}), contract_named("cpu"), {0}));
  }
}

TEST_CASE("reduction order") {
  const Contract contract = strict_with({ReductionOrder});
  SECTION("a sum") {
    // From the left each 1 is lost. The bound is gamma(2) * (2^24 + 2), a little over 2.
    const Graph graph = single_op("ReduceSum", {f32({0x1p24, 1, 1})});
    CHECK(permitted(graph, strict()) == "16777216");
    check_needs(ReductionOrder, graph, {0x1p24 + 2}, contract);
    CHECK_FALSE(permits(graph, contract, {0x1p24 + 6}));
  }
  SECTION("a reciprocal") {
    // f32 has 1/41 a little low, and 41 times that rounds to the number before 1.
    const Graph graph = single_op("Div", {f32({41}), f32({41})});
    check_needs(ReductionOrder, graph, {1 - (kUlp / 2)}, contract);
    CHECK_FALSE(permits(graph, contract, {1 - (2 * kUlp)}));
  }
  SECTION("the accumulator of halves") {
    // In f16, 2048 + 1 rounds back to 2048.
    const Graph graph = single_op("ReduceSum", {vector_of(DType::F16, {2048, 1, 1, 1, 1})});
    CHECK(permits(graph, portable(), {2048}));
    CHECK(permitted(graph, contract_named("onnxruntime")) == "2052");
  }
}

TEST_CASE("reassociation") {
  SECTION("a chain of sums") {
    // Left to right is exact. As 1 + (2^25 - 2^25) it is too, but (1 + 2^25) - 2^25 is 0.
    const Graph graph =
        graph_of({f32({0x1p25}), f32({1})}, [](In x) { return x[0].then(Op::Sub, {x[0]}) + x[1]; });
    check_needs(Reassociation, graph, {0});
    CHECK_FALSE(permits(graph, portable(), {10}));
  }
  SECTION("through views, as a scale and a shift") {
    // 4097 * 4097 needs 25 bits, and rounds down by 1.
    const Graph graph = graph_of({f32({4097}), f32({4096})}, [](In x) {
      return (x[0] - x[1]).reshape({1, 1}).transpose({1, 0}) * x[0];
    });
    check_needs(Reassociation, graph, {4096});
  }
  SECTION("never through another op") {
    const Graph graph = graph_of({f32({0x1p25}), f32({1})}, [](In x) {
      return x[0].then(Op::Sub, {x[0]}).then(Op::Abs) + x[1];
    });
    CHECK_FALSE(permits(graph, portable(), {0}));
  }
  SECTION("repeated squaring counts the roundings of the whole monomial") {
    const Graph graph = graph_of({f32({1 + 0x1p-11 + kUlp})}, [](In x) {
      Wire power = x[0];
      for (int i = 0; i < 10; ++i) power = power * power;
      return power;
    });
    const double exact = std::pow(1 + 0x1p-11 + kUlp, 1024);
    CHECK(permits(graph, portable(), {exact * (1 + (1000 * kUlp / 2))}));
    CHECK_FALSE(permits(graph, portable(), {exact * (1 + (1050 * kUlp / 2))}));
  }
  SECTION("finite terms may overflow before they meet an infinity") {
    const auto sum = [](double finite) {
      return graph_of({f32({kInf}), f32({finite})}, [](In x) { return (x[0] + x[1]) + x[1]; });
    };
    check_needs(Reassociation, sum(-3e38), {kNan});
    CHECK(permitted(sum(-1e38), portable()) == "inf");
  }
  SECTION("another order may avoid an overflow") {
    const Graph graph = graph_of({f32({3e38})}, [](In x) { return (x[0] + x[0]) - x[0]; });
    check_needs(Reassociation, graph, {3e38}, strict_with({Reassociation}));
  }
}

TEST_CASE("identities") {
  const auto needs = [](const Reals& inputs, Wire (*formula)(In), double result) {
    std::vector<Tensor> operands;
    for (const double input : inputs) operands.push_back(f32({input}));
    check_needs(Identities, graph_of(operands, formula), {result});
  };
  // 50.25 + 0.1 rounds in f32 by 1.5e-6, which is over 12 ulp of its exponential.
  const Contract contract = strict_with({Identities});
  const Graph product = graph_of({f32({50.25}), f32({0.1})},
                                 [](In x) { return x[0].then(Op::Exp) * x[1].then(Op::Exp); });
  check_needs(Identities, product, {std::exp(static_cast<double>(50.25F + 0.1F))}, contract);

  const Graph round_trip =
      graph_of({f32({200})}, [](In x) { return x[0].then(Op::Exp).then(Op::Log); });
  check_needs(Identities, round_trip, {200}, contract);
  CHECK_FALSE(permits(round_trip, contract, {201}));

  // What is left of log(exp(a + b)) + c may then be reassociated, as a + (b + c).
  const Graph exposed = graph_of({f32({0.75}), f32({0x1p24})}, [](In x) {
    return (x[0] + x[0]).then(Op::Exp).then(Op::Log) + x[1];
  });
  CHECK(permits(exposed, strict_with({Identities, Reassociation}), {0x1p24}));
  CHECK_FALSE(permits(exposed, strict_with({Reassociation}), {0x1p24}));

  needs({-kInf}, [](In x) { return x[0].then(Op::Pow, {x[0].scalar(0.5)}); }, kNan);
  // a / (b / c) as (a * c) / b, whose product overflows.
  needs({1e20, 1e20, 1e20}, [](In x) { return x[0] / (x[1] / x[2]); }, kInf);
  // (a / b) / c as a / (b * c), whose divisor is flushed.
  needs({1e-3, 1e-19, 1e-19}, [](In x) { return x[0] / x[1] / x[2]; }, kInf);
}

TEST_CASE("range guard") {
  const auto scaled = [](double factor) {
    return graph_of({f32({1e-30}), f32({factor})}, [](In x) { return (x[0] * x[1]) * x[1]; });
  };
  // 1e30 * 1e30 overflows, if it is folded first.
  check_needs(RangeGuard, scaled(1e30), {kInf});
  CHECK(expected(scaled(1e30), portable()).count_decided() == 0);
  CHECK_FALSE(permits(scaled(1e15), portable(), {kInf}));

  SECTION("a part past the guard stays unbounded in what is made of it") {
    const Graph graph = graph_of({f32({1e-30}), f32({1e30}), f32({0})}, [](In x) {
      const Wire past = (x[0] * x[1]) * x[1];
      return past.then(Op::Concat, {x[2]}, {{"axis", 0}}).reduce(Op::ReduceSum, {0});
    });
    for (const double result : {0.0, 1e30, -kMaxF32, kInf, kNan})
      CHECK(permits(graph, portable(), {result}));
  }
}

TEST_CASE("reduced multiply") {
  // TF32 keeps 11 bits and bf16 8.
  const auto product = [](double x) { return single_op("MatMul", {f32({x}), f32({3})}); };
  Contract contract = portable();
  contract.set(ReducedMultiply, true);
  const Graph scaled =
      graph_of({f32({1}), f32({0.75})}, [](In x) { return x[0].then(Op::MatMul, {x[1]}) * 0.3F; });
  // 0.75 * 0.3 in TF32.
  check_needs(ReducedMultiply, scaled, {0.2249755859375}, contract);

  contract.set(Reassociation, false);
  check_needs(ReducedMultiply, product(1 + 0x1p-12), {3}, contract);
  CHECK_FALSE(permits(product(1 + 0x1p-10), contract, {3}));
  CHECK_FALSE(permits(single_op("Mul", {f32({1 + 0x1p-12}), f32({3})}), contract, {3}));

  contract.multiply_format = MultiplyFormat::BF16;
  check_needs(ReducedMultiply, product(1 + 0x1p-10), {3}, contract);
  CHECK_FALSE(permits(product(1 + 0x1p-7), contract, {3}));
}

TEST_CASE("requantisation") {
  const auto dequantised = [](const Wire& x, double scale) {
    return x.then(Op::DequantizeLinear, {scalar(x, DType::F32, scale)});
  };
  const auto quantised = [](const Wire& x, double scale) {
    return x.then(Op::QuantizeLinear, {scalar(x, DType::F32, scale)});
  };
  const Tensor steps = vector_of(DType::U8, {10, 0, 255});

  SECTION("a group's result may be one step off under the first contracts") {
    const Graph graph = graph_of({steps}, [&](In x) {
      return quantised(dequantised(x[0], 0.5) + dequantised(x[0], 0.5), 1);
    });
    CHECK(permitted(graph, contract_named("portable@1")) == "[9, 11]; [0, 1]; [254, 255]");
    CHECK(permitted(graph, portable()) == "10; 0; 255");
  }
  SECTION("a QuantizeLinear on its own may not") {
    CHECK(permitted(graph_of({f32({10})}, [&](In x) { return quantised(x[0], 0.5); }),
                    portable()) == "20");
  }
  SECTION("a bias may be rounded to the product of the scales") {
    // The product is 5 * 5, and the bias 0.1 rounds to no step of 0.25.
    const Graph graph = graph_of({vector_of(DType::U8, {10}), f32({0.1})}, [&](In x) {
      return dequantised(x[0], 0.5).then(Op::MatMul, {dequantised(x[0], 0.5)}) + x[1];
    });
    check_needs(Requantisation, graph, {25});
    CHECK_FALSE(permits(graph, portable(), {25.25}));
  }
  SECTION("adjacent pairs may merge") {
    // 2.4 becomes 2 in steps of 1 and stays so in steps of 0.5, where it alone would become 2.5.
    const Graph graph = graph_of({f32({2.4})}, [&](In x) {
      return dequantised(quantised(dequantised(quantised(x[0], 1), 1), 0.5), 0.5);
    });
    check_needs(Requantisation, graph, {2.5});
    CHECK_FALSE(permits(graph, portable(), {4}));
  }
  SECTION("a group may have views and idle casts inside") {
    const Graph graph = graph_of({f32({2.4})}, [&](In x) {
      const Wire first = quantised(x[0], 1).then(Op::Cast, {}, {{"to", "u8"}});
      return dequantised(quantised(dequantised(first, 1).then(Op::Identity), 0.5), 0.5);
    });
    check_needs(Requantisation, graph, {3.5});
  }
}

}  // namespace
}  // namespace tgauge::testing
