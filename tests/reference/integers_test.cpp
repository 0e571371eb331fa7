#include "tests/reference/support.h"

namespace tgauge::testing {
namespace {

constexpr double kLeastI32 = -0x1p31;

std::string of(std::string_view op, const std::vector<Tensor>& operands, Attrs attrs = {}) {
  return permitted(single_op(op, operands, std::move(attrs)), portable());
}

Tensor u8(const Reals& values) { return vector_of(DType::U8, values); }

Tensor wide(DType dtype, Wide value) {
  return Tensor::from_integers({dtype, {1}}, std::span(&value, 1));
}

TEST_CASE("integer arithmetic wraps") {
  CHECK(of("Add", {u8({200}), u8({100})}) == "44");
  CHECK(of("Sub", {u8({1}), u8({2})}) == "255");
  CHECK(of("Mul", {i32({65'536, 46'341}), i32({65'536, 46'341})}) == "0; -2147479015");
  CHECK(of("Neg", {i32({kLeastI32})}) == "-2147483648");
  CHECK(of("Abs", {vector_of(DType::I8, {-128})}) == "-128");
  CHECK(of("ReduceSum", {i32({0x1p30, 0x1p30})}) == "-2147483648");
  CHECK(of("Cast", {i32({-1, 257})}, {{"to", "u8"}}) == "255; 1");
  CHECK(of("BitShift", {u8({0b11000001}), u8({1})}, {{"direction", "LEFT"}}) == "130");
  // (2^64 - 1)^2 = 2^128 - 2^65 + 1
  const Tensor most = wide(DType::U64, highest(DType::U64));
  CHECK(of("Mul", {most, most}) == "1");
}

TEST_CASE("64-bit integers keep every digit") {
  const Tensor odd = wide(DType::I64, (Wide{1} << 53U) + 1);
  CHECK(of("Add", {odd, wide(DType::I64, 2)}) == "9007199254740995");
  CHECK(of("Less", {wide(DType::I64, Wide{1} << 53U), odd}) == "true");
  CHECK(of("Pow", {wide(DType::I64, 3), wide(DType::I64, 39)}) == "4052555153018976267");
}

TEST_CASE("division truncates, and a remainder takes the sign that fmod asks for") {
  const std::vector operands{i32({7, -7, 7, -7}), i32({2, 2, -2, -2})};
  CHECK(of("Div", operands) == "3; -3; -3; 3");
  CHECK(of("Mod", operands) == "1; 1; -1; -1");
  CHECK(of("Mod", operands, {{"fmod", 1}}) == "1; -1; 1; -1");
}

/// Why a graph is undefined, which both tiers must find.
std::string undefined(const Graph& graph, const Contract& contract = portable()) {
  CHECK_THROWS_AS(fast_expectations(graph, contract), Undefined);
  try {
    return "defined as " + permitted(graph, contract);
  } catch (const Undefined& cause) {
    return (cause.certain ? "certain: " : "possible: ") + std::string(cause.what());
  }
}

TEST_CASE("each undefined input is refused with its cause") {
  const auto refused = [](std::string_view op, const std::vector<Tensor>& operands, Attrs attrs,
                          const std::string& cause) {
    CHECK_THAT(undefined(single_op(op, operands, std::move(attrs))),
               mentions("certain: ") && mentions(std::string(op)) && mentions(cause));
  };
  refused("Div", {i32({1}), i32({0})}, {}, "by zero");
  refused("Mod", {i32({1}), i32({0})}, {}, "by zero");
  refused("Div", {i32({kLeastI32}), i32({-1})}, {}, "divides -2147483648 by -1");
  refused("Mod", {i32({kLeastI32}), i32({-1})}, {}, "divides -2147483648 by -1");
  for (const double value : {256.0, -1.0, kInf, kNan})
    refused("Cast", {f32({value})}, {{"to", "u8"}}, "can't hold it");
  refused("Cast", {f32({0x1p63})}, {{"to", "i64"}}, "can't hold it");
  refused("Gather", {f32({1, 2}), i32({2})}, {}, "the index 2 is out of range");
  refused("GatherElements", {f32({1, 2}), i32({-3})}, {}, "the index -3 is out of range");
  refused("ScatterElements", {f32({1, 2}), i32({2}), f32({0})}, {}, "out of range");
  refused("ScatterElements", {f32({1, 2}), i32({1, -1}), f32({3, 4})}, {}, "two updates");
  refused("BitShift", {u8({1}), u8({8})}, {{"direction", "RIGHT"}}, "by 8 bits");
  refused("Pow", {i32({2}), i32({-1})}, {}, "negative exponent");
  refused("Pow", {i32({2}), i32({31})}, {}, "overflows i32");
  for (const std::string_view op : {"ReduceMean", "ReduceL1", "ReduceL2", "ReduceSumSquare"})
    refused(op, {i32({0x1p30, 0x1p30})}, {}, "overflows i32");
}

TEST_CASE("the inputs next to the undefined ones are defined") {
  CHECK(of("Div", {i32({kLeastI32 + 1}), i32({-1})}) == "2147483647");
  CHECK(of("Cast", {f32({255.9, -0.9})}, {{"to", "u8"}}) == "255; 0");
  CHECK(of("Cast", {f32({-0x1p63})}, {{"to", "i64"}}) == "-9223372036854775808");
  CHECK(of("Gather", {f32({1, 2}), i32({1, -2})}) == "2; 1");
  CHECK(of("ScatterElements", {f32({1, 2}), i32({1, -1}), f32({3, 4})}, {{"reduction", "add"}}) ==
        "1; 9");
  CHECK(of("BitShift", {u8({128}), u8({7})}, {{"direction", "RIGHT"}}) == "1");
  CHECK(of("Pow", {i32({-2, 0}), i32({31, 0})}) == "-2147483648; 1");
}

TEST_CASE("a case that only some legal roundings make undefined isn't certain to be") {
  // 2^24 + 1 - 2^24 is 0 in f32 and 1 in a wider type.
  const Graph graph = graph_of({f32({0x1p24}), i32({6})},
                               [](In x) { return x[1] / ((x[0] + 1) - x[0]).cast(DType::I32); });
  CHECK_THAT(undefined(graph, strict()), mentions("certain: "));
  CHECK_THAT(undefined(graph, portable()), mentions("possible: "));
}

}  // namespace
}  // namespace tgauge::testing
