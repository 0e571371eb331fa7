#include <cmath>

#include "ir/base/error.h"
#include "ir/base/limits.h"
#include "ir/graph/printer.h"
#include "ir/graph/rewriter.h"
#include "ir/graph/verifier.h"
#include "tests/support/cases.h"
#include "tests/support/catch.h"

namespace tgauge::testing {
namespace {

using enum DType;

Tensor zeros(Shape shape, DType dtype = F32) {
  return Tensor::filled({dtype, std::move(shape)}, 0);
}

/// One node, and what a test expects to read about it.
struct Example {
  std::string_view op;
  std::vector<Tensor> operands;
  Attrs attrs;
  std::string expected;

  Graph graph() const { return single_op(op, operands, attrs); }
};

std::string output_types(const Graph& graph) {
  std::vector<std::string> types;
  for (const TensorType& type : graph.types(graph.outputs())) types.push_back(to_string(type));
  return join(types, " ");
}

TEST_CASE("floats round to nearest, with ties to even") {
  CHECK(nearest_in(F16, 2049) == 2048);
  CHECK(nearest_in(F16, 2051) == 2052);
  CHECK(nearest_in(F16, 65519) == 65504);
  CHECK(nearest_in(F16, 65520) == INFINITY);
  CHECK(nearest_in(F16, 0x1p-25) == 0);
  CHECK(nearest_in(BF16, 257) == 256);
  // Rounding through f32 would land on the tie, and then go down.
  CHECK(nearest_in(BF16, 257 + 0x1p-30) == 258);
}

TEST_CASE("tensors hold bits") {
  CHECK(f32({-0.0}) != f32({0.0}));
  CHECK(f32({NAN}) == f32({NAN}));
  CHECK(Tensor::from_ints({200}, I8).integer(0) == -56);
  CHECK(Tensor::from_ints({-1}, U64).text(0) == "18446744073709551615");
  CHECK(Tensor({Bool, {1}}, "\x07") == vector_of(Bool, {1}));
  CHECK(Tensor::filled({F32, {3}}, 2) == f32({2, 2, 2}));
  CHECK(f32({1, 2, 3}).picked({2}, Ints{2, 0}) == f32({3, 1}));
  CHECK_THROWS_WITH(Tensor({F32, {2}}, "1234"), mentions("takes 8 bytes"));
}

TEST_CASE("shapes are checked before their dims are multiplied") {
  CHECK_NOTHROW(check_shape(Shape{limits::kTensorElements}));
  CHECK_THROWS_WITH(check_shape(Shape{int64_t{1} << 32, int64_t{1} << 32}), mentions("limit"));
  CHECK_THROWS_WITH(check_shape(Shape{0, INT64_MAX}), mentions("limit"));
  CHECK_THROWS_WITH(check_shape(Shape(limits::kRank + 1, 1)), mentions("rank"));
  CHECK_THROWS_WITH(check_shape(Shape{2, -1}), mentions("negative"));
}

TEST_CASE("every op is either a primitive or a composite, and has a type rule") {
  for (const OpDef* def : all_ops()) {
    INFO(def->name);
    CHECK(def->primitive.has_value() != (def->expand != nullptr));
    CHECK(def->infer != nullptr);
    CHECK(&parse_op(lowercase(def->name)) == def);
  }
  CHECK_THROWS_WITH(parse_op("MatMull"), mentions("did you mean \"MatMul\""));
  CHECK_THROWS_AS(parse_op("BelowMax"), InputError);
}

TEST_CASE("ops infer their result types, and expansions agree") {
  const Tensor image = zeros({1, 4, 5, 5});
  const std::vector<Example> examples = {
      {"Add", {zeros({2, 1, 3}), zeros({0, 1})}, {}, "f32[2,0,3]"},
      {"Greater", {zeros({2}, I8), zeros({}, I8)}, {}, "bool[2]"},
      {"Cast", {zeros({2})}, {{"to", "uint8"}}, "u8[2]"},
      {"Reshape", {image}, {{"shape", Ints{0, -1, 5}}}, "f32[1,20,5]"},
      {"Reshape", {zeros({2, 0})}, {{"shape", Ints{0, 7}}, {"allowzero", 1}}, "f32[0,7]"},
      {"Squeeze", {zeros({1, 2, 1})}, {}, "f32[2]"},
      {"Unsqueeze", {zeros({2})}, {{"axes", Ints{-1, 0}}}, "f32[1,2,1]"},
      {"Flatten", {image}, {{"axis", 4}}, "f32[100,1]"},
      {"Slice",
       {zeros({7})},
       {{"starts", Ints{-1}}, {"ends", Ints{INT64_MIN}}, {"steps", Ints{-3}}},
       "f32[3]"},
      {"Split", {zeros({7})}, {{"num_outputs", 3}}, "f32[3] f32[3] f32[1]"},
      {"Pad", {zeros({4, 4})}, {{"pads", Ints{-1, 3}}, {"axes", Ints{1}}}, "f32[4,6]"},
      {"Tile", {zeros({2, 3})}, {{"repeats", Ints{0, 2}}}, "f32[0,6]"},
      {"DepthToSpace", {image}, {{"blocksize", 2}}, "f32[1,1,10,10]"},
      {"Resize", {image}, {{"scales", Reals{1, 1, 0.5, 1.5}}}, "f32[1,4,2,7]"},
      {"Gather", {image, zeros({2, 3}, I32)}, {{"axis", 1}}, "f32[1,2,3,5,5]"},
      {"GatherND", {image, zeros({1, 3, 2}, I64)}, {{"batch_dims", 1}}, "f32[1,3,5]"},
      {"ReduceMean", {image}, {{"axes", Ints{-1, 1}}, {"keepdims", 0}}, "f32[1,5]"},
      {"ReduceL1", {image}, {{"noop_with_empty_axes", 1}}, "f32[1,4,5,5]"},
      {"ArgMax", {image}, {{"axis", 1}}, "i64[1,1,5,5]"},
      {"MatMul", {zeros({5}), image}, {}, "f32[1,4,5]"},
      {"Gemm", {zeros({3, 2}), zeros({3, 4}), zeros({4})}, {{"transA", 1}}, "f32[2,4]"},
      {"Conv",
       {image, zeros({6, 2, 2, 2})},
       {{"group", 2}, {"dilations", Ints{2, 1}}, {"pads", Ints{0, 1, 0, 0}}},
       "f32[1,6,3,5]"},
      {"ConvTranspose", {image, zeros({4, 1, 3, 3})}, {{"strides", Ints{2, 1}}}, "f32[1,1,11,7]"},
      {"AveragePool",
       {image},
       {{"kernel_shape", Ints{2, 2}}, {"strides", Ints{2, 2}}, {"ceil_mode", 1}},
       "f32[1,4,3,3]"},
      {"LayerNormalization", {zeros({2, 3}, F16), zeros({3}, F16)}, {}, "f16[2,3]"},
      {"QuantizeLinear", {image, zeros({4}), zeros({4}, I8)}, {}, "i8[1,4,5,5]"},
      {"MatMulInteger", {zeros({2, 3}, U8), zeros({3, 4}, I8)}, {}, "i32[2,4]"},
  };
  for (const Example& example : examples) {
    INFO(example.op);
    CHECK(output_types(example.graph()) == example.expected);
    const Graph expanded = without_composites(example.graph());
    CHECK_NOTHROW(verify(expanded));
    CHECK(output_types(expanded) == example.expected);
    for (const Node& node : expanded.nodes()) CHECK(node.op.def().primitive.has_value());
  }
}

TEST_CASE("a broken constraint is named") {
  const Tensor matrix = zeros({2, 3});
  const std::vector<Example> examples = {
      {"Add", {matrix}, {}, "takes 2 operands"},
      {"Add", {matrix, zeros({2})}, {}, "don't broadcast"},
      {"Add", {matrix, zeros({}, F64)}, {}, "Cast one of them"},
      {"Sqrt", {zeros({}, I32)}, {}, "doesn't take i32"},
      {"Reshape", {matrix, zeros({1}, I64)}, {{"shape", Ints{6}}}, "give shape under"},
      {"Reshape", {matrix}, {}, "needs the attribute \"shape\""},
      {"Reshape", {matrix}, {{"shape", Ints{4, -1}}}, "don't fill"},
      {"Softmax", {matrix}, {{"axis", 2}}, "out of range"},
      {"Softmax", {matrix}, {{"axes", 1}}, "did you mean \"axis\""},
      {"Softmax", {matrix}, {{"axis", 0.5}}, "whole number"},
      {"ReduceSum", {matrix}, {{"axes", Ints{1, -1}}}, "listed twice"},
      {"Transpose", {matrix}, {{"perm", Ints{0, 0}}}, "each axis"},
      {"Concat", {matrix, zeros({3, 3})}, {{"axis", 1}}, "differ only on axis 1"},
      {"Expand", {matrix}, {{"shape", Ints{1 << 30, 2, 3}}}, "limit"},
      {"ArgMax", {zeros({0})}, {}, "empty"},
      {"MatMul", {matrix, matrix}, {}, "inner dims"},
      {"Conv", {zeros({1, 2, 4}), zeros({1, 3, 1})}, {}, "channels"},
      {"Pad", {zeros({3})}, {{"pads", Ints{-4, 0}}}, "crop more"},
  };
  for (const Example& example : examples) {
    INFO(example.op);
    CHECK_THROWS_AS(example.graph(), InputError);
    CHECK_THROWS_WITH(example.graph(), mentions(example.expected));
  }
  CHECK_THROWS_AS(single_op("TopK", {matrix}, {{"K", Ints{2}}, {"sorted", 0}}), UnsupportedError);
  const Attrs only_padding{{"kernel_shape", Ints{1}}, {"pads", Ints{1, 0}}};
  CHECK_THROWS_AS(single_op("MaxPool", {zeros({1, 1, 4})}, only_padding), UnsupportedError);
  CHECK_THROWS_AS(single_op("Erf", {zeros({}, I32)}), UnsupportedError);
}

TEST_CASE("a node needs the opset of its op, dtypes, attributes and operands") {
  const Tensor matrix = zeros({2, 3});
  CHECK(first_opset(single_op("Gelu", {matrix})) == 20);
  CHECK(first_opset(single_op("Relu", {zeros({}, I8)})) == 14);
  CHECK(first_opset(single_op("ArgMax", {matrix}, {{"select_last_index", 0}})) == 1);
  CHECK(first_opset(single_op("ArgMax", {matrix}, {{"select_last_index", 1}})) == 12);
  CHECK(first_opset(single_op("Softmax", {matrix}, {{"axis", 0}})) == 13);
  CHECK(first_opset(single_op("Max", {matrix, matrix})) == 1);
  CHECK(first_opset(single_op("Max", {matrix, zeros({3})})) == 8);
  CHECK(first_opset(single_op("Clip", {matrix, zeros({})})) == 11);
  const Attrs past_the_end = {{"kernel_shape", Ints{1}}, {"strides", Ints{2}}, {"ceil_mode", 1}};
  CHECK(first_opset(single_op("MaxPool", {zeros({1, 1, 3})}, past_the_end)) == 10);
  CHECK(first_opset(single_op("MaxPool", {zeros({1, 1, 2})}, past_the_end)) == 22);
  const auto clipped = [](const Wires& in) { return in[0].then(Op::Clip, {in[0].scalar(1)}); };
  CHECK(first_opset(graph_of({matrix}, clipped)) == 1);
}

/// Computes `x + 1` as its output, and `-y` for nothing.
Graph with_dead_node() {
  Builder builder;
  const ValueId x = builder.input(f32({1, 2}), "x");
  const ValueId y = builder.input(f32({3}), "y");
  const ValueId one = builder.constant(Tensor::scalar(F32, 1));
  builder.add(Op::Neg, {y});
  ValueIds sum = builder.add(Operation(Op::Add), {x, one}, {{"sum"}, "adder"});
  return std::move(builder).finish(std::move(sum));
}

TEST_CASE("the printer shows a value or a node a line") {
  CHECK(to_string(with_dead_node()) ==
        "input x: f32[2] = [1, 2]\n"
        "input y: f32[1] = [3]\n"
        "const c0: f32[] = 1\n"
        "v0: f32[1] = Neg(y)\n"
        "sum: f32[2] = Add(x, c0)\n"
        "return sum\n");
  CHECK(preview(zeros({10})) == "[0, 0, 0, 0, 0, 0, 0, 0, ... 2 more]");
  CHECK(describe_node(3, "Div", "a\x1b") == R"(node 3 (Div "a\x1b"))");
}

TEST_CASE("made-up names avoid given ones") {
  Builder builder;
  builder.input(f32({}));
  builder.input(f32({}), "x0");
  builder.input(f32({}), "x0");
  CHECK(value_names(builder.graph()) == std::vector<std::string>{"x1", "x0", "x2"});
}

TEST_CASE("a builder is unchanged by a refused node, and can go back") {
  Builder builder;
  const ValueId x = builder.input(f32({1}));
  CHECK_THROWS_AS(builder.add(Op::Not, {x}), InputError);
  CHECK_THROWS_WITH(builder.add(Operation(Op::Neg), {x}, {{"a", "b"}}), mentions("2 are named"));
  CHECK(builder.graph().values().size() == 1);

  builder.add(Op::Add, {x, builder.constant(f32({2}))});
  builder.truncate(1);
  CHECK(builder.graph().nodes().empty());
  CHECK(builder.graph().leaves() == ValueIds{x});
}

TEST_CASE("rewrites keep names, and drop only what they are told to") {
  const Graph graph = with_dead_node();
  const Graph lean = pruned(graph, UnusedInputs::Drop);
  REQUIRE(lean.nodes().size() == 1);
  CHECK(lean.nodes()[0].name == "adder");
  CHECK(lean.value(lean.outputs()[0]).name == "sum");
  CHECK(lean.input_data() == std::vector{f32({1, 2})});
  CHECK(pruned(graph, UnusedInputs::Keep).inputs().size() == 2);

  const std::vector<Tensor> others = {f32({5, 6}), f32({7})};
  CHECK(with_inputs(graph, others).input_data() == others);

  Rewriter bypass(graph);
  bypass.replace(graph.outputs()[0], bypass[graph.inputs()[0]]);
  const Graph bypassed = std::move(bypass).finish();
  CHECK(to_string(bypassed) == "input x: f32[2] = [1, 2]\nreturn x\n");
}

}  // namespace
}  // namespace tgauge::testing
