#include "reference/gradients/pullbacks.h"

#include "ir/ops/geometry.h"
#include "reference/gradients/slopes.h"
#include "reference/kernels/mapping.h"
#include "reference/numbers/precise.h"
#include "reference/routines/execution.h"

namespace tgauge::reference {
namespace {

using enum Op;

template <class Real>
std::vector<Float<Real>> floats_at(const Enclosed<Real>& x, const Ints& positions) {
  std::vector<Float<Real>> chosen;
  fill_with(chosen, std::ssize(positions), [&](int64_t i) { return x.floats[positions[i]]; });
  return chosen;
}

/// The pullbacks of the primitives whose result is a float.
template <class Real>
class PrimitivePullback {
 public:
  explicit PrimitivePullback(const Pullback<Real>& node)
      : node_(node), task_(node.task), from_(*node.from.front()) {
    int64_t start = 0;
    for (const Enclosed<Real>* operand : task_.operands) {
      const bool is_data = operand != nullptr && operand->holds_floats();
      precisions_.emplace_back(task_.contract(), task_.result.dtype,
                               is_data ? operand->type.dtype : task_.result.dtype);
      starts_.push_back(start);
      start += is_data ? operand->size() : 0;
    }
  }

  void pointwise() {
    const Op op = task_.primitive();
    const Rounded<Real> in(task_.contract(), task_.result.dtype);
    std::vector<Enclosed<Real>> converted;
    std::vector<Broadcast> sources;
    for (const Enclosed<Real>* operand : task_.operands) {
      converted.push_back(cast(*operand, task_.result.dtype, task_.contract()));
      sources.emplace_back(operand->type.shape, task_.result.shape);
    }
    std::vector<Float<Real>> x(sources.size());
    for (int64_t i = 0; i < std::ssize(from_); ++i) {
      for (size_t k = 0; k < x.size(); ++k) x[k] = converted[k].floats[sources[k][i]];
      for (size_t k = 0; k < x.size(); ++k) {
        if (node_.to[k] == nullptr) continue;
        Slope<Real> slope = slope_of<Real>(op, k, x, node_.result.floats[i], in);
        if (op == Mul && !slope.value.specials.any())
          slope = factor(task_[1 - k], sources[1 - k][i], 1);
        pass(from_[i], slope, k, sources[k][i]);
      }
    }
  }

  void given_slope() {
    for (int64_t i = 0; i < std::ssize(from_); ++i) pass(from_[i], {task_[2].floats[i], 4}, 1, i);
  }

  void selection() {
    const Broadcast conditions(task_.call.shape(0), task_.result.shape);
    for (const size_t k : {1, 2}) {
      const Broadcast sources(task_[k].type.shape, task_.result.shape);
      const Wide taken = k == 1 ? 1 : 0;
      for (int64_t i = 0; i < std::ssize(from_); ++i) {
        const Int& c = task_[0].ints[conditions[i]];
        pass(from_[i],
             Slope<Real>::share(c.exact == taken, c.contains(taken), c.contains(1 - taken)), k,
             sources[i]);
      }
    }
  }

  void moves() {
    const auto kernel = std::get<TaskKernel<Real>>(kernels<Real>().at(task_.op().def()));
    const std::optional<Ints> sources = traced(kernel, task_.result.shape);
    if (!sources) return node_.give_up();
    for (size_t i = 0; i < from_.size(); ++i) {
      if ((*sources)[i] >= 0) pass_joined(from_[i], Slope<Real>::unit(), (*sources)[i]);
      if (task_.primitive() == Pad && task_.call.has(1)) pass(from_[i], given_and_taken(), 1, 0);
    }
  }

  void running_sum() {
    std::vector<Group> groups = scan_steps();
    Adjoint<Real> later;
    for (; !groups.empty(); groups.pop_back()) {
      const Group& group = groups.back();
      node_.chain.pass(from_[group.output], Slope<Real>::unit(), later, precisions_[0]);
      for (const int64_t term : group.left) pass(later, Slope<Real>::unit(), 0, term);
      if (!group.continues) later = {};
    }
  }

  void running_product() {
    const std::vector<Group> groups = scan_steps();
    const int64_t length = task_.call.shape()[task_.call.axis()];
    for (int64_t first = 0; first < std::ssize(groups); first += length)
      products_along(std::span(groups).subspan(first, length));
  }

