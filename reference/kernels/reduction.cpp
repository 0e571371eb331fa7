#include <algorithm>

#include "reference/kernels/folds.h"
#include "reference/kernels/mapping.h"

namespace tgauge::reference {
namespace {

template <class Real>
Enclosed<Real> products(const Task<Real>& task, const Grouping& groups) {
  if (task.result.dtype != DType::F32 || !task.contract().allows(Term::ReducedMultiply)) {
    return dot(task[0], task[1], groups, task.result, task.setting);
  }
  return dot(with_fewer_bits(task[0], task.contract()), with_fewer_bits(task[1], task.contract()),
             groups, task.result, task.setting);
}

/// A compiler may skip a tap that has no input, or multiply its weight by zero.
template <class Real>
void allow_zero_times_infinity(const Enclosed<Real>& weights, const Window& window, bool transposed,
                               Enclosed<Real>& result) {
  const bool padded = std::ranges::any_of(window.axes, [](const WindowAxis& axis) {
    return axis.pad_before > 0 || axis.pad_after > 0;
  });
  if ((padded || transposed) && weights.has_specials()) {
    for (Float<Real>& element : result.floats) element.specials.nan = true;
  }
}

/// The bias as one more term of each sum, as when an accumulator starts from it.
template <class Real>
Enclosed<Real> with_bias_among_terms(const Task<Real>& task, const Grouping& groups) {
  const auto one = Enclosed<Real>::of(Tensor::scalar(task.result.dtype, 1), task.contract());
  const int64_t places = element_count(task.result.shape, 2, task.result.rank());
  const Grouping longer = [&](const GroupVisitor& visit) {
    groups([&](Group group) {
      group.left.push_back(task[0].size());
      group.right.push_back(task[1].size() + (group.output / places % task.result.shape[1]));
      visit(group);
    });
  };
  return dot(Enclosed<Real>::joined(std::array{&task[0], &one}),
             Enclosed<Real>::joined(std::array{&task[1], &task[2]}), longer, task.result,
             task.setting);
}

template <class Real>
Enclosed<Real> convolution(const Task<Real>& task) {
  const bool transposed = task.primitive() == Op::ConvTranspose;
  const Window window = (transposed ? conv_transpose_window : conv_window)(
      task.op(), task.call.shape(0), task.call.shape(1));
  const Grouping groups =
      window_groups(window, transposed ? WindowKind::ConvTranspose : WindowKind::Conv);
  Enclosed<Real> result = products(task, groups);
  allow_zero_times_infinity(task[1], window, transposed, result);
  if (!task.call.has(2)) return result;
  result = with_bias(result, task[2], task.setting);
  // Reassociation has that form already.
  if (result.holds_floats() && task.contract().allows(Term::ReductionOrder) &&
      !task.setting.reassociates())
    result.include(with_bias_among_terms(task, groups));
  return result;
}

Grouping over_axes(const Call& call) { return reduction_groups(call.shape(), reduced_axes(call)); }

Grouping along_axis(const Call& call) {
  return scan_groups(call.shape(), call.axis(), call.op.flag("exclusive"), call.op.flag("reverse"));
}

Grouping in_windows(const Call& call) {
  return window_groups(pool_window(call.op, call.shape()), WindowKind::Pool);
}

template <class Real, Fold kKind, Grouping (*groups)(const Call&)>
Enclosed<Real> folded(const Task<Real>& task) {
  return fold(kKind, task[0], groups(task.call), task.result, task.setting);
}

template <class Real, Fold kKind>
Enclosed<Real> position(const Task<Real>& task) {
  return position_of_extreme(kKind, task.op().flag("select_last_index"), task[0],
                             over_axes(task.call), task.result);
}

template <class Real>
Enclosed<Real> matmul(const Task<Real>& task) {
  return products(task, matmul_groups(matmul_dims(task.call.shape(0), task.call.shape(1))));
}

}  // namespace

template <class Real>
Enclosed<Real> with_fewer_bits(const Enclosed<Real>& x, const Contract& contract) {
  Contract outward = contract;
  outward.set(Term::ExcessPrecision, true);
  outward.flush_subnormals = contract.may_flush();
  const Rounding round(
      outward, contract.multiply_format == MultiplyFormat::TF32 ? kTF32Format : kBF16Format);
  Enclosed<Real> result = x;
  result.include(generated<Real>(x.type, [&](int64_t i) {
    Float<Real> rounded = round(x.floats[i]);
    // A factor may be folded in, or a sum taken apart, first. Other numbers are rounded then.
    if (contract.allows(Term::Reassociation) && !rounded.finite.empty())
      rounded.finite = rounded.finite.widened(round.format().unit_roundoff * x.part(i).mass);
    return rounded;
  }));
  return result;
}

template <class Real>
Enclosed<Real> with_bias(const Enclosed<Real>& sums, Enclosed<Real> bias, const Setting& setting) {
  bias.type.shape.resize(sums.type.rank() - 1, 1);
  return arithmetic(Op::Add, sums, bias, setting);
}

template <class Real>
Kernels<Real>::Part reduction_kernels() {
  return {"reference/kernels/reduction.cpp",
          {{{Op::ReduceSum}, folded<Real, Fold::Sum, over_axes>},
           {{Op::ReduceProd}, folded<Real, Fold::Product, over_axes>},
           {{Op::ReduceMax}, folded<Real, Fold::Max, over_axes>},
           {{Op::ReduceMin}, folded<Real, Fold::Min, over_axes>},
           {{Op::ArgMax}, position<Real, Fold::Max>},
           {{Op::ArgMin}, position<Real, Fold::Min>},
           {{Op::CumSum}, folded<Real, Fold::Sum, along_axis>},
           {{Op::CumProd}, folded<Real, Fold::Product, along_axis>},
           {{Op::MatMul}, matmul<Real>},
           {{Op::Conv, Op::ConvTranspose}, convolution<Real>},
           {{Op::MaxPool}, folded<Real, Fold::Max, in_windows>}}};
}

template Enclosed<double> with_fewer_bits(const Enclosed<double>&, const Contract&);
template Enclosed<double> with_bias(const Enclosed<double>&, Enclosed<double>, const Setting&);
template Kernels<double>::Part reduction_kernels<double>();
template Kernels<Precise>::Part reduction_kernels<Precise>();

}  // namespace tgauge::reference
