#include <algorithm>
#include <cmath>

#include "lowering/pipeline.h"
#include "tests/support/cases.h"
#include "tests/support/catch.h"

namespace tgauge::testing {
namespace {

using In = const Wires&;

Graph simplified(const Graph& graph, std::string_view contract = "strict") {
  return lower_graph(graph, {contract_named(contract)});
}

/// The ops that are left of a formula over one input.
template <class Formula>
std::string ops_left(const Tensor& input, const Formula& formula,
                     std::string_view contract = "strict") {
  const Graph graph =
      simplified(graph_of({input}, [&](In in) { return formula(in[0]); }), contract);
  Names names;
  for (const Node& node : graph.nodes()) names.push_back(node.op.name());
  return join(names, " ");
}

Wire uniform(const Wire& x, Shape shape, double value) {
  return x.constant(Tensor::filled({x.dtype(), std::move(shape)}, value));
}

TEST_CASE("neutral operands go") {
  const Tensor x = f32({1, 2});
  CHECK(ops_left(x, [](Wire w) { return ((w + 0) * 1 - 0) / 1; }).empty());
  CHECK(ops_left(x, [](Wire w) { return w.scalar(1) * (uniform(w, {2}, -0.0) + w); }).empty());
  CHECK(ops_left(x, [](Wire w) { return w.scalar(0) - (w.scalar(0) - w); }).empty());
  CHECK(ops_left(x, [](Wire w) { return w.scalar(0) - w; }) == "Neg");
}

TEST_CASE("a dropped operand's shape stays") {
  CHECK(ops_left(f32({1, 2}), [](Wire w) { return w + uniform(w, {3, 1}, 0); }) == "Expand");
}

TEST_CASE("what would change a result is left alone") {
  const Tensor x = f32({1, 2});
  CHECK(ops_left(x, [](Wire w) { return w * 0; }) == "Mul");
  CHECK(ops_left(x, [](Wire w) { return 1 / w; }) == "Div");
  CHECK(ops_left(x, [](Wire w) { return w + w.numbers({2}, {0, 1}); }) == "Add");
  CHECK(ops_left(x, [](Wire w) { return w.cast(DType::F16).cast(DType::F32); }) == "Cast Cast");
  CHECK(ops_left(vector_of(DType::U8, {1}), [](Wire w) { return w.scalar(0) - w; }) == "Sub");
}

TEST_CASE("an input's elements are never looked at") {
  CHECK(ops_left(f32({0, 0}), [](Wire w) { return w + w; }) == "Add");
}

TEST_CASE("division by a power of two gets cheaper") {
  const auto divided = [](DType dtype, double divisor) {
    return ops_left(vector_of(dtype, {1}), [&](Wire w) { return w / divisor; });
  };
  CHECK(divided(DType::F32, -0.25) == "Mul");
  CHECK(divided(DType::F32, 3) == "Div");
  CHECK(divided(DType::F32, INFINITY) == "Div");
  CHECK(divided(DType::F16, 0x1p14) == "Mul");
  CHECK(divided(DType::F16, 0x1p15) == "Div");   // The reciprocal is subnormal.
  CHECK(divided(DType::F16, 0x1p-16) == "Div");  // The reciprocal overflows.
  CHECK(divided(DType::U32, 8) == "BitShift");
  CHECK(divided(DType::I32, 8) == "BitShift BitwiseAnd Add BitShift");
  CHECK(divided(DType::I32, -8) == "Div");
}

TEST_CASE("algebra depends on the dtype and the contract") {
  const auto thirds = [](Wire w) { return w / 3; };
  CHECK(ops_left(f32({1}), thirds, "cpu") == "Div");
  CHECK(ops_left(f32({1}), thirds, "portable") == "Mul");

  const auto first_operand = [](const Tensor& x, std::string_view contract) {
    const Graph graph = simplified(graph_of({x}, [](In in) { return (in[0] + 3) + 4; }), contract);
    return graph.value(graph.nodes().back().operands[0]).role;
  };
  CHECK(first_operand(f32({1}), "cpu") == Role::Result);
  CHECK(first_operand(f32({1}), "portable") == Role::Input);
  CHECK(first_operand(i32({1}), "strict") == Role::Input);

  CHECK(ops_left(i32({1}), [](Wire w) { return w * 0; }) == "Expand");
  CHECK(ops_left(f32({1}), [](Wire w) { return w.then(Op::Sub, {w}); }) == "Sub");
  CHECK(ops_left(f32({1}), [](Wire w) { return w.cast(DType::F64).cast(DType::F32); }).empty());
  CHECK(ops_left(i32({1}), [](Wire w) { return w.cast(DType::U64).cast(DType::F32); }) ==
        "Cast Cast");
}

TEST_CASE("equal nodes merge, and only they") {
  const Tensor x = Tensor::filled({DType::F32, {2, 2}}, 1);
  const auto two_sums = [](int64_t second_axis) {
    return [=](Wire w) {
      return w.reduce(Op::ReduceSum, {0}, false) + w.reduce(Op::ReduceSum, {second_axis}, false);
    };
  };
  CHECK(ops_left(x, two_sums(0)) == "ReduceSum Add");
  CHECK(ops_left(x, two_sums(1)) == "ReduceSum ReduceSum Add");
  CHECK(ops_left(x, [](Wire w) { return (w * 3) + (w * 3); }) == "Mul Add");
}

TEST_CASE("a quantised product runs on integers where the contract allows") {
  const Graph graph = graph_of({Tensor::filled({DType::U8, {2, 2}}, 1)}, [](In in) {
    const Wire scale = in[0].constant(Tensor::scalar(DType::F32, 0.3));
    const Wire x = in[0].then(Op::DequantizeLinear, {scale});
    return x.then(Op::MatMul, {x}).then(Op::QuantizeLinear, {scale});
  });
  const auto product_dtype = [&](std::string_view contract) {
    const Graph lowered = simplified(graph, contract);
    const auto is_product = [](const Node& node) { return node.op.is(Op::MatMul); };
    return lowered.type(std::ranges::find_if(lowered.nodes(), is_product)->results[0]).dtype;
  };
  CHECK(product_dtype("portable") == DType::I32);
  CHECK(product_dtype("cpu") == DType::F32);
}

TEST_CASE("views merge or go") {
  const Tensor x = Tensor::filled({DType::F32, {2, 3, 4}}, 1);
  CHECK(ops_left(x, [](Wire w) { return w.reshape({24}).reshape({6, 4}); }) == "Reshape");
  CHECK(ops_left(x, [](Wire w) { return w.reshape({24}).reshape({2, 3, 4}); }).empty());
  CHECK(ops_left(x, [](Wire w) { return w.transpose({1, 2, 0}).transpose({2, 0, 1}); }).empty());
  CHECK(ops_left(x, [](Wire w) { return w.slice(1, 0, 99); }).empty());
  CHECK(ops_left(x, [](Wire w) {
          return w.then(Op::Slice, {},
                        {{"starts", Ints{-1}}, {"ends", Ints{-9}}, {"steps", Ints{-1}}});
        }) == "Slice");

  const Graph merged = simplified(
      graph_of({x}, [](In in) { return in[0].transpose({1, 0, 2}).transpose({0, 2, 1}); }));
  REQUIRE(merged.nodes().size() == 1);
  CHECK(merged.nodes()[0].op.ints("perm") == Ints{1, 2, 0});
}

TEST_CASE("dead nodes go, and unused inputs stay") {
  const Graph graph = simplified(graph_of({f32({1}), f32({2})}, [](In in) {
    in[0].then(Op::Exp);
    return in[1];
  }));
  CHECK(graph.nodes().empty());
  CHECK(graph.inputs().size() == 2);
}

TEST_CASE("faults are found by name") {
  CHECK(parse_fault("") == Fault::None);
  for (const FaultInfo& info : all_faults()) CHECK(parse_fault(info.name) == info.fault);
  CHECK_THROWS_WITH(parse_fault("div-by-shif"), mentions("did you mean \"div-by-shift\""));
}

}  // namespace
}  // namespace tgauge::testing
