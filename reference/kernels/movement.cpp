#include <algorithm>

#include "reference/kernels/indexing.h"
#include "reference/kernels/kernels.h"

namespace tgauge::reference {
namespace {

Ints transpose_positions(const Call& call) {
  const Ints strides = strides_of(call.shape());
  std::vector<Ints> offsets;
  for (const int64_t axis : permutation(call))
    offsets.push_back(progression(0, strides[axis], call.shape()[axis]));
  return combinations(offsets);
}

/// Positions in the operands laid one after the other.
Ints concat_positions(const Call& call) {
  const int64_t rows = element_count(call.shape(), 0, call.axis());
  Ints positions;
  for (int64_t row = 0; row < rows; ++row) {
    int64_t start = 0;
    for (int64_t operand = 0; operand < call.count(); ++operand) {
      const int64_t length = call.type(operand).size() / rows;
      for (int64_t i = 0; i < length; ++i) positions.push_back(start + (row * length) + i);
      start += rows * length;
    }
  }
  return positions;
}

template <class Real>
Enclosed<Real> pad(const Task<Real>& task) {
  const auto zero = Enclosed<Real>::of(Tensor::scalar(task.result.dtype, 0), task.contract());
  const std::array sources{&task[0], task.call.has(1) ? &task[1] : &zero};
  return Enclosed<Real>::joined(sources).picked(task.result.shape, pad_positions(task.call));
}

template <class Real>
Enclosed<Real> where(const Task<Real>& task) {
  const Shape& shape = task.result.shape;
  const Broadcast condition(task.call.shape(0), shape);
  const Broadcast yes(task.call.shape(1), shape);
  const Broadcast no(task.call.shape(2), shape);
  const std::vector<Int>& conditions = task[0].ints;
  const auto branches = Enclosed<Real>::joined(std::span(task.operands).subspan(1));
  const auto source = [&](int64_t i, bool taken) {
    return taken ? yes[i] : task[1].size() + no[i];
  };

  Ints positions(task.result.size());
  for (int64_t i = 0; i < std::ssize(positions); ++i) {
    positions[i] = source(i, conditions[condition[i]].exact != 0);
  }
  Enclosed<Real> result = branches.picked(shape, positions);
  for (int64_t i = 0; i < std::ssize(positions); ++i) {
    const Int& chosen = conditions[condition[i]];
    if (!chosen.is_single()) result.include(i, branches, source(i, chosen.exact == 0));
  }
  // A compiler reassociates through a selection only once it has folded it away.
  if (std::ranges::any_of(conditions,
                          [&](const Int& c) { return c.exact != conditions[0].exact; })) {
    result.region = {};
  }
  return result;
}

template <class Real>
Enclosed<Real> reshape(const Task<Real>& task) {
  return {task.result, task[0].floats, task[0].ints, task[0].region};
}

template <class Real>
Enclosed<Real> transpose(const Task<Real>& task) {
  return task[0].picked(task.result.shape, transpose_positions(task.call));
}

template <class Real>
Enclosed<Real> expand(const Task<Real>& task) {
  const Shape& shape = task.result.shape;
  return task[0].picked(shape, broadcast_positions(task.call.shape(), shape));
}

template <class Real>
Enclosed<Real> slice(const Task<Real>& task) {
  return task[0].picked(task.result.shape, slice_positions(task.call));
}

template <class Real>
Enclosed<Real> concat(const Task<Real>& task) {
  return Enclosed<Real>::joined(task.operands)
      .picked(task.result.shape, concat_positions(task.call));
}

/// Spares the kernel an empty result, whose positions it can't work out.
template <class Real, TaskKernel<Real> kernel>
Enclosed<Real> unless_empty(const Task<Real>& task) {
  if (task.result.size() == 0) return {task.result};
  return kernel(task);
}

}  // namespace

template <class Real>
Kernels<Real>::Part movement_kernels() {
  return {"reference/kernels/movement.cpp",
          {{{Op::Where}, unless_empty<Real, where>},
           {{Op::Reshape}, unless_empty<Real, reshape>},
           {{Op::Transpose}, unless_empty<Real, transpose>},
           {{Op::Expand}, unless_empty<Real, expand>},
           {{Op::Slice}, unless_empty<Real, slice>},
           {{Op::Concat}, unless_empty<Real, concat>},
           {{Op::Pad}, unless_empty<Real, pad>}}};
}

template Kernels<double>::Part movement_kernels<double>();
template Kernels<Precise>::Part movement_kernels<Precise>();

}  // namespace tgauge::reference
