#include <cmath>
#include <numbers>

#include "ir/base/error.h"
#include "ir/base/limits.h"
#include "ir/graph/printer.h"
#include "tests/support/catch.h"
#include "tests/support/targets.h"

// Every expected value here was worked out from the op's definition.

namespace tgauge::testing {
namespace {

using enum DType;
using In = const Wires&;

void expect(const Graph& graph, const std::vector<Tensor>& outputs,
            std::string_view contract = "strict") {
  for (const std::string_view target : kBuiltinTargets) {
    INFO(target << "\n" << to_string(graph));
    CHECK(text_of(run_on(target, graph, contract)) == text_of(outputs));
  }
}

void expect(std::string_view op, const std::vector<Tensor>& operands, Attrs attrs,
            const Tensor& output) {
  expect(single_op(op, operands, std::move(attrs)), {output});
}

Tensor exactly(DType dtype, const std::vector<Wide>& values) {
  return Tensor::from_integers({dtype, {std::ssize(values)}}, values);
}

void expect_cast(const Tensor& from, const Tensor& to) {
  expect("Cast", {from}, {{"to", std::string(to_string(to.dtype()))}}, to);
}

TEST_CASE("integer arithmetic wraps and truncates") {
  expect("Add", {exactly(I8, {127, -128}), exactly(I8, {1, -1})}, {}, exactly(I8, {-128, 127}));
  expect("Mul", {exactly(U16, {65535}), exactly(U16, {65535})}, {}, exactly(U16, {1}));
  expect("Abs", {exactly(I8, {-128, -3, 4})}, {}, exactly(I8, {-128, 3, 4}));
  expect("Div", {i32({-7, 7, -8}), i32({2, -2, -3})}, {}, i32({-3, -3, 2}));
  expect("Mod", {i32({-7, 7, 6, -0x1p31}), i32({3, -3, -3, -1})}, {}, i32({2, -2, 0, 0}));
  expect("Mod", {i32({-7, 7}), i32({3, -3})}, {{"fmod", 1}}, i32({-1, 1}));
  expect("Less", {exactly(U64, {1, highest(U64)}), exactly(U64, {2})}, {}, exactly(Bool, {1, 0}));
  expect("BitShift", {i32({-7, 7}), i32({1})}, {{"direction", "RIGHT"}}, i32({-4, 3}));
  expect("BitShift", {exactly(U8, {129}), exactly(U8, {1})}, {{"direction", "LEFT"}},
         exactly(U8, {2}));
  expect(graph_of({i32({-9, -8, -1, 7, -0x1p31})}, [](In in) { return in[0] / 4; }),
         {i32({-2, -2, 0, 1, -0x1p29})});
}

TEST_CASE("an integer power is exact") {
  expect("Pow", {exactly(I64, {3, -2, 0}), i32({39, 3, 0})}, {},
         exactly(I64, {4052555153018976267, -8, 1}));
  expect("Pow", {i32({-1, -1, 2}), f32({1e30, 5, 10})}, {}, i32({1, -1, 1024}));
  expect("Pow", {i32({-1}), exactly(U64, {highest(U64)})}, {}, i32({-1}));
}

TEST_CASE("float arithmetic follows IEEE") {
  expect("Round", {f32({0.5, 1.5, 2.5, -2.5, 2.6})}, {}, f32({0, 2, 2, -2, 3}));
  expect("Floor", {f32({-0.5, 1.5})}, {}, f32({-1, 1}));
  expect("Mod", {f32({-7.5, 7.5, 4}), f32({2, -2, -2})}, {}, f32({0.5, -0.5, 0}));
  expect("Max", {f32({NAN, 1, 1}), f32({1, NAN, 2}), f32({0})}, {}, f32({NAN, NAN, 2}));
  expect("Min", {f32({NAN, 1, 1}), f32({1, NAN, 2})}, {}, f32({NAN, NAN, 1}));
  expect("Pow", {f32({-2, 4}), i32({3, -1})}, {}, f32({-8, 0.25}));
  expect("Add", {vector_of(F16, {2048, 2050, 65504}), vector_of(F16, {1, 1, 16})}, {},
         vector_of(F16, {2048, 2052, INFINITY}));
  expect("Mul", {vector_of(BF16, {0x1p-126, 0x3p-133}), vector_of(BF16, {0.5})}, {},
         vector_of(BF16, {0x1p-127, 0x2p-133}));
}

TEST_CASE("each function is the right one") {
  const std::map<std::string_view, double> at_one_half = {
      {"Sqrt", 0.707107}, {"Exp", 1.648721},  {"Log", -std::numbers::ln2}, {"Sin", 0.479426},
      {"Cos", 0.877583},  {"Atan", 0.463648}, {"Asin", 0.523599},          {"Acos", 1.047198},
      {"Tanh", 0.462117}, {"Erf", 0.520500}};
  for (const auto& [op, value] : at_one_half) {
    expect(op, {vector_of(F16, {0.5})}, {}, vector_of(F16, {value}));
  }
}

TEST_CASE("a cast rounds once") {
  // Each first value lies just above a tie, and would land on the tie in f32.
  expect_cast(
      vector_of(F64, {1 + 0x1p-11 + 0x1p-40, 1 + 0x3p-11 - 0x1p-40, 1 + 0x1p-11, 1e300, NAN}),
      vector_of(F16, {1 + 0x1p-10, 1 + 0x1p-10, 1, INFINITY, NAN}));
  expect_cast(vector_of(F64, {-1 - 0x1p-8 - 0x1p-40, 0x1p-134 + 0x1p-170, 0x1p-134, -1e300, NAN}),
              vector_of(BF16, {-1 - 0x1p-7, 0x1p-133, 0, -INFINITY, NAN}));
  expect_cast(exactly(I32, {(1 << 30) + (1 << 22) + 1}), vector_of(BF16, {0x1p30 + 0x1p23}));
  const Wide above_tie = (Wide{1} << 62) + (Wide{1} << 54) + 1;
  expect_cast(exactly(I64, {above_tie, -above_tie, above_tie - 1, -257}),
              vector_of(BF16, {0x1p62 + 0x1p55, -0x1p62 - 0x1p55, 0x1p62, -256}));
  expect_cast(exactly(U64, {(Wide{1} << 63) + (Wide{1} << 39) + 1, highest(U64)}),
              f32({0x1p63 + 0x1p40, 0x1p64}));
}

TEST_CASE("casts to integers and booleans") {
  expect_cast(f32({-1.9, 1.9}), i32({-1, 1}));
  expect_cast(f32({-0.5, 0x1p63}), exactly(U64, {0, Wide{1} << 63}));
  expect_cast(i32({-1, 256}), exactly(U8, {255, 0}));
  expect_cast(i32({256, 0}), exactly(Bool, {1, 0}));
  expect_cast(vector_of(F16, {NAN, -0.0, 0x1p-24}), exactly(Bool, {1, 0, 1}));
  expect_cast(exactly(Bool, {1, 0}), exactly(I8, {1, 0}));
}

TEST_CASE("elements move") {
  const Tensor x = tensor(I32, {2, 3}, {1, 2, 3, 4, 5, 6});
  expect("Transpose", {x}, {}, tensor(I32, {3, 2}, {1, 4, 2, 5, 3, 6}));
  expect("Sub", {x, tensor(I32, {2, 1}, {1, 4})}, {}, tensor(I32, {2, 3}, {0, 1, 2, 0, 1, 2}));
  expect("Where", {exactly(Bool, {1, 0, 1}), x, i32({9})}, {},
         tensor(I32, {2, 3}, {1, 9, 3, 4, 9, 6}));
  expect("Expand", {i32({1, 2})}, {{"shape", Ints{2, 1}}}, tensor(I32, {2, 2}, {1, 2, 1, 2}));
  expect("Slice", {x}, {{"starts", Ints{1, 2}}, {"ends", Ints{2, -9}}, {"steps", Ints{1, -2}}},
         tensor(I32, {1, 2}, {6, 4}));
  expect("Concat", {tensor(I32, {2, 1}, {7, 8}), tensor(I32, {2, 0}, {}), x}, {{"axis", -1}},
         tensor(I32, {2, 4}, {7, 1, 2, 3, 8, 4, 5, 6}));
  expect("GatherElements", {x, tensor(I64, {2, 2}, {-1, 0, 1, -3})}, {{"axis", 1}},
         tensor(I32, {2, 2}, {3, 1, 5, 4}));
  expect("ScatterElements", {i32({1, 2, 3}), i32({-1, 0}), i32({8, 9})}, {}, i32({9, 2, 8}));
  expect("ScatterElements", {i32({1, 2, 3}), i32({-1, 2}), i32({4, 5})}, {{"reduction", "mul"}},
         i32({1, 2, 60}));
}

TEST_CASE("padding crops first, then repeats") {
  const auto padded = [](const char* mode, Ints pads, const std::vector<double>& values) {
    expect("Pad", {i32({1, 2, 3})}, {{"mode", mode}, {"pads", std::move(pads)}}, i32(values));
  };
  padded("constant", {1, -1}, {0, 1, 2});
  padded("edge", {2, 1}, {1, 1, 1, 2, 3, 3});
  padded("reflect", {5, 3}, {2, 1, 2, 3, 2, 1, 2, 3, 2, 1, 2});
  padded("reflect", {-2, 2}, {3, 3, 3});
  padded("wrap", {4, 1}, {3, 1, 2, 3, 1, 2, 3, 1});
  padded("wrap", {-1, 3}, {2, 3, 2, 3, 2});
  expect("Pad", {i32({}), Tensor::scalar(I32, 7)}, {{"pads", Ints{1, 1}}}, i32({7, 7}));
}

TEST_CASE("reductions") {
  const Tensor x = tensor(F32, {2, 3}, {1, 5, 5, -4, -6, -6});
  expect("ReduceSum", {x}, {{"axes", Ints{0}}, {"keepdims", 0}}, f32({-3, -1, -1}));
  expect("ReduceProd", {x}, {{"axes", Ints{1}}}, tensor(F32, {2, 1}, {25, -144}));
  expect("ReduceMax", {x}, {{"axes", Ints{1}}, {"keepdims", 0}}, f32({5, -4}));
  expect("ReduceMin", {f32({1, NAN, 0})}, {}, f32({NAN}));
  expect("ReduceMax", {f32({})}, {}, f32({-INFINITY}));
  expect("ReduceMin", {exactly(U64, {})}, {}, exactly(U64, {highest(U64)}));
  expect("ReduceMin", {exactly(Bool, {})}, {}, exactly(Bool, {1}));
  expect("ArgMax", {x}, {{"axis", 1}, {"keepdims", 0}}, exactly(I64, {1, 0}));
  expect("ArgMin", {x}, {{"axis", 1}, {"keepdims", 0}, {"select_last_index", 1}},
         exactly(I64, {0, 2}));
  expect("ArgMax", {f32({NAN, NAN})}, {}, exactly(I64, {0}));
  expect("CumSum", {i32({1, 2, 3})}, {{"axis", 0}}, i32({1, 3, 6}));
  expect("CumSum", {i32({1, 2, 3})}, {{"axis", 0}, {"reverse", 1}, {"exclusive", 1}},
         i32({5, 3, 0}));
}

TEST_CASE("sums keep their order and dtype unless the contract says otherwise") {
  Reals terms(64, 1);
  terms.front() = 0x1p24;
  expect("ReduceSum", {f32(terms)}, {}, f32({0x1p24}));
  // Fused, the second product would keep its 2^-24.
  expect("MatMul", {f32({-1, 1 + 0x1p-12}), f32({1, 1 + 0x1p-12})}, {},
         Tensor::scalar(F32, 0x1p-11));
  const Graph halves = single_op("ReduceSum", {vector_of(F16, {2048, 1, 1})});
  expect(halves, {vector_of(F16, {2048})}, "strict");
  expect(halves, {vector_of(F16, {2050})}, "cpu");
}

TEST_CASE("matrix products") {
  const Tensor a = tensor(I32, {2, 2}, {1, 2, 3, 4});
  expect("MatMul", {a, a}, {}, tensor(I32, {2, 2}, {7, 10, 15, 22}));
  expect("MatMul", {a, i32({1, 10})}, {}, i32({21, 43}));
  expect("MatMul", {i32({1, 10}), a}, {}, i32({31, 42}));
  expect("MatMul", {tensor(I32, {2, 1, 2}, {1, 0, 0, 1}), a}, {}, a.reshaped({2, 1, 2}));
  expect("MatMul", {tensor(I32, {1, 0}, {}), tensor(I32, {0, 1}, {})}, {},
         tensor(I32, {1, 1}, {0}));
}

TEST_CASE("windows") {
  const Tensor x = tensor(F32, {1, 2, 3}, {1, 2, 3, 4, 5, 6});
  const Tensor w = tensor(F32, {2, 1, 2}, {1, 10, 100, 1000});
  expect("Conv", {x, w, f32({0.5, 0})}, {{"group", 2}, {"pads", Ints{1, 1}}, {"strides", Ints{3}}},
         tensor(F32, {1, 2, 2}, {10.5, 3.5, 4000, 600}));
  expect("Conv", {x, w.reshaped({1, 2, 2})}, {{"dilations", Ints{2}}},
         tensor(F32, {1, 1, 1}, {6431}));
  // A padded tap is skipped, not multiplied by zero.
  expect("Conv", {tensor(F32, {1, 1, 1}, {2}), tensor(F32, {1, 1, 2}, {INFINITY, 3})},
         {{"pads", Ints{1, 0}}}, tensor(F32, {1, 1, 1}, {6}));
  expect("ConvTranspose", {x, w}, {}, tensor(F32, {1, 1, 4}, {401, 4512, 5623, 6030}));
  expect("ConvTranspose", {x, w}, {{"group", 2}, {"strides", Ints{3}}, {"pads", Ints{1, 3}}},
         tensor(F32, {1, 2, 4}, {10, 0, 2, 20, 4000, 0, 500, 5000}));
  expect("MaxPool", {tensor(I8, {1, 1, 4}, {-5, -3, -4, -9})},
         {{"kernel_shape", Ints{2}}, {"strides", Ints{2}}, {"pads", Ints{1, 0}}, {"ceil_mode", 1}},
         tensor(I8, {1, 1, 3}, {-5, -3, -9}));
}

TEST_CASE("an output may be an input, a constant, a view, empty or repeated") {
  Builder builder;
  const Wire x(builder, builder.input(f32({1, 2})));
  const ValueId negated = (-x).id();
  const ValueIds outputs = {
      x.id(), x.scalar(7).id(), x.reshape({2, 1}).id(), x.slice(0, 0, 0).id(), negated, negated};
  expect(std::move(builder).finish(outputs),
         {f32({1, 2}), Tensor::scalar(F32, 7), tensor(F32, {2, 1}, {1, 2}), f32({}), f32({-1, -2}),
          f32({-1, -2})});
}

/// Adds each call of `op` that is legal on operands of `dtype` among a few plain candidates.
void add_calls(Builder& builder, const OpDef& op, DType dtype, ValueIds& results) {
  Reals values(2 * 2 * 19);
  for (size_t i = 0; i < values.size(); ++i) values[i] = static_cast<double>(i % 7) * 0.7 + 1;
  const ValueId x = builder.input(tensor(dtype, {2, 2, 19}, values));
  const ValueId column = builder.input(tensor(dtype, {2, 2, 1}, {1, 3.3, 2, 1.1}));
  const ValueId row = builder.input(tensor(dtype, {19}, Reals(19, 1.3)));
  const ValueId indices = builder.input(tensor(DType::I64, {2, 2, 1}, {0, -1, 1, 0}));
  const ValueId mask = builder.input(tensor(Bool, {2, 1}, {1, 0}));
  std::vector<Attrs> settings = {{},
                                 {{"axis", 2}},
                                 {{"direction", "LEFT"}},
                                 {{"kernel_shape", Ints{3}}},
                                 {{"shape", Ints{1, 2, 2, 19}}},
                                 {{"pads", Ints{0, 1, 2, 0, 0, -3}}},
                                 {{"starts", Ints{1}}, {"ends", Ints{2}}}};
  for (const DType to : kAnyDType.members())
    settings.push_back({{"to", std::string(to_string(to))}});
  for (const Attrs& attrs : settings) {
    for (const ValueIds& operands : std::vector<ValueIds>{
             {x, column}, {x, row}, {x, indices}, {x, indices, column}, {mask, x, row}, {x}}) {
      // Only these are in range as indices, and they would be undefined as integer exponents.
      const bool has_indices = operands.size() > 1 && operands[1] == indices;
      if (has_indices != (op.family == Family::Irregular)) continue;
      try {
        results.push_back(builder.add(Operation(op, attrs), operands).front());
        break;
      } catch (const InputError&) {
        continue;
      }
    }
  }
}

TEST_CASE("the interpreter and LLVM agree on every primitive and dtype") {
  for (const OpDef* op : all_ops()) {
    if (!op->primitive) continue;
    Builder builder;
    ValueIds results;
    for (const DType dtype : (op->dtypes_in(limits::kNewestOpset) & kAnyDType).members()) {
      const size_t before = results.size();
      add_calls(builder, *op, dtype, results);
      INFO(op->name << " on " << to_string(dtype));
      REQUIRE(results.size() > before);
    }
    const Graph graph = std::move(builder).finish(results);
    const RunResult interpreted = run_on("loops", graph);
    INFO(op->name);
    REQUIRE(std::holds_alternative<std::vector<Tensor>>(interpreted));
    CHECK(text_of(run_on("cpu:O0", graph)) == text_of(interpreted));
    CHECK(text_of(run_on("cpu:O2", graph)) == text_of(interpreted));
  }
}

}  // namespace
}  // namespace tgauge::testing
