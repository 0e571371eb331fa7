#include "tests/reference/support.h"

namespace tgauge::testing {
namespace {

/// 2^24 + 1 - 2^24 is 0 in f32 and 1 in a wider type. With excess precision it is [0, 2].
Wire unsure(const Wire& like) { return (like.scalar(0x1p24) + 1) - 0x1p24; }

/// Of a formula on that unsure value and one input.
template <class Formula>
std::string given_unsure(const Tensor& input, const Formula& formula) {
  return permitted(graph_of({input}, [&](In x) { return formula(unsure(x[0]), x[0]); }),
                   strict_with({Term::ExcessPrecision}));
}

std::string of(std::string_view op, const std::vector<Tensor>& operands, Attrs attrs = {}) {
  return permitted(single_op(op, operands, std::move(attrs)), portable());
}

TEST_CASE("a comparison is true, false or either") {
  const auto compared = [](Op op) {
    return given_unsure(f32({-1, 0, 1, 2, 3}),
                        [&](const Wire& u, const Wire& x) { return u.then(op, {x}); });
  };
  CHECK(compared(Op::Less) == "false; false; false or true; false or true; true");
  CHECK(compared(Op::LessOrEqual) == "false; false or true; false or true; true; true");
  CHECK(compared(Op::Equal) == "false; false or true; false or true; false or true; false");
}

TEST_CASE("an unsure condition takes either branch, and a sure one hides the other") {
  CHECK(given_unsure(f32({1, 3}), [](const Wire& u, const Wire& x) {
          return where(u < x, x.scalar(10), x.scalar(kInf));
        }) == "10 or inf; 10");
}

TEST_CASE("steps map the ends of an enclosure") {
  const auto stepped = [](Op op) {
    return given_unsure(f32({0.25, 0.75, -0.25}),
                        [&](const Wire& u, const Wire& x) { return (u * x).then(op); });
  };
  CHECK(stepped(Op::Floor) == "0; [0, 1]; [-1, 0]");
  CHECK(stepped(Op::Ceil) == "[0, 1]; [0, 2]; 0");
  CHECK(stepped(Op::Round) == "0; [0, 2]; 0");
  CHECK(given_unsure(f32({0.25, -0.75}), [](const Wire& u, const Wire& x) {
          return (u * x).cast(DType::I32);
        }) == "0; [-1, 0]");
}

TEST_CASE("ties go to even") {
  CHECK(of("Round", {f32({0.5, 1.5, 2.5, -2.5})}) == "0; 2; 2; -2");
  const Graph narrowed = single_op("Cast", {f32({2049, 2051})}, {{"to", "f16"}});
  CHECK(permitted(narrowed, strict()) == "2048; 2052");
}

TEST_CASE("ArgMax settles a sure tie, and keeps the candidates of an unsure one") {
  CHECK(of("ArgMax", {f32({1, 5, 5, 2})}) == "1");
  CHECK(of("ArgMax", {f32({1, 5, 5, 2})}, {{"select_last_index", 1}}) == "2");
  CHECK(of("ArgMin", {i32({3, 1, 1})}) == "1");
  CHECK(of("ArgMax", {f32({-0.0, 0})}) == "0");
  CHECK(of("ArgMax", {f32({1, kNan, 2})}) == "[0, 2]");

  const auto winner = [](const Wire& u, const Wire& x) {
    return u.then(Op::Concat, {x}, {{"axis", 0}}).then(Op::ArgMax);
  };
  const auto among = [&](const Reals& others) {
    return given_unsure(f32(others),
                        [&](const Wire& u, const Wire& x) { return winner(u.reshape({1}), x); });
  };
  CHECK(among({0.5, 1}) == "0 or 2");
  CHECK(among({0, 0}) == "0");
  CHECK(among({2, 1}) == "0 or 1");
  CHECK(among({3, 1}) == "1");

  SECTION("and an unsure index selects any of its candidates, but no other") {
    CHECK(given_unsure(f32({0.5, 1}), [&](const Wire& u, const Wire& x) {
            return x.numbers({3}, {10, 99, 20}).then(Op::Gather, {winner(u.reshape({1}), x)});
          }) == "[10, 20]");
  }
}

TEST_CASE("NaN") {
  const Tensor nan = f32({kNan});
  CHECK(of("Add", {nan, f32({1})}) == "nan");
  CHECK(of("Mul", {nan, f32({0})}) == "nan");
  CHECK(of("Equal", {nan, nan}) == "false");
  CHECK(of("LessOrEqual", {nan, f32({kInf})}) == "false");
  CHECK(of("IsNaN", {f32({kNan, kInf, 0})}) == "true; false; false");
  CHECK(of("Cast", {nan}, {{"to", "bool"}}) == "true");
  CHECK(of("Sqrt", {f32({-1})}) == "nan");
  CHECK(of("Asin", {f32({1.5})}) == "nan");
  CHECK(of("Pow", {f32({-2}), f32({0.25})}) == "nan");
  CHECK(permits(single_op("Pow", {f32({kNan, 1}), f32({0, kNan})}), portable(), {1, 1}));
  CHECK(permitted(single_op("Mod", {f32({1, kInf}), f32({0, 2})}, {{"fmod", 1}}), strict()) ==
        "nan; nan");

  SECTION("may be passed on or dropped by a maximum") {
    CHECK(of("Max", {nan, f32({1})}) == "1 or nan");
    CHECK(of("ReduceMax", {f32({3, kNan, 1})}).ends_with("or nan"));
    CHECK(permits(single_op("ReduceMax", {f32({3, kNan, 1})}), portable(), {3}));
    CHECK_FALSE(permits(single_op("ReduceMax", {f32({3, kNan, 1})}), portable(), {4}));
  }
}

TEST_CASE("infinities") {
  const Tensor inf = f32({kInf});
  CHECK(of("Add", {inf, f32({1, kInf, -kInf})}) == "inf; inf; nan");
  CHECK(of("Mul", {inf, f32({-2, 0, -kInf})}) == "-inf; nan; -inf");
  CHECK(of("Div", {f32({1, kInf}), inf}) == "0; nan");
  CHECK(of("Exp", {inf}) == "inf");
  CHECK(permitted(single_op("Log", {f32({0, kInf, -kInf})}), strict()) == "-inf; inf; nan");
  CHECK(of("Sin", {inf}) == "nan");
  CHECK(of("Less", {f32({kMaxF32, kInf}), inf}) == "true; false");
  CHECK(of("ReduceSum", {f32({1, kInf, 2})}) == "inf");
  CHECK(of("ReduceSum", {f32({-kInf, kInf, 2})}) == "nan");
  CHECK(of("ReduceMax", {f32({})}) == "-inf");
}

TEST_CASE("the zeros are equal, so what depends on their sign is unsure") {
  CHECK(permits(single_op("Neg", {f32({0})}), strict(), {0}));
  CHECK(permits(single_op("Abs", {f32({0})}), strict(), {-0.0}));
  CHECK(of("Div", {f32({1, 0}), f32({-0.0})}) == "-inf or inf; nan");
  CHECK(of("Equal", {f32({0}), f32({-0.0})}) == "true");
}

TEST_CASE("subnormals") {
  // 3 * 2^-150 lies halfway between 1 and 2 of the smallest step.
  const Graph halved = single_op("Mul", {f32({3 * 0x1p-149, 0x1p-149}), f32({0.5})});
  CHECK(permits(halved, strict(), {0x1p-148, 0}));
  CHECK_FALSE(permits(halved, strict(), {0x1p-149, 0}));

  const Graph positive = single_op("Greater", {f32({0x1p-127, 0x1p-126}), f32({0})});
  CHECK(permitted(positive, strict()) == "true; true");
  CHECK(permitted(positive, portable()) == "false or true; true");
}

TEST_CASE("overflow") {
  // f16 ends at 65504, and rounds to infinity from 65520 on.
  const Graph narrowed = single_op("Cast", {f32({65'519, 65'520, -1e6})}, {{"to", "f16"}});
  CHECK(permits(narrowed, strict(), {65'504, kInf, -kInf}));
  CHECK(expected(narrowed, strict()).count_decided() == 3);
  CHECK(of("Add", {f32({kMaxF32}), f32({kMaxF32})}) == "inf");
  CHECK(of("Exp", {f32({89})}) == "inf");
  CHECK(of("Add", {vector_of(DType::F64, {1e308}), vector_of(DType::F64, {1e308})}) == "inf");

  SECTION("of a sum depends on its order") {
    const Graph sum = single_op("ReduceSum", {f32({3e38, -3e38, 3e38, -3e38})});
    CHECK(permitted(sum, strict()) == "0");
    for (const double result : {0.0, kInf, -kInf, kNan}) CHECK(permits(sum, portable(), {result}));
  }
}

TEST_CASE("quantisation rounds to even and saturates") {
  const auto quantised = [](const Reals& x, double scale, const Contract& contract) {
    return permitted(single_op("QuantizeLinear", {f32(x), Tensor::scalar(DType::F32, scale),
                                                  Tensor::scalar(DType::I8, 1)}),
                     contract);
  };
  // The zero point is added after the rounding.
  CHECK(quantised({1, 3, 5, 1e6, -kInf}, 2, portable()) == "1; 3; 3; 127; -128");
  // 102.5 / 41 is a tie, which a product with the rounded reciprocal misses.
  CHECK(quantised({102.5}, 41, strict()) == "3");
  CHECK(quantised({102.5, 103}, 41, portable()) == "[3, 4]; 4");
}

TEST_CASE("an element is decided within 1% or 4 ulp") {
  const auto decided = [](double offset) {
    const Graph graph = graph_of({f32({offset})}, [](In x) { return unsure(x[0]) + x[0]; });
    return expected(graph, strict_with({Term::ExcessPrecision})).is_decided(0);
  };
  // The exact value is offset + 1, and the enclosure reaches 1 to each side of it.
  CHECK(decided(100));
  CHECK_FALSE(decided(98));
  CHECK(expected(single_op("Sqrt", {f32({-1})}), portable()).is_decided(0));
  CHECK_FALSE(expected(single_op("Div", {f32({1}), f32({0})}), portable()).is_decided(0));
}

TEST_CASE("an output is marked if a special value occurs on the way to it") {
  const auto marked = [](double input) {
    const Graph graph = graph_of({f32({input})}, [](In x) { return x[0].then(Op::Exp) > 0; });
    return expected(graph, portable()).involves_specials;
  };
  CHECK_FALSE(marked(1));
  CHECK(marked(100));
  CHECK(marked(-kInf));
}

TEST_CASE("the zero of an empty sum doesn't keep the other factors from overflowing") {
  const Graph graph = graph_of({vector_of(DType::F16, {65504, 0, 0})}, [](In x) {
    return x[0].then(Op::CumSum, {}, {{"axis", 0}, {"exclusive", 1}}).then(Op::ReduceProd);
  });
  CHECK(permits(graph, portable(), {kNan}));
}

}  // namespace
}  // namespace tgauge::testing
