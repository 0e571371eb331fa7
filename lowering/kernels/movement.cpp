#include <algorithm>

#include "ir/ops/geometry.h"
#include "lowering/kernels/accumulator.h"
#include "lowering/kernels/kernels.h"

namespace tgauge::loops {
namespace {

/// One axis of a Pad: `kept` elements from `cropped` on land at `added` in the result.
struct PaddedAxis {
  int64_t cropped;
  int64_t kept;
  int64_t added;
  bool grows;
};

std::vector<PaddedAxis> padded_axes(const Call& call) {
  std::vector<PaddedAxis> axes;
  for (const auto [before, after] : pad_axes(call)) {
    const int64_t cropped = std::max<int64_t>(-before, 0);
    const int64_t kept = call.shape()[axes.size()] - cropped + std::min<int64_t>(after, 0);
    axes.push_back({cropped, kept, std::max<int64_t>(before, 0), before > 0 || after > 0});
  }
  return axes;
}

void pad_with_constant(KernelBuilder& kernel, const std::vector<PaddedAxis>& axes) {
  const Expr padding = kernel.call().has(1) ? kernel.load(1, Point(kernel.call().rank(1), index(0)))
                                            : literal(kernel.result().dtype, 0);
  kernel.fill([&](const Point&) -> const Expr& { return padding; });

  Shape kept;
  for (const PaddedAxis& axis : axes) kept.push_back(axis.kept);
  kernel.loops("i", kept, [&](const Point& point) {
    Point from;
    Point to;
    for (size_t i = 0; i < axes.size(); ++i) {
      from.push_back(point[i] + axes[i].cropped);
      to.push_back(point[i] + axes[i].added);
    }
    kernel.store(to, kernel.load(0, from));
  });
}

/// Which of the kept elements is repeated at `position` of the result.
Expr repeated(const KernelBuilder& kernel, const PaddedAxis& axis, const Expr& position) {
  if (!axis.grows) return position;
  if (axis.kept == 1) return index(0);
  const std::string& mode = kernel.op().choice("mode");
  if (mode == "edge") {
    const Expr from_start = compute(Opcode::Max, {position - axis.added, index(0)});
    return compute(Opcode::Min, {from_start, index(axis.kept - 1)});
  }
  // Whole periods are added, so that the dividend is never negative.
  const int64_t period = mode == "wrap" ? axis.kept : 2 * (axis.kept - 1);
  const Expr shifted = position + (period - (axis.added % period));
  Expr phase = compute(Opcode::Rem, {shifted, index(period)});
  return mode == "wrap" ? phase : compute(Opcode::Min, {phase, index(period) - phase});
}

/// `point`, with its entry on the op's axis taken from the indices, which are operand 1.
Point indexed(const KernelBuilder& kernel, Point point) {
  const int64_t axis = kernel.call().axis();
  const Expr given = cast(kernel.load(1, point), DType::I64);
  point[axis] = select(given < index(0), given + kernel.call().shape()[axis], given);
  if (kernel.options().fault == Fault::NegativeIndexUnwrapped) point[axis] = given;
  return point;
}

std::optional<Opcode> scatter_combination(std::string_view reduction) {
  if (reduction == "add") return Opcode::Add;
  if (reduction == "mul") return Opcode::Mul;
  if (reduction == "max") return Opcode::Max;
  return reduction == "min" ? std::optional(Opcode::Min) : std::nullopt;
}

void lower_transpose(KernelBuilder& kernel) {
  const Ints perm = permutation(kernel.call());
  kernel.fill([&](const Point& point) {
    Point source = point;
    for (size_t axis = 0; axis < perm.size(); ++axis) source[perm[axis]] = point[axis];
    return kernel.load(0, source);
  });
}

void lower_slice(KernelBuilder& kernel) {
  const std::vector<SliceAxis> axes = slice_axes(kernel.call());
  kernel.fill([&](Point point) {
    for (size_t i = 0; i < axes.size(); ++i) point[i] = point[i] * axes[i].step + axes[i].start;
    return kernel.load(0, std::move(point));
  });
}

void lower_concat(KernelBuilder& kernel) {
  const Call& call = kernel.call();
  const int64_t axis = call.axis();
  int64_t start = 0;
  for (int64_t operand = 0; operand < call.count(); ++operand) {
    Shape part = call.shape(operand);
    if (kernel.options().fault == Fault::ConcatOverrun && operand == call.count() - 1) ++part[axis];
    kernel.loops("i", part, [&](const Point& from) {
      Point to = from;
      to[axis] = from[axis] + start;
      kernel.store(to, kernel.load(operand, from));
    });
    start += part[axis];
  }
}

void lower_pad(KernelBuilder& kernel) {
  const std::vector<PaddedAxis> axes = padded_axes(kernel.call());
  if (kernel.op().choice("mode") == "constant") return pad_with_constant(kernel, axes);
  kernel.fill([&](Point point) {
    for (size_t i = 0; i < axes.size(); ++i) {
      point[i] = repeated(kernel, axes[i], point[i]) + axes[i].cropped;
    }
    return kernel.load(0, std::move(point));
  });
}

void lower_gather(KernelBuilder& kernel) {
  kernel.fill([&](const Point& point) { return kernel.load(0, indexed(kernel, point)); });
}

void lower_scatter(KernelBuilder& kernel) {
  kernel.fill([&](const Point& point) { return kernel.load(0, point); });
  const std::optional<Opcode> combine = scatter_combination(kernel.op().choice("reduction"));
  const bool any_order =
      combine && may_reorder(*combine, kernel.result().dtype, kernel.options().contract);
  kernel.loops("r", kernel.call().shape(1), [&](const Point& from) {
    kernel.add({{kernel.result_buffer(), indexed(kernel, from)},
                kernel.load(2, from),
                combine,
                any_order});
  });
}

}  // namespace

Kernels::Part movement_kernels() {
  return {"lowering/kernels/movement.cpp",
          {{{Op::Transpose}, lower_transpose},
           {{Op::Slice}, lower_slice},
           {{Op::Concat}, lower_concat},
           {{Op::Pad}, lower_pad},
           {{Op::GatherElements}, lower_gather},
           {{Op::ScatterElements}, lower_scatter}}};
}

}  // namespace tgauge::loops
