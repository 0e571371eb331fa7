#include "backends/cpu/jit.h"
#include "backends/cpu/launch.h"
#include "backends/interpreter/interpreter.h"
#include "lowering/pipeline.h"
#include "targets/run_error.h"
#include "tests/support/catch.h"
#include "tests/support/targets.h"

namespace tgauge::testing {
namespace {

using namespace loops;
using In = const Wires&;

void expect_fault(std::string_view fault, const Graph& graph, const std::string& right,
                  const std::string& wrong) {
  for (const std::string_view name : kBuiltinTargets) {
    INFO(fault << " on " << name);
    CHECK(text_of(run_on(name, graph)) == right);
    const auto compiler = make_compiler({std::string(name), std::string(fault)});
    // Twice, since the worker must survive what it has caught.
    CHECK_THAT(text_of(compiler->answer({graph})), mentions(wrong));
    CHECK_THAT(text_of(compiler->run_once({graph}, {contract_named("strict")}).result),
               mentions(wrong));
  }
}

TEST_CASE("a planted fault fires on every built-in target") {
  expect_fault("sub-from-zero",
               graph_of({vector_of(DType::U8, {1})}, [](In in) { return in[0].scalar(0) - in[0]; }),
               "u8[1] 255", "u8[1] 1");
  expect_fault("transpose-merge-order",
               graph_of({tensor(DType::I32, {1, 2, 3}, {1, 2, 3, 4, 5, 6})},
                        [](In in) { return in[0].transpose({1, 0, 2}).transpose({0, 2, 1}); }),
               "i32[2,3,1] 1 2 3 4 5 6", "i32[2,3,1] 1 4 2 5 3 6");
  expect_fault("div-by-shift", graph_of({i32({-7})}, [](In in) { return in[0] / 2; }), "i32[1] -3",
               "i32[1] -4");
  expect_fault("max-from-zero", single_op("ReduceMax", {f32({-2, -1})}), "f32[1] -1", "f32[1] 0");
  expect_fault(
      "max-from-zero",
      single_op("MaxPool", {tensor(DType::F32, {1, 1, 2}, {-2, -1})}, {{"kernel_shape", Ints{2}}}),
      "f32[1,1,1] -1", "f32[1,1,1] 0");
  expect_fault("concat-overrun", single_op("Concat", {f32({1}), f32({2, 3})}, {{"axis", 0}}),
               "f32[3] 1 2 3", "memory-error: v0 (Concat)");
}

template <class Run>
std::string outcome(const Run& run) {
  try {
    return text_of(run());
  } catch (const RunError& error) {
    return text_of(error.failure());
  }
}

Store& store_of(For& loop) { return std::get<Store>(loop.body[0].kind); }

TEST_CASE("misuse of memory is caught") {
  const Graph graph = graph_of({i32({1, 2, 3})}, [](In in) { return -in[0].then(Op::Abs); });
  Program program = lower(graph, {.contract = contract_named("strict"), .last = Stage::Loops});
  auto& first = std::get<For>(program.kernels[0].body[0].kind);
  auto& second = std::get<For>(program.kernels[1].body[0].kind);
  std::string interpreted;
  std::string compiled;

  SECTION("a read before the start") {
    store_of(first).value = {DType::I32, {Element{program.inputs[0], {counter(first.id) - 1}}}};
    interpreted = "v0 (Abs): the read of x0[-1] is outside i32[3]";
    compiled = "v0 (Abs): an access lands before the start of x0, which has 3 elements";
  }
  SECTION("a write past the end") {
    store_of(second).element.indices[0] = counter(second.id) + 1;
    interpreted = "v1 (Neg): the write to v1[3] is outside i32[3]";
    compiled = "v1 (Neg): an access lands past the end of v1, which has 3 elements";
  }
  SECTION("a write before the start") {
    store_of(second).element.indices[0] = counter(second.id) - 1;
    interpreted = "v1 (Neg): the write to v1[-1] is outside i32[3]";
    compiled = "a write lands before the start of v1";
  }
  SECTION("an output that is left short") {
    second.extent = 2;
    interpreted = compiled = "the output v1[2] is never written";
  }
  SECTION("a temporary that is left short") {
    first.extent = 2;
    interpreted = "v1 (Neg): the read of v0[2] comes before any write to it";
    compiled = "the output v1[2] depends on memory that was never written";
  }

  const std::vector<Tensor> inputs = graph.input_data();
  CHECK(outcome([&] { return interpret(program, inputs); }) == "memory-error: " + interpreted);
  for (const int level : {0, 3}) {
    const cpu::Executable executable(program, level);
    CHECK(outcome([&] { return cpu::launch(program, executable.entry(), inputs); }) ==
          "memory-error: " + compiled);
  }
}

TEST_CASE("threads that share an element, or stray, are caught") {
  const Graph graph = single_op("Neg", {i32({1, 2, 3})});
  Program program = lower(graph, {contract_named("strict")});
  auto& loop = std::get<For>(program.kernels[0].body[0].kind);
  loop.is_parallel = true;

  store_of(loop).element.indices[0] = loops::index(0);
  CHECK_THAT(outcome([&] { return interpret(program, graph.input_data()); }),
             mentions("memory-error: v0 (Neg): the write to v0[0] races with another thread"));

  store_of(loop).element.indices[0] = counter(loop.id) + 1;
  const cpu::Executable executable(program, 0);
  CHECK_THAT(outcome([&] { return cpu::launch(program, executable.entry(), graph.input_data()); }),
             mentions("memory-error: v0 (Neg): an access lands past the end of v0"));
}

TEST_CASE("machine code can't write to an input") {
  const Graph graph = single_op("Neg", {i32({1, 2})});
  Program program = lower(graph, {contract_named("strict")});
  store_of(std::get<For>(program.kernels[0].body[0].kind)).element.buffer = program.inputs[0];
  const cpu::Executable executable(program, 0);
  CHECK_THROWS_WITH(cpu::launch(program, executable.entry(), graph.input_data()),
                    mentions("x0, which is read-only"));
}

TEST_CASE("a result that looks like poison is no error") {
  CHECK(text_of(run_on("cpu:O0", single_op("Abs", {vector_of(DType::U8, {0xa5, 0x5a})}))) ==
        "u8[2] 165 90");
}

TEST_CASE("a module that LLVM's verifier refuses is a compile error") {
  Program program = lower(single_op("Neg", {i32({1, 2})}), {contract_named("strict")});
  const Expr one = literal(DType::I32, 1);
  Stmt& stmt = std::get<For>(program.kernels[0].body[0].kind).body[0];
  stmt = {If{one, {stmt}}};
  CHECK_THAT(outcome([&] { return RunFailure{Verdict::Pass, cpu::llvm_text(program, 0)}; }),
             mentions("compile-error: LLVM failed to verify"));
}

}  // namespace
}  // namespace tgauge::testing
