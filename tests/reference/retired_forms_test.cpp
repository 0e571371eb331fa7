#include <cmath>

#include "tests/reference/support.h"

namespace tgauge::testing {
namespace {

/// `wrong` is legal under the first `portable` by way of `form`, and under no newest contract.
void check_retired(Form form, const Graph& graph, const Reals& right, const Reals& wrong) {
  check_needs(form, graph, wrong, contract_named("portable@1"));
  for (const BuiltinContract& builtin : builtin_contracts()) {
    const Contract& contract = builtin.contract;
    INFO(contract.name << " permits " << permitted(graph, contract));
    CHECK(permits(graph, contract, right));
    if (!contract.name.ends_with("@1")) CHECK_FALSE(permits(graph, contract, wrong));
  }
}

TEST_CASE("a first contract has every original form of its terms, and a second no retired one") {
  for (const BuiltinContract& builtin : builtin_contracts()) {
    const Contract& contract = builtin.contract;
    for (const FormDef& def : kForms) {
      INFO(contract.name << ", " << def.name);
      if (contract.name.ends_with("@1")) {
        CHECK(contract.allows(def.form) ==
              (def.in_format_1() && (!def.term || contract.allows(*def.term))));
      } else if (def.standing == Standing::Retired) {
        CHECK_FALSE(contract.allows(def.form));
      }
    }
  }
}

TEST_CASE("a reduction over no axes still takes its other steps") {
  check_retired(Form::IdleReduction,
                single_op("ReduceSumSquare", {f32({3})}, {{"noop_with_empty_axes", 1}}), {9}, {3});
}

TEST_CASE("an average doesn't count the part of a last window that lies past the pads") {
  const Attrs attrs{
      {"kernel_shape", Ints{2}}, {"strides", Ints{2}}, {"ceil_mode", 1}, {"count_include_pad", 1}};
  const Graph graph = single_op("AveragePool", {tensor(DType::F32, {1, 1, 3}, {2, 4, 8})}, attrs);
  check_retired(Form::CountedOverhang, graph, {3, 8}, {3, 4});

  SECTION("but portable follows ONNX's own test of a dilated window") {
    Attrs dilated = attrs;
    dilated["dilations"] = Ints{2};
    const Graph wide =
        single_op("AveragePool", {tensor(DType::F32, {1, 1, 4}, {2, 4, 8, 6})}, dilated);
    check_needs(Form::DilatedOverhang, wide, {5, 4});
    CHECK(permitted(wide, contract_named("onnxruntime")) == "5; 8");
  }
}

TEST_CASE("one compiler's form hides no bug of another") {
  const Graph graph = single_op("Mod", {f32({1e9}), f32({3})}, {{"fmod", 1}});
  CHECK(permits(graph, contract_named("openvino"), {-32}));
  CHECK(permitted(graph, contract_named("inductor")) == "1");
}

TEST_CASE("the automatic pads of a convolution never crop") {
  const Graph graph = single_op(
      "Conv", {tensor(DType::F32, {1, 1, 4}, {1, 2, 3, 4}), tensor(DType::F32, {1, 1, 1}, {1})},
      {{"strides", Ints{2}}, {"auto_pad", "SAME_UPPER"}});
  check_retired(Form::CroppingConv, graph, {1, 3}, {2, 4});
}

TEST_CASE("the remainder by an infinity is the dividend") {
  check_retired(Form::ModByInfinity, single_op("Mod", {f32({5}), f32({kInf})}, {{"fmod", 1}}), {5},
                {kNan});
}

TEST_CASE("a minimum passes a NaN on or drops it, and forgets nothing else") {
  const Graph reduced = single_op("ReduceMin", {f32({1.5, 9, kNan, 4, 7})});
  check_retired(Form::ForgetfulExtremes, reduced, {1.5}, {4});
  CHECK(permitted(reduced, portable()) == "1.5 or nan");

  const Graph several = single_op("Max", {f32({5}), f32({kNan}), f32({1})});
  check_retired(Form::ForgetfulExtremes, several, {5}, {1});
  CHECK(permitted(several, portable()) == "5 or nan");
  CHECK(permitted(single_op("Max", {f32({kNan}), f32({kNan}), f32({kNan})}), portable()) == "nan");
}

TEST_CASE("a tie in Resize goes the way that its mode says, though f32 can't hold the scale") {
  // From 20 elements to 6, the second and fifth lie at 4.5 and 14.5.
  const Tensor ramp = Tensor::from_ints(count_up(0, 20), DType::F32);
  const auto resized = [&](const char* mode) {
    return single_op("Resize", {ramp}, {{"sizes", Ints{6}}, {"nearest_mode", mode}});
  };
  check_retired(Form::RoundedResizeTies, resized("round_prefer_ceil"), {1, 5, 8, 11, 15, 18},
                {1, 4, 8, 11, 14, 18});
  CHECK(permitted(resized("round_prefer_floor"), portable()) == "1; 4; 8; 11; 14; 18");
}

Wire on_whole_steps(const Wire& x) {
  const Wires grid{x.scalar(1), x.constant(Tensor::scalar(DType::I8, 0))};
  return x.then(Op::QuantizeLinear, grid).then(Op::DequantizeLinear, grid);
}

TEST_CASE("a kernel on integers may turn a near tie, but may not truncate") {
  const Graph resized = graph_of({f32({1, 10})}, [](In x) {
    return on_whole_steps(
        on_whole_steps(x[0]).then(Op::Resize, {}, {{"mode", "linear"}, {"sizes", Ints{4}}}));
  });
  check_retired(Form::LooseRequantisation, resized, {1, 3, 8, 10}, {1, 3, 7, 10});

  const Graph scaled =
      graph_of({f32({1})}, [](In x) { return on_whole_steps(on_whole_steps(x[0]) * 2.499); });
  check_needs(Form::RequantisedTies, scaled, {3});
}

TEST_CASE("two quantisations to one grid are one") {
  const Graph twice =
      graph_of({f32({4.25})}, [](In x) { return on_whole_steps(on_whole_steps(x[0])); });
  check_retired(Form::LooseRequantisation, twice, {4}, {5});
}

TEST_CASE("attention is decided under a mask of the lowest float") {
  const std::vector inputs{tensor(DType::F32, {1, 2}, {0.3, -1.1}),
                           tensor(DType::F32, {2, 3}, {0.7, 0.2, 1.3, -0.4, 0.9, 0.1}),
                           f32({1, 1, 0})};
  const auto attention = [&](Wire (*mask)(const Wire&)) {
    return graph_of(inputs, [&](In x) {
      return ((x[0].then(Op::MatMul, {x[1]}) * 0.125) + mask(x[2])).then(Op::Softmax);
    });
  };
  const std::vector graphs{
      attention([](const Wire& kept) { return (kept.scalar(1) - kept) * -kMaxF32; }),
      attention([](const Wire& kept) { return kept.numbers({3}, {0, 0, -kMaxF32}); }),
      attention(
          [](const Wire& kept) { return where(kept > 0, kept.scalar(0), kept.scalar(-kMaxF32)); })};
  const double first = 1 / (1 + std::exp((-0.93 - 0.65) / 8));
  for (const Graph& graph : graphs) {
    check_retired(Form::UnboundedMasks, graph, {first, 1 - first, 0}, {0.4, 0.3, 0.3});
    CHECK(expected(graph, portable()).count_decided() == 3);
    CHECK(fast_expectations(graph, portable()).front().count_decided() == 3);
  }
}

}  // namespace
}  // namespace tgauge::testing
