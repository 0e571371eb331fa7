#include "tests/legal/legal_compiler.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "ir/case/forms.h"
#include "ir/graph/wire.h"
#include "reference/kernels/indexing.h"
#include "reference/reference.h"
#include "tests/legal/arithmetic.h"
#include "tests/legal/rewrites.h"

namespace tgauge::testing {
namespace {

using namespace reference;
using Number = LooseArithmetic::Number;

/// A float tensor is held as i64 numbers of the arithmetic, so that integer ops can move it about.
using Held = std::vector<Tensor>;
using Values = std::map<ValueId, Tensor>;

Tensor hold(const Ints& numbers, const Shape& shape) {
  return Tensor::from_ints(numbers).reshaped(shape);
}
Number at(const Tensor& held, int64_t position) {
  return static_cast<Number>(held.integer(position));
}

Held look_up(const Values& values, const ValueIds& ids) {
  Held found;
  for (const ValueId id : ids) {
    if (id != kOmitted) found.push_back(values.at(id));
  }
  return found;
}

/// For ops that involve no rounding.
Tensor run_exactly(const Operation& op, const Held& operands) {
  Builder builder;
  ValueIds ids;
  for (const Tensor& operand : operands) ids.push_back(builder.input(operand));
  ValueIds results = builder.add(op, ids);
  return fast_expectations(std::move(builder).finish(results), Contract()).front().rounded();
}

class LegalCompiler {
 public:
  LegalCompiler(const Contract& contract, Random& random)
      : contract_(contract), random_(random), math_(contract, random) {}

  std::vector<Tensor> run(const Graph& graph, std::optional<PlantedError> error) {
    Held inputs;
    for (const Tensor& input : graph.input_data()) inputs.push_back(held(input));
    const Held outputs = run_graph(graph, inputs, error);
    std::vector<Tensor> answer;
    for (size_t i = 0; i < outputs.size(); ++i) {
      const DType dtype = graph.type(graph.outputs()[i]).dtype;
      answer.push_back(is_float(dtype) ? stored(outputs[i], dtype) : outputs[i]);
    }
    return answer;
  }

 private:
  template <class Make>
  static Tensor each(const Shape& shape, const Make& make) {
    Ints numbers(element_count(shape));
    for (int64_t i = 0; i < std::ssize(numbers); ++i) numbers[i] = make(i);
    return hold(numbers, shape);
  }

  Tensor held(const Tensor& data) {
    return is_float(data.dtype())
               ? each(data.shape(), [&](int64_t i) { return math_.leaf(data.real(i)); })
               : data;
  }

  Tensor stored(const Tensor& x, DType dtype) const {
    std::vector<double> values(x.size());
    for (int64_t i = 0; i < x.size(); ++i) {
      values[i] = static_cast<double>(
          LooseArithmetic::round_to(float_format(dtype), math_.value(at(x, i))));
    }
    return Tensor::from_reals({dtype, x.shape()}, values);
  }

  /// The same values, past which nothing is reassociated.
  Tensor as_leaves(const Tensor& x, long double factor = 1) {
    return each(x.shape(), [&](int64_t i) { return math_.leaf(math_.value(at(x, i)) * factor); });
  }

  Held run_graph(const Graph& graph, const Held& inputs,
                 std::optional<PlantedError> error = std::nullopt) {
    Values values;
    for (size_t i = 0; i < inputs.size(); ++i) values.emplace(graph.inputs()[i], inputs[i]);
    for (const ValueId id : graph.constants()) values.emplace(id, held(graph.data(id)));
    for (size_t position = 0; position < graph.nodes().size(); ++position) {
      const Node& node = graph.nodes()[position];
      Held results = run_node(graph, node, values, error.has_value());
      if (error && error->node == position) results[0] = as_leaves(results[0], error->factor);
      for (size_t i = 0; i < results.size(); ++i) values.emplace(node.results[i], results[i]);
    }
    return look_up(values, graph.outputs());
  }

  /// With `keeps_nodes`, no rewrite goes round another node, which might hold a planted error.
  Held run_node(const Graph& graph, const Node& node, const Values& values, bool keeps_nodes) {
    std::vector<Rewrite> rewrites = rewrites_of(graph, node, contract_);
    std::erase_if(rewrites, [&](const Rewrite& rewrite) {
      return keeps_nodes && std::ranges::any_of(rewrite.operands, [&](ValueId id) {
               return std::ranges::count(node.operands, id) == 0;
             });
    });
    if (const int64_t way = random_.below(std::ssize(rewrites) + 1); way < std::ssize(rewrites)) {
      const Rewrite& rewrite = rewrites[way];
      Builder builder;
      Wires wires;
      for (const ValueId id : rewrite.operands)
        wires.emplace_back(builder, builder.parameter(graph.type(id)));
      const ValueId result = rewrite.formula(wires).expand(graph.type(node.results[0]).shape).id();
      return run_part(std::move(builder).finish({result}), look_up(values, rewrite.operands),
                      rewrite.is_kernel);
    }
    const Held operands = look_up(values, node.operands);
    return node.op.def().primitive ? Held{run_primitive(graph, node, operands)}
                                   : run_composite(graph, node, operands);
  }

