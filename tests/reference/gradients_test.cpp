#include <cstdlib>

#include "fuzz/generator/generator.h"
#include "ir/graph/gradient.h"
#include "ir/graph/printer.h"
#include "reference/interpreter.h"
#include "reference/numbers/precise.h"
#include "tests/reference/support.h"

namespace tgauge::testing {
namespace {

using namespace reference;

/// Finite differences of one case, along one direction that moves only decided elements.
class Differences {
 public:
  Differences(const Graph& graph, const Contract& contract, uint64_t seed)
      : graph_(graph), operands_(*gradient_node(graph)), contract_(contract) {
    Interpreter<Precise> interpreter(graph, {contract});
    interpreter.run_all();
    const Expectations expected = fast_expectations(graph, contract);
    const ValueIds& results = gradient_node(graph)->results;
    Random random(seed);
    for (size_t k = 0; k < results.size(); ++k) {
      const Expectation& gradient = expected[expected.size() - results.size() + k];
      Reals& own = direction_.emplace_back(gradient.size());
      for (int64_t i = 0; i < gradient.size(); ++i) {
        if (!gradient.is_decided(i)) continue;
        own[i] = random.unit() - 0.5;
        const Precise term = interpreter.value(results[k])->floats[i].exact * own[i];
        slope = slope + term;
        scale = scale + magnitude(term);
      }
    }
  }

  /// By how much the sum of the seeded values changes, for each unit of `step`.
  Precise quotient(double step) const {
    const std::vector<Precise> moved = terms_at(step);
    const std::vector<Precise> here = terms_at(0);
    Precise change;
    for (size_t i = 0; i < here.size(); ++i) {
      if (is_finite(here[i])) change = change + (moved[i] - here[i]);
    }
    return change / step;
  }

  /// What the reference's gradients say of that, and the same on magnitudes.
  Precise slope;
  Precise scale = 1;

 private:
  std::vector<Precise> terms_at(double step) const {
    Interpreter<Precise> interpreter(graph_, {contract_});
    for (size_t k = 0; k < direction_.size(); ++k) {
      Enclosed<Precise> x = *interpreter.value(operands_.inputs[k]);
      for (int64_t i = 0; i < x.size(); ++i) {
        if (direction_[k][i] == 0) continue;
        x.floats[i].exact = x.floats[i].exact + (step * direction_[k][i]);
        x.floats[i].finite = Interval<Precise>::point(x.floats[i].exact);
      }
      interpreter.bind(operands_.inputs[k], std::make_shared<const Enclosed<Precise>>(x));
    }
    for (const Node& node : graph_.nodes()) {
      if (!node.op.is(Op::Gradient)) interpreter.run(node);
    }
    std::vector<Precise> terms;
    for (size_t k = 0; k < operands_.values.size(); ++k) {
      const Reals seed = graph_.data(operands_.seeds[k]).reals();
      for (size_t i = 0; i < seed.size(); ++i)
        terms.push_back(interpreter.value(operands_.values[k])->floats[i].exact * seed[i]);
    }
    return terms;
  }