  void convolution() {
    const bool transposed = task_.primitive() == ConvTranspose;
    dots(window_groups((transposed ? conv_transpose_window : conv_window)(
                           task_.op(), task_.call.shape(0), task_.call.shape(1)),
                       transposed ? WindowKind::ConvTranspose : WindowKind::Conv));
    const Shape& shape = task_.result.shape;
    const int64_t places = element_count(shape, 2, task_.result.rank());
    for (int64_t i = 0; task_.call.has(2) && i < std::ssize(from_); ++i)
      pass(from_[i], Slope<Real>::unit(), 2, i / places % shape[1]);
  }

  void scatter() { task_.op().choice("reduction") == "none" ? moves() : scattered(); }

  void reduction() {
    const Call& call = task_.call;
    folds(task_.primitive(), task_[0], reduction_groups(call.shape(), reduced_axes(call)));
  }

  void max_pool() {
    folds(ReduceMax, task_[0],
          window_groups(pool_window(task_.op(), task_.call.shape()), WindowKind::Pool));
  }

  void matmul() { dots(matmul_groups(matmul_dims(task_.call.shape(0), task_.call.shape(1)))); }

 private:
  void pass(const Adjoint<Real>& from, const Slope<Real>& slope, size_t operand, int64_t position) {
    if (Adjoints<Real>* to = node_.to[operand])
      node_.chain.pass(from, slope, (*to)[position], precisions_[operand]);
  }

  /// `position` counts through all the float operands.
  void pass_joined(const Adjoint<Real>& from, const Slope<Real>& slope, int64_t position) {
    const size_t operand = std::ranges::upper_bound(starts_, position) - starts_.begin() - 1;
    pass(from, slope, operand, position - starts_[operand]);
  }

  /// An operand may get the whole gradient first, and then lose the others' share again.
  static Slope<Real> given_and_taken() { return {Float<Real>::of(0), 4, 2}; }

  /// A factor that is itself a sum may be distributed.
  static Slope<Real> factor(const Enclosed<Real>& x, int64_t position, double roundings) {
    const bool is_sum = !x.region.parts.empty();
    return {x.floats[position], roundings + (is_sum ? x.region.counts.roundings() : 0),
            is_sum ? x.part(position).mass : 0};
  }

  /// Runs `kernel` with the floats' positions, from 1 on, in their place. Nothing, if an index is
  /// unsure.
  std::optional<Ints> traced(TaskKernel<Real> kernel, const Shape& shape) const {
    const TensorType type{DType::I64, shape};
    Task<Real> tracing{task_.call, task_.operands, type, task_.setting};
    std::vector<Enclosed<Real>> numbered(starts_.size());
    for (size_t k = 0; k < numbered.size(); ++k) {
      if (task_.operands[k] == nullptr || !task_[k].holds_floats()) continue;
      numbered[k] = generated<Real>({DType::I64, task_[k].type.shape},
                                    [&](int64_t i) { return Int::of(1 + starts_[k] + i); });
      tracing.operands[k] = &numbered[k];
    }
    Ints positions;
    for (const Int& source : kernel(tracing).ints) {
      if (!source.is_single()) return std::nullopt;
      positions.push_back(static_cast<int64_t>(source.exact) - 1);
    }
    return positions;
  }

  void scattered() {
    const std::optional<Ints> targets = traced(gather<Real>, task_.call.shape(1));
    if (!targets) return node_.give_up();
    const std::map<std::string_view, Op> kinds = {
        {"add", ReduceSum}, {"mul", ReduceProd}, {"max", ReduceMax}, {"min", ReduceMin}};
    const Op kind = kinds.at(task_.op().choice("reduction"));
    folds(kind, Enclosed<Real>::joined(std::array{&task_[0], &task_[2]}),
          scatter_groups(task_[0].size(), *targets));

    for (const int64_t target : kind == ReduceMax || kind == ReduceMin ? *targets : Ints())
      pass(from_[target], given_and_taken(), 0, target);
  }

  void folds(Op kind, const Enclosed<Real>& x, const Grouping& groups) {
    groups([&](const Group& group) {
      std::vector<Slope<Real>> slopes(group.left.size(), Slope<Real>::unit());
      if (kind == ReduceProd) slopes = slopes_of_product<Real>(floats_at(x, group.left));
      if (kind == ReduceMax || kind == ReduceMin)
        slopes = slopes_of_extreme<Real>(kind == ReduceMax, floats_at(x, group.left));
      for (size_t term = 0; term < slopes.size(); ++term)
        pass_joined(from_[group.output], slopes[term], group.left[term]);
    });
  }

