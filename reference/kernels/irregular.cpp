#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "reference/kernels/folds.h"
#include "reference/kernels/kernels.h"
#include "reference/undefined.h"

namespace tgauge::reference {
namespace {

/// The elements of the data that the indices of GatherElements or ScatterElements point to.
class Addresses {
 public:
  /// Throws `Undefined` for an index out of range.
  Addresses(const Call& call, const std::vector<Int>& indices)
      : indices_(indices),
        length_(call.shape()[call.axis()]),
        stride_(strides_of(call.shape())[call.axis()]) {
    for (const Int& index : indices) {
      if (index.lo >= -length_ && index.hi < length_) continue;
      throw Undefined(fmt::format("the index {} is out of range for an axis of {}",
                                  integer_text(index.lo < -length_ ? index.lo : index.hi), length_),
                      index.lo >= length_ || index.hi < -length_);
    }
    bases_ = index_bases(call);
  }

  /// For each index, where its exact value points.
  Ints exact() const {
    Ints positions(bases_.size());
    for (size_t i = 0; i < positions.size(); ++i) positions[i] = position(i, indices_[i].exact);
    return positions;
  }

  /// Calls `visit(i, position)` for all that each unsure index may point to.
  template <class Visit>
  void each_possible(const Visit& visit) const {
    for (size_t i = 0; i < indices_.size(); ++i) {
      const Int& index = indices_[i];
      for (Wide value = index.lo; value <= index.hi && !index.is_single(); ++value) {
        if (index.contains(value)) visit(i, position(i, value));
      }
    }
  }

 private:
  int64_t position(size_t i, Wide index) const {
    return bases_[i] + (static_cast<int64_t>(index < 0 ? index + length_ : index) * stride_);
  }

  const std::vector<Int>& indices_;
  int64_t length_;
  int64_t stride_;
  Ints bases_;
};

Fold fold_named(std::string_view reduction) {
  if (reduction == "add") return Fold::Sum;
  if (reduction == "mul") return Fold::Product;
  return reduction == "max" ? Fold::Max : Fold::Min;
}

/// For each element of the result, its position in the data followed by the updates.
Ints overwritten(int64_t size, const Ints& targets, const std::vector<Int>& indices) {
  Ints positions = count_up(0, size);
  for (int64_t update = 0; update < std::ssize(targets); ++update) {
    const int64_t earlier = std::exchange(positions[targets[update]], size + update) - size;
    if (earlier < 0) continue;
    throw Undefined("two updates go to one element, and there is no reduction",
                    indices[update].is_single() && indices[earlier].is_single());
  }
  return positions;
}

template <class Real>
Enclosed<Real> scatter(const Task<Real>& task) {
  const Addresses addresses(task.call, task[1].ints);
  const Ints targets = addresses.exact();
  const int64_t size = task[0].size();
  const auto sources = Enclosed<Real>::joined(std::array{&task[0], &task[2]});
  const std::string& reduction = task.op().choice("reduction");

  // Each update is stored before the next, so there is no accumulator to widen.
  Contract in_place = task.contract();
  in_place.halves_accumulate_in_f32 = false;

  Enclosed<Real> result =
      reduction == "none"
          ? sources.picked(task.result.shape, overwritten(size, targets, task[1].ints))
          : fold(fold_named(reduction), sources, scatter_groups(size, targets), task.result,
                 {in_place});
  addresses.each_possible([&](size_t, int64_t position) { result.allow_anything(position); });
  return result;
}

}  // namespace

template <class Real>
Enclosed<Real> gather(const Task<Real>& task) {
  const Addresses addresses(task.call, task[1].ints);
  Enclosed<Real> result = task[0].picked(task.result.shape, addresses.exact());
  addresses.each_possible(
      [&](size_t i, int64_t position) { result.include(i, task[0], position); });
  return result;
}

template <class Real>
Kernels<Real>::Part irregular_kernels() {
  return {"reference/kernels/irregular.cpp",
          {{{Op::GatherElements}, gather<Real>}, {{Op::ScatterElements}, scatter<Real>}}};
}

template Enclosed<double> gather(const Task<double>&);
template Enclosed<Precise> gather(const Task<Precise>&);
template Kernels<double>::Part irregular_kernels<double>();
template Kernels<Precise>::Part irregular_kernels<Precise>();

}  // namespace tgauge::reference
