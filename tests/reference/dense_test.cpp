#include <algorithm>
#include <cmath>

#include "fuzz/generator/generator.h"
#include "ir/graph/narrowing.h"
#include "ir/graph/printer.h"
#include "reference/dense/blocks.h"
#include "reference/interpreter.h"
#include "tests/reference/support.h"

namespace tgauge::testing {
namespace {

using namespace reference;

Tensor random_tensor(DType dtype, const Shape& shape, Random& random, double (*shaped)(double)) {
  Reals values(element_count(shape));
  for (double& value : values) value = shaped((2 * random.unit()) - 1);
  return tensor(dtype, shape, values);
}

double as_it_is(double x) { return x; }

/// The first output. Products of more than `large_work` go through the BLAS.
template <class Real>
Enclosed<Real> enclosed(const Graph& graph, const Contract& contract, double large_work,
                        size_t output = 0) {
  Interpreter<Real> interpreter(graph, {.contract = contract, .large_work = large_work});
  interpreter.run_all();
  return *interpreter.value(graph.outputs()[output]);
}

bool contains(const Float<double>& outer, const Float<Precise>& inner) {
  return (outer.specials | inner.specials) == outer.specials &&
         (inner.finite.empty() || (Precise(outer.finite.lo) <= inner.finite.lo &&
                                   inner.finite.hi <= Precise(outer.finite.hi)));
}

TEST_CASE("an array reads every value of a half as the tensor does") {
  std::string bytes;
  for (int bits = 0; bits < 65'536; ++bits)
    bytes += {static_cast<char>(bits % 256), static_cast<char>(bits / 256)};
  const Tensor all({GENERATE(DType::F16, DType::BF16), {65'536}}, bytes);
  const Array read = Array(all).packed();
  CHECK(std::ranges::equal(all.reals(), std::span(read.data(), 65'536), [](double a, double b) {
    return a == b || (std::isnan(a) && std::isnan(b));
  }));
}

TEST_CASE("views of an array compose, and a reshape copies only where it must") {
  const Array x(Tensor::from_ints(count_up(0, 12), DType::I8).reshaped({3, 4}));
  const auto elements = [](const Array& view) { return view.rounded(DType::F32).reals(); };
  CHECK(elements(x.sliced(1, 3, 2, -2)) == Reals{3, 1, 7, 5, 11, 9});
  CHECK(elements(x.transposed({1, 0}).sliced(0, 1, 2).reshaped({6})) == Reals{1, 5, 9, 2, 6, 10});
  CHECK(elements(x.sliced(1, 2, 1).broadcast_to({3, 2})) == Reals{2, 2, 6, 6, 10, 10});
  CHECK(x.transposed({1, 0}).reshaped({2, 2, 1, 3}).stride(3) == 4);
}

TEST_CASE("enclosures through the BLAS contain the precise ones") {
  Contract fewer_bits = portable();
  fewer_bits.set(Term::ReducedMultiply, true);
  int products = 0;
  for (const Contract& contract :
       {portable(), contract_named("cpu"), contract_named("onnxruntime"), fewer_bits}) {
    Policy policy{.contract = contract};
    policy.tensor_sizes = {{1, 4, 24}};
    for (uint64_t index = 0; index < 300; ++index) {
      const Graph graph = generate(policy, 7, index).test_case.graph;
      if (std::ranges::none_of(graph.nodes(), [](const Node& node) { return node.op.def().work; }))
        continue;
      ++products;
      INFO(contract.name << ", case " << index << "\n" << to_string(graph));
      for (size_t output = 0; output < graph.outputs().size(); ++output) {
        const Precise::Scope precision(kDefaultPrecision);
        const Enclosed<double> outer = enclosed<double>(graph, contract, 0, output);
        const Enclosed<Precise> inner = enclosed<Precise>(graph, contract, INFINITY, output);
        REQUIRE(std::ranges::equal(outer.floats, inner.floats, contains));
        REQUIRE(std::ranges::equal(outer.ints, inner.ints, [](const Int& a, const Int& b) {
          return a.contains(b.lo) && a.contains(b.hi);
        }));
      }
    }
  }
  CHECK(products > 200);
}

TEST_CASE("they are hardly wider than those of the plain kernel, with any number of threads") {
  Random random(1);
  const DType dtype = GENERATE(DType::F32, DType::F16);
  const Contract& contract = contract_named(GENERATE("cpu", "onnxruntime"));
  const auto drawn = [&](const Shape& shape) {
    return random_tensor(dtype, shape, random, as_it_is);
  };
  const Graph graph =
      graph_of({drawn({2, 4, 19, 17}), drawn({6, 2, 3, 3}), drawn({6}), drawn({300, 9})}, [](In x) {
        const Attrs attrs{{"group", 2}, {"pads", Ints{1, 0, 1, 2}}, {"strides", Ints{1, 2}}};
        return x[0]
            .then(Op::Conv, {x[1], x[2]}, attrs)
            .then(Op::Relu)
            .then(Op::MatMul, {x[3].transpose({1, 0})});
      });
  const Enclosed<double> plain = enclosed<double>(graph, contract, INFINITY);
  const Enclosed<double> fast = enclosed<double>(graph, contract, 0);
  const auto width = [](const Float<double>& x) { return x.finite.hi - x.finite.lo; };
  CHECK(std::ranges::equal(fast.floats, plain.floats, [&](const auto& a, const auto& b) {
    return width(a) <= (1.01 * width(b)) + (2 * ulp_at(b.finite.size(), float_format(dtype)));
  }));
  const ThreadScope threads(3);
  CHECK(std::ranges::equal(
      fast.floats, enclosed<double>(graph, contract, 0).floats, [](const auto& a, const auto& b) {
        return a.exact == b.exact && a.finite.lo == b.finite.lo && a.finite.hi == b.finite.hi;
      }));
}

TEST_CASE("a large product that is exact in any order is one point") {
  Random random(2);
  const auto eighths = [](double x) { return std::round(8 * x) / 8; };
  const auto is_point = [](const Graph& graph) {
    return std::ranges::all_of(fast_expectations(graph, portable()).front().floats,
                               &Float<double>::is_single);
  };
  const Tensor weights = random_tensor(DType::F32, {2048, 64}, random, as_it_is);
  CHECK(is_point(single_op("MatMul", {random_tensor(DType::F32, {16, 2048}, random, eighths),
                                      random_tensor(DType::F32, {2048, 64}, random, eighths)})));
  Reals one_hot(16 * 2048);
  for (size_t row = 0; row < 16; ++row) one_hot[row * 2049] = 1;
  CHECK(is_point(single_op("MatMul", {tensor(DType::F32, {16, 2048}, one_hot), weights})));
  CHECK_FALSE(is_point(
      single_op("MatMul", {random_tensor(DType::F32, {16, 2048}, random, eighths), weights})));
}

TEST_CASE("a large table stays as it is stored, and a wrong index into it is undefined") {
  const Tensor table = Tensor::from_ints(count_up(0, 40'000), DType::I32).reshaped({20'000, 2});
  const Graph graph = single_op("Gather", {table, i32({7, -1})});
  Interpreter<double> interpreter(graph, {portable()});
  interpreter.run(graph.nodes().front());
  REQUIRE(interpreter.stored(graph.outputs().front()));
  CHECK(permitted(graph, portable()) == "14; 15; 39998; 39999");
  CHECK_THROWS_WITH(fast_expectations(single_op("Gather", {table, i32({20'000})}), portable()),
                    mentions("out of range"));
}

TEST_CASE("the graph around one element gives that element") {
  Policy policy{.contract = strict()};
  policy.tensor_sizes = {{1, 8, 60}};
  Random random(3);
  int narrowed = 0;
  for (uint64_t index = 0; index < 600; ++index) {
    const Generated made = generate(policy, 8, index);
    const Graph& graph = made.test_case.graph;
    const Expectation& whole = made.expected.back();
    if (whole.size() == 0) continue;
    const int64_t position = random.below(whole.size());
    const Graph around =
        around_element(graph, graph.outputs().back(), coordinates_of(position, whole.type.shape));
    INFO("case " << index << ", element " << position << "\n"
                 << to_string(graph) << to_string(around));
    REQUIRE(fast_expectations(around, strict()).front().exact_text(0) ==
            whole.exact_text(position));
    narrowed += estimated_work(around) < estimated_work(graph) / 2 ? 1 : 0;
  }
  CHECK(narrowed > 200);
}

}  // namespace
}  // namespace tgauge::testing