  std::vector<Group> scan_steps() const {
    std::vector<Group> groups;
    scan_groups(task_.call.shape(), task_.call.axis(), task_.op().flag("exclusive"),
                task_.op().flag("reverse"))([&](const Group& group) { groups.push_back(group); });
    return groups;
  }

  /// One line of a CumProd. The gradient by a factor is the product of those before it, times the
  /// gradient that has come back through those after it.
  void products_along(std::span<const Group> line) {
    Ints terms;
    double gradient_mass = 0;
    for (const Group& step : line) {
      terms.insert(terms.end(), step.left.begin(), step.left.end());
      gradient_mass += from_[step.output].mass;
    }
    const std::vector<Float<Real>> x = floats_at(task_[0], terms);
    // A compiler may also divide by the factor, so the roundings and the range are a product's. It
    // then multiplies each result by its gradient first.
    std::vector<Slope<Real>> slopes = slopes_of_product<Real>(x);
    auto before = Float<Real>::of(1);
    for (size_t i = 0; i < x.size(); ++i) {
      if (!slopes[i].value.specials.any()) slopes[i].value = before;
      slopes[i].growth *= std::max(gradient_mass, 1.0);
      before = before * x[i];
    }

    Adjoint<Real> later;
    for (size_t i = x.size(); i-- > 0;) {
      // An exclusive product has no factor at its first step.
      const Group& step = line[i + line.size() - x.size()];
      node_.chain.pass(from_[step.output], Slope<Real>::unit(), later, precisions_[0]);
      pass(later, slopes[i], 0, terms[i]);
      Adjoint<Real> earlier;
      node_.chain.pass(later, {x[i], 1}, earlier, precisions_[0]);
      later = std::move(earlier);
    }
  }

  void dots(const Grouping& groups) {
    const Contract& contract = task_.contract();
    double roundings = 1;
    if (task_.result.dtype == DType::F32 && contract.allows(Term::ReducedMultiply)) {
      const bool is_tf32 = contract.multiply_format == MultiplyFormat::TF32;
      // Each of two factors may be cut off, which is two of the format's roundings.
      roundings +=
          4 * (is_tf32 ? kTF32Format : kBF16Format).unit_roundoff / kF32Format.unit_roundoff;
    }
    groups([&](const Group& group) {
      for (size_t term = 0; term < group.left.size(); ++term) {
        const int64_t left = group.left[term];
        const int64_t right = group.right[term];
        pass(from_[group.output], factor(task_[1], right, roundings), 0, left);
        pass(from_[group.output], factor(task_[0], left, roundings), 1, right);
      }
    });
  }