  Held run_part(const Graph& part, const Held& operands, bool is_kernel) {
    const bool outside = std::exchange(may_reassociate_, may_reassociate_ && !is_kernel);
    Held results = run_graph(part, operands);
    may_reassociate_ = outside;
    if (is_kernel) results[0] = as_leaves(results[0]);
    return results;
  }

  Held run_composite(const Graph& graph, const Node& node, const Held& operands) {
    const Op op = node.op.id();
    const DType dtype = graph.type(node.results[0]).dtype;
    if (op == Op::Sigmoid && contract_.error(Function::Sigmoid, dtype).ulps >= 1 && math_.coin()) {
      math_.begin_node(dtype, false);
      return {function(Function::Sigmoid, operands[0])};
    }
    Held results = run_part(expansion_of(graph, node), operands, op == Op::Variance);
    if (op == Op::Sigmoid || op == Op::BelowMax || op == Op::LocalEnergy)
      results[0] = as_leaves(results[0]);
    return results;
  }

  Tensor function(Function kind, const Tensor& x) {
    using Real = long double;
    constexpr std::array<Real (*)(Real), kFunctionNames.size()> kFunctions = {
        sqrtl, expl,  logl,  sinl, cosl,    atanl,
        asinl, acosl, tanhl, erfl, nullptr, [](Real v) { return 1 / (1 + expl(-v)); }};
    return each(x.shape(), [&](int64_t i) {
      const Real operand = math_.value(at(x, i));
      const Real y = kFunctions[static_cast<size_t>(kind)](operand);
      return operand == 0 && y == 0 ? math_.leaf(0) : math_.approximate(kind, y);
    });
  }

  Tensor binary(Op op, const Tensor& a, const Tensor& b) {
    const Shape shape = broadcast(a.shape(), b.shape());
    const Broadcast left(a.shape(), shape);
    const Broadcast right(b.shape(), shape);
    return each(shape, [&](int64_t i) {
      const Number x = at(a, left[i]);
      const Number y = at(b, right[i]);
      if (op == Op::Add || op == Op::Sub) return math_.add(x, op == Op::Sub ? math_.negate(y) : y);
      if (op == Op::Mul) return math_.multiply(x, y);
      if (op == Op::Div) return math_.divide(x, y);
      const long double power = powl(math_.value(x), math_.value(y));
      return math_.value(x) == 0 ? math_.leaf(power) : math_.approximate(Function::Pow, power);
    });
  }

  /// Nothing is reordered through zeros and ones times the lowest float.
  bool makes_mask(const Tensor& bits, const Tensor& factor, DType dtype) const {
    const auto is_bit = [](double x) { return x == 0 || x == 1; };
    return !contract_.allows(Form::UnboundedMasks) &&
           stored(factor, dtype).all_equal(-float_format(dtype).max_finite) &&
           std::ranges::all_of(stored(bits, dtype).reals(), is_bit);
  }

  Tensor fold(const Grouping& groups, const Held& x, const Shape& shape, bool is_product = false) {
    Ints results(element_count(shape));
    std::vector<Number> terms;
    groups([&](const Group& group) {
      if (!group.continues) terms.clear();
      std::vector<Number> factors;
      for (const int64_t position : group.left) terms.push_back(at(x[0], position));
      for (const int64_t position : group.right) factors.push_back(at(x[1], position));
      const Number total = math_.fold(terms, factors, is_product, true);
      results[group.output] = math_.out_of_accumulator(total);
      // A scan folds each prefix afresh, until that takes too long.
      if (terms.size() > kLongScan) terms = {total};
    });
    return hold(results, shape);
  }

  Tensor convolution(const Call& call, const Held& x, const Shape& shape) {
    const bool transposed = call.op.is(Op::ConvTranspose);
    const Window window =
        (transposed ? conv_transpose_window : conv_window)(call.op, call.shape(0), call.shape(1));
    const Tensor sums = fold(
        window_groups(window, transposed ? WindowKind::ConvTranspose : WindowKind::Conv), x, shape);
    Shape along_channels(shape.size() - 1, 1);
    along_channels[0] = shape[1];
    return x.size() > 2 ? binary(Op::Add, sums, x[2].reshaped(along_channels)) : sums;
  }