  const Graph& graph_;
  GradientOperands operands_;
  const Contract& contract_;
  std::vector<Reals> direction_;
};

uint64_t cases_to_try() {
  const char* given = std::getenv("TGAUGE_TEST_GRADIENTS");
  return given != nullptr ? std::stoull(given) : 150;
}

Policy small_gradients(bool loops, const Contract& contract) {
  return {.contract = contract, .loops = loops, .gradients = true, .tensor_sizes = {{1, 4, 24}}};
}

TEST_CASE("gradients agree with finite differences at 256 bits") {
  constexpr double kStep = 0x1p-110;
  Policy policy = small_gradients(GENERATE(false, true), contract_named("cpu"));
  policy.mode_weights = {3, 1, 0};  // The step would vanish beside the largest numbers.
  policy.profile.excluded_ops = {"NonZero", "Unique",
                                 "NonMaxSuppression"};  // It would change their lengths.
  const Precise::Scope precision(256);
  uint64_t compared = 0;
  for (uint64_t index = 0; index < cases_to_try(); ++index) {
    const Graph graph = generate(policy, 1, index).test_case.graph;
    INFO("case " << index << "\n" << to_string(graph));
    const Differences differences(graph, policy.contract, index);
    const Precise ahead = differences.quotient(kStep);
    const Precise behind = differences.quotient(-kStep);
    // A kink may count for so little that the gradient is decided all the same.
    if (!(magnitude(ahead - behind) <= differences.scale * 0x1p-90)) continue;
    const Precise central = (ahead + behind) / 2;
    INFO(central.text() << " against " << differences.slope.text());
    CHECK((magnitude(central - differences.slope) <= differences.scale * 0x1p-90));
    compared += differences.slope != 0 ? 1 : 0;
  }
  CHECK(compared > cases_to_try() * 9 / 10);
  if (cases_to_try() > 150) WARN(compared << " cases with a slope were compared");
}

TEST_CASE("the fast enclosures of loop programs and gradients contain the precise ones") {
  const Policy policy =
      small_gradients(true, contract_named(GENERATE("strict", "cpu", "portable")));
  for (uint64_t index = 0; index < cases_to_try() / 3; ++index) {
    const Generated made = generate(policy, 2, index);
    INFO(to_string(made.test_case.graph));
    const Expectations precise = precise_expectations(made.test_case.graph, policy.contract);
    for (size_t k = 0; k < precise.size(); ++k) {
      for (size_t i = 0; i < precise[k].floats.size(); ++i) {
        const Interval<double>& inner = precise[k].floats[i].finite;
        const Interval<double>& outer = made.expected[k].floats[i].finite;
        if (!inner.empty() && (inner.lo < outer.lo || inner.hi > outer.hi))
          FAIL("element " << i << " of output " << k << " is wider in arbitrary precision");
      }
    }
  }
}

/// Of the sum of the formula's elements, by its first input.
template <class Formula>
Expectation gradient_of(const Reals& x, const Formula& formula) {
  const auto ones = [](const std::string&, const TensorType& type) {
    return Tensor::filled(type, 1);
  };
  return precise_expectations(with_gradient(graph_of({f32(x)}, formula), ones), portable()).back();
}

Ints decided_in(const Expectation& gradient) {
  Ints positions = count_up(0, gradient.size());
  std::erase_if(positions, [&](int64_t i) { return !gradient.is_decided(i); });
  return positions;
}

TEST_CASE("a point with no derivative is undecided, and its neighbours are not") {
  const Op op = GENERATE(Op::Relu, Op::Abs, Op::LeakyRelu, Op::Floor, Op::Sign, Op::Sqrt);
  INFO(def_of(op).name);
  const Expectation gradient = gradient_of({0.25, 0, 1.5}, [&](In x) { return x[0].then(op); });
  CHECK(decided_in(gradient) == Ints{0, 2});
}

TEST_CASE("operands that tie may share a gradient in any way, but not exceed it") {
  const Expectation gradient =
      gradient_of({2, 1, 2}, [](In x) { return x[0].then(Op::ReduceMax); });
  CHECK(decided_in(gradient) == Ints{1});
  for (const double share : {0.0, 0.5, 1.0}) CHECK(gradient.permits(f32({share, 0, 0}), 0));
  CHECK_FALSE(gradient.permits(f32({1.01, 0, 0}), 0));
}

TEST_CASE("a tie inside a softmax is no kink") {
  const Expectation gradient =
      gradient_of({1, 1, 0}, [](In x) { return x[0].then(Op::Softmax).slice(0, 0, 1); });
  CHECK(gradient.count_decided() == 3);
}

TEST_CASE("a mask of infinities leaves a softmax's gradient decided") {
  const Expectation gradient = gradient_of({1, 2, 3}, [](In x) {
    return (x[0] + x[0].constant(f32({0, 0, -kInf}))).then(Op::Softmax).slice(0, 0, 1);
  });
  CHECK((gradient.is_decided(0) && gradient.is_decided(1)));
  CHECK_FALSE(gradient.permits(f32({0, 0, 1e-30}), 2));
}

TEST_CASE("a branch that isn't taken may still spoil a gradient") {
  const Expectation gradient =
      gradient_of({4, -1}, [](In x) { return where(x[0] > 0, x[0].then(Op::Sqrt), x[0]); });
  CHECK(gradient.permits(f32({0.25, kNan}), 0));
  CHECK(gradient.permits(f32({0.25, kNan}), 1));
  CHECK_FALSE(gradient.permits(f32({0.2501, 1}), 0));
}

TEST_CASE("an element that loses in a scatter may be given the gradient and have it taken back") {
  const Expectation gradient = gradient_of({1}, [](In x) {
    const Wires update = {x[0].constant(Tensor::from_ints({0})), x[0].constant(f32({0}))};
    return x[0].then(Op::ScatterElements, update, {{"reduction", "min"}}) + x[0] * 0x1p-30;
  });
  CHECK(gradient.permits(f32({0}), 0));
  CHECK_FALSE(gradient.permits(f32({1e-5}), 0));
}

TEST_CASE("so may the value of a Pad") {
  const Expectation gradient = gradient_of({1}, [](In x) {
    const Wire padded = x[0].constant(f32({0})).then(Op::Pad, {x[0]}, {{"pads", Ints{1, 0}}});
    return padded * x[0].constant(f32({0x1p-30, 1}));
  });
  CHECK(gradient.permits(f32({0}), 0));
  CHECK_FALSE(gradient.permits(f32({1e-5}), 0));
}

TEST_CASE("an infinity that loses a maximum leaves the gradient decided") {
  const Expectation gradient = gradient_of({3}, [](In x) { return at_least(x[0], -kInf); });
  CHECK(gradient.permitted_text(0) == "1");
}

}  // namespace
}  // namespace tgauge::testing
