#include "tests/gpu/support.h"

namespace tgauge::testing {
namespace {

using enum StepKind;

Graph product(DType dtype, int64_t rows, int64_t depth, int64_t columns) {
  return single_op("MatMul", {varied(dtype, {rows, depth}), varied(dtype, {depth, columns})});
}

/// Blocks of `tile` by `tile`, which go through the depth in slabs.
Steps in_tiles(int64_t tile, int64_t slab, const Steps& more) {
  Steps steps = {{Tile, "v0", {"i0", "i1"}, {tile, tile}, true},
                 {Split, "v0", {"r0"}, {slab}, true},
                 {Reorder, "v0", {"r0o", "i0i", "i1i", "r0i"}},
                 {Blocks, "v0", {"i1o"}}};
  steps.insert(steps.end(), more.begin(), more.end());
  return steps;
}

Step staged(StepKind kind, const std::string& value, const std::string& loop, Ints sizes = {}) {
  return {kind, "v0", {loop}, std::move(sizes), false, value};
}

TEST_CASE("a last block that isn't full stays in bounds") {
  const int64_t size = GENERATE(1, 31, 128, 1001);
  expect_pass(single_op("Neg", {varied(DType::I8, {size})}), {{Threads, "v0", {}, {64}}});
}

TEST_CASE("libdevice's functions are within the contract") {
  const DType dtype = GENERATE(DType::F16, DType::BF16, DType::F32, DType::F64);
  const Tensor x = vector_of(dtype, {0.001953125, 0.125, 0.5, 0.75, 0.9375});
  for (const char* op :
       {"Exp", "Log", "Sin", "Cos", "Atan", "Asin", "Acos", "Tanh", "Erf", "Sqrt"}) {
    INFO(op << " in " << to_string(dtype));
    expect_pass(single_op(op, {x}), {});
  }
  expect_pass(single_op("Pow", {x, x}), {});
  expect_pass(single_op("Sin", {vector_of(DType::F32, {1e6, -0x1p100})}), {});
}

TEST_CASE("a block reduces with shuffles") {
  const DType dtype = GENERATE(DType::F32, DType::F64, DType::F16, DType::I32, DType::I64);
  const int64_t threads = GENERATE(32, 96);
  const Graph graph = single_op(dtype == DType::F16 ? "ReduceMax" : "ReduceSum",
                                {varied(dtype, {3, 200})}, {{"axes", Ints{1}}});
  expect_pass(graph, {{Shuffle, "v0", {"r0"}}, {Threads, "v0", {}, {threads}}}, {"shuffles"});
}

TEST_CASE("a fused kernel has a barrier between a row's total and its use") {
  const Graph graph = graph_of({varied(DType::F32, {5, 70})}, [](In x) {
    return x[0] - x[0].then(Op::ReduceMax, {}, {{"axes", Ints{1}}});
  });
  expect_pass(graph, {{Fuse, "v0"}, {Shuffle, "v0", {"r0"}}}, {"shuffles", "barriers"});
}

TEST_CASE("a scatter's updates meet in atomics") {
  const DType dtype = GENERATE(DType::F32, DType::F64, DType::I32, DType::I64);
  const std::string reduction = GENERATE("add", "max", "min");
  const Graph graph = single_op(
      "ScatterElements", {varied(dtype, {7}), varied(DType::I64, {300}), varied(dtype, {300})},
      {{"reduction", reduction}});
  expect_pass(graph, {{Atomic, "v0", {"r0"}}}, {"atomics"});
}

TEST_CASE("tiles of a product go through shared memory") {
  expect_pass(product(DType::F32, 40, 37, 21),
              in_tiles(16, 8, {staged(Promote, "x0", "r0o"), staged(Promote, "x1", "r0o")}),
              {"shared memory", "barriers"});
}

TEST_CASE("tensor cores multiply halves of any shape") {
  const DType dtype = GENERATE(DType::F16, DType::BF16);
  const Graph graph = GENERATE_COPY(product(dtype, 2, 3, 2), product(dtype, 37, 19, 21),
                                    product(dtype, 150, 16, 140));
  expect_pass(graph, {{Mma, "v0"}}, {"mma"});
}

TEST_CASE("the copy engine feeds tensor cores in a pipeline, with each swizzle") {
  const int64_t swizzle = GENERATE(16, 32, 64, 128);
  const int64_t stages = GENERATE(1, 2);
  const std::string feature = swizzle == 16
                                  ? "TMA loads, no swizzle"
                                  : "TMA loads, " + std::to_string(swizzle) + "-byte swizzle";
  expect_pass(product(DType::F16, 70, 200, 72),
              in_tiles(64, 64,
                       {staged(Tma, "x0", "r0o", {stages, swizzle}),
                        staged(Tma, "x1", "r0o", {stages, swizzle}),
                        {Mma, "v0"}}),
              {"mma", "ldmatrix", feature});
}

TEST_CASE("the copy engine stores tiles, and clips them") {
  const DType dtype = GENERATE(DType::I8, DType::F16, DType::F32, DType::F64);
  const int64_t swizzle = GENERATE(16, 32, 128);
  expect_pass(single_op("Neg", {varied(dtype, {21, 80})}),
              {{Tile, "v0", {"i0", "i1"}, {8, 64}, true},
               staged(Tma, "x0", "i1o", {1, swizzle}),
               staged(Tma, "v0", "i1o", {1, swizzle})},
              {"shared memory"});
}

TEST_CASE("the copy engine stores no row that ends inside a chunk of 16 bytes") {
  const auto refusal_for = [](int64_t size) {
    const Steps steps = {
        {Split, "v0", {"i0"}, {32}, true}, {Blocks, "v0", {"i0o"}}, staged(Tma, "v0", "i0o")};
    const Outcome outcome =
        gpu_checker().check({single_op("Neg", {varied(DType::F32, {size})}), {.steps = steps}});
    CHECK(to_string(outcome.verdict) == "pass");
    std::string refusals;
    for (const Decision& decision : outcome.decisions) refusals += decision.refusal;
    return refusals;
  };
  CHECK_THAT(refusal_for(37), mentions("would overrun its rows of 148"));
  CHECK_THAT(refusal_for(36), !mentions("overrun"));
}

TEST_CASE("a pipeline that runs again keeps count of its phases") {
  const Graph graph =
      single_op("ReduceSum", {varied(DType::F32, {2, 6, 100})}, {{"axes", Ints{2}}});
  expect_pass(graph,
              {{Split, "v0", {"r0"}, {20}}, {Blocks, "v0", {"i0"}}, staged(Tma, "x0", "r0o", {3})},
              {"TMA pipelines"});
}

TEST_CASE("streams wait for each other, also before a storage is reused") {
  const Graph graph = graph_of({varied(DType::F32, {40, 40})}, [](In x) {
    const Wire a = -x[0];
    const Wire b = a.then(Op::MatMul, {x[0]});
    return b + x[0].then(Op::Abs).then(Op::MatMul, {x[0]});
  });
  expect_pass(graph, {{Stream, "v1", {}, {2}}, {Stream, "v3", {}, {3}}}, {"more streams"});
}

TEST_CASE("a kernel's fault is a finding, and the next case runs") {
  Checker checker = gpu_checker("dropped-capture");
  const Graph captures =
      graph_of({f32({1, 2})}, [](In x) { return x[0] + x[0].constant(f32({3, 4})); });
  CHECK(to_string(checker.check({captures}).verdict) == "memory-error");
  CHECK(to_string(checker.check({single_op("Neg", {f32({1, 2})})}).verdict) == "pass");
}

TEST_CASE("a wrong layout in registers is a wrong result") {
  const Graph graph = product(DType::F16, 32, 64, 32);
  CHECK(to_string(gpu_checker("fragment-order").check({graph, {.steps = {{Mma, "v0"}}}}).verdict) ==
        "mismatch");
}

}  // namespace
}  // namespace tgauge::testing