  const Pullback<Real>& node_;
  const Task<Real>& task_;
  const Adjoints<Real>& from_;
  // For each operand.
  std::vector<Precision> precisions_;
  Ints starts_;
};

template <class Real, void (PrimitivePullback<Real>::*method)()>
void by(const Pullback<Real>& node) {
  (PrimitivePullback<Real>(node).*method)();
}

/// Where an op makes integers of floats and its result jumps, there is no derivative.
template <class Real>
void mark_jump(const Pullback<Real>& node, size_t operand, int64_t position, bool jumps) {
  if (jumps && node.to[operand] != nullptr) (*node.to[operand])[position].is_unknown = true;
}

template <class Real>
void position_of_extreme(const Pullback<Real>& node) {
  const Task<Real>& task = node.task;
  reduction_groups(task.call.shape(), reduced_axes(task.call))([&](const Group& group) {
    const auto slopes =
        slopes_of_extreme<Real>(task.op().is(ArgMax), floats_at(task[0], group.left));
    for (size_t term = 0; term < slopes.size(); ++term)
      mark_jump(node, 0, group.left[term], !slopes[term].value.finite.is_point());
  });
}

template <class Real>
void conversion(const Pullback<Real>& node) {
  const Task<Real>& task = node.task;
  if (is_float(task.result.dtype)) return PrimitivePullback<Real>(node).pointwise();
  for (int64_t i = 0; i < task[0].size(); ++i) {
    const Float<Real>& x = task[0].floats[i];
    mark_jump(node, 0, i, task.result.dtype == DType::Bool ? x.may_be_zero() : may_be_whole(x));
  }
}

template <class Real>
void comparison(const Pullback<Real>& node) {
  const Task<Real>& task = node.task;
  const Broadcast left(task.call.shape(0), task.result.shape);
  const Broadcast right(task.call.shape(1), task.result.shape);
  for (int64_t i = 0; i < task.result.size(); ++i) {
    const bool jumps = may_touch(task[0].floats[left[i]], task[1].floats[right[i]]);
    mark_jump(node, 0, left[i], jumps);
    mark_jump(node, 1, right[i], jumps);
  }
}

template <class Real>
void power(const Pullback<Real>& node) {
  // The exponent of an integer must stay whole, so it has no derivative.
  is_float(node.task.result.dtype) ? PrimitivePullback<Real>(node).pointwise() : node.give_up();
}

template <class Real>
void no_derivative(const Pullback<Real>& node) {
  node.give_up();
}

template <class Real>
void pull_back_routine(const Pullback<Real>& node) {
  Tape<Real> tape;
  for (const Adjoints<Real>* operand : node.to) {
    tape.operands.push_back(operand != nullptr ? tape.floats : Tape<Real>::kFixed);
    tape.floats += operand != nullptr ? std::ssize(*operand) : 0;
  }
  const std::vector<Enclosed<Real>> results = run_routine(node.task, &tape);
  if (tape.has_unsure_branch) return node.give_up();

  Adjoints<Real> adjoints(tape.floats);
  const auto copy = [&](const Adjoint<Real>& from, Adjoint<Real>& to, DType dtype) {
    node.chain.pass(from, Slope<Real>::unit(), to, {node.task.contract(), dtype, dtype});
  };
  for (const int64_t jump : tape.jumps) adjoints[jump].is_unknown = true;
  for (size_t k = 0; k < results.size(); ++k) {
    for (size_t i = 0; i < node.from[k]->size(); ++i) {
      if (const int64_t own = tape.results[k][i]; own != Tape<Real>::kFixed)
        copy((*node.from[k])[i], adjoints[own], results[k].type.dtype);
    }
  }
  for (; !tape.edges.empty(); tape.edges.pop_back()) {
    const auto& [result, operand, slope, precision] = tape.edges.back();
    node.chain.pass(adjoints[result], slope, adjoints[operand], precision);
  }
  for (size_t k = 0; k < node.to.size(); ++k) {
    for (size_t i = 0; node.to[k] != nullptr && i < node.to[k]->size(); ++i)
      copy(adjoints[tape.operands[k] + i], (*node.to[k])[i], node.task[k].type.dtype);
  }
}

}  // namespace

template <class Real>
const Pullbacks<Real>& pullbacks() {
  using P = PrimitivePullback<Real>;
  static const Pullbacks<Real> table{
      {"reference/gradients/pullbacks.cpp",
       {{{Add,  Sub, Mul, Div, Mod, Min,  Max,  Abs,  Neg,  Floor, Round,
          Sqrt, Exp, Log, Sin, Cos, Atan, Asin, Acos, Tanh, Erf},
         by<Real, &P::pointwise>},
        {{Pow}, power<Real>},
        {{Equal, Less, LessOrEqual}, comparison<Real>},
        {{Where}, by<Real, &P::selection>},
        {{Detach}, by<Real, &P::given_slope>},
        {{Cast}, conversion<Real>},
        {{Reshape, Transpose, Expand, Slice, Concat, Pad, GatherElements}, by<Real, &P::moves>},
        {{ScatterElements}, by<Real, &P::scatter>},
        {{ReduceSum, ReduceProd, ReduceMax, ReduceMin}, by<Real, &P::reduction>},
        {{ArgMax, ArgMin}, position_of_extreme<Real>},
        {{CumSum}, by<Real, &P::running_sum>},
        {{CumProd}, by<Real, &P::running_product>},
        {{MatMul}, by<Real, &P::matmul>},
        {{Conv, ConvTranspose}, by<Real, &P::convolution>},
        {{MaxPool}, by<Real, &P::max_pool>},
        {{Loops}, pull_back_routine<Real>},
        {{BitwiseAnd, BitwiseXor, BitShift, BitCast, Opaque, Gradient}, no_derivative<Real>}}}};
  return table;
}

template const Pullbacks<double>& pullbacks();
template const Pullbacks<Precise>& pullbacks();

}  // namespace tgauge::reference