  Tensor accumulating_scatter(const Call& call, const Held& x) {
    const Tensor places = hold(count_up(0, x[0].size()), x[0].shape());
    const Tensor targets =
        run_exactly(Operation(Op::GatherElements, {{"axis", call.axis()}}), {places, x[1]});
    std::vector<std::vector<Number>> terms(x[0].size());
    for (int64_t i = 0; i < x[0].size(); ++i) terms[i] = {at(x[0], i)};
    for (int64_t i = 0; i < targets.size(); ++i) terms[at(targets, i)].push_back(at(x[2], i));
    return each(x[0].shape(), [&](int64_t i) {
      return math_.fold(terms[i], {}, call.op.choice("reduction") == "mul", false);
    });
  }

  /// An integer operand as numbers, unrounded.
  Tensor numbers_of(const Tensor& x, DType dtype) {
    return is_float(dtype) ? x : each(x.shape(), [&](int64_t i) {
      return math_.leaf(static_cast<long double>(x.integer(i)));
    });
  }

  /// Comparisons, extremes, casts to integers and the like, on the values as they stand.
  Tensor selection(const Call& call, Held x, const TensorType& result) {
    for (size_t i = 0; i < x.size(); ++i) {
      if (is_float(call.dtype(static_cast<int64_t>(i)))) x[i] = stored(x[i], DType::F64);
    }
    const Tensor exact = run_exactly(call.op, x);
    return is_float(result.dtype)
               ? each(result.shape, [&](int64_t i) { return math_.rounded(exact.real(i)); })
               : exact;
  }

  Tensor run_primitive(const Graph& graph, const Node& node, Held x) {
    using enum Op;
    const Call call = graph.call(node);
    const TensorType& result = graph.type(node.results[0]);
    const Op op = *node.op.def().primitive;
    if (!is_float(result.dtype)) return selection(call, x, result);
    math_.begin_node(result.dtype, may_reassociate_);

    if (const std::optional<Function> stated = function_for(op); stated && op != Pow)
      return function(*stated, x[0]);
    if (op == Pad && x.size() == 1) x.push_back(hold({math_.leaf(0)}, {}));
    if (node.op.def().family == Family::Movement || op == GatherElements)
      return run_exactly(node.op, x);
    switch (op) {
      case Add:
      case Sub:
      case Div:
      case Pow: return binary(op, x[0], numbers_of(x[1], call.dtype(1)));
      case Mul:
        return makes_mask(x[0], x[1], result.dtype) || makes_mask(x[1], x[0], result.dtype)
                   ? as_leaves(binary(op, as_leaves(x[0]), as_leaves(x[1])))
                   : binary(op, x[0], x[1]);
      case Neg: return each(result.shape, [&](int64_t i) { return math_.negate(at(x[0], i)); });
      case Cast: {
        const Tensor source = numbers_of(x[0], call.dtype());
        return each(result.shape,
                    [&](int64_t i) { return math_.rounded(math_.value(at(source, i))); });
      }
      case Where: return as_leaves(run_exactly(node.op, x));
      case ReduceSum:
      case ReduceProd:
        return fold(reduction_groups(call.shape(), reduced_axes(call)), x, result.shape,
                    op == ReduceProd);
      case CumSum:
      case CumProd:
        return fold(scan_groups(call.shape(), call.axis(), node.op.flag("exclusive"),
                                node.op.flag("reverse")),
                    x, result.shape, op == CumProd);
      case MatMul:
        return fold(matmul_groups(matmul_dims(call.shape(0), call.shape(1))), x, result.shape);
      case Conv:
      case ConvTranspose: return convolution(call, x, result.shape);
      case ScatterElements: {
        const std::string& reduction = node.op.choice("reduction");
        if (reduction == "none") return run_exactly(node.op, x);
        return reduction == "add" || reduction == "mul" ? accumulating_scatter(call, x)
                                                        : selection(call, x, result);
      }
      default: return selection(call, x, result);
    }
  }

  static constexpr size_t kLongScan = 8;

  const Contract& contract_;
  Random& random_;
  LooseArithmetic math_;
  bool may_reassociate_ = true;
};

}  // namespace

std::vector<Tensor> run_legally(const Graph& graph, const Contract& contract, Random& random,
                                std::optional<PlantedError> error) {
  return LegalCompiler(contract, random).run(graph, error);
}

}  // namespace tgauge::testing
