#include "reference/dense/array.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "ir/base/error.h"
#include "ir/base/limits.h"
#include "ir/base/narrow.h"
#include "reference/dense/blocks.h"
#include "reference/dense/memory.h"
#include "reference/kernels/indexing.h"

namespace tgauge::reference {
namespace {

struct Float16 {
  uint16_t bits;
  /// Its exponent and fraction in an f32's places give the value times 2^-112.
  explicit operator double() const {
    const uint32_t magnitude = (bits & 0x7fffU) << 13U;
    const float size = magnitude >= 0x0f800000U ? std::bit_cast<float>(magnitude | 0x7f800000U)
                                                : std::bit_cast<float>(magnitude) * 0x1p112F;
    return std::bit_cast<float>(std::bit_cast<uint32_t>(size) | ((bits & 0x8000U) << 16U));
  }
};

struct BFloat16 {
  uint16_t bits;
  explicit operator double() const { return std::bit_cast<float>(uint32_t{bits} << 16U); }
};

template <DType kDType>
struct Narrow {
  uint8_t bits;
  explicit operator double() const { return narrow_values(kDType)[bits]; }
};

template <class Stored>
void convert(const char* from, int64_t stride, int64_t count, double* to) {
  const auto element = [from](int64_t offset) {
    Stored value;
    std::memcpy(&value, from + (offset * int64_t{sizeof(Stored)}), sizeof(Stored));
    return static_cast<double>(value);
  };
  if (stride == 1) return vector_loop(count, [=](int64_t i) { to[i] = element(i); });
  if (stride == 0) return static_cast<void>(std::fill_n(to, count, element(0)));
  for (int64_t i = 0; i < count; ++i) to[i] = element(i * stride);
}

/// A row for each dtype, in the order of the enum.
constexpr std::array kConverters = {convert<uint8_t>,
                                    convert<int8_t>,
                                    convert<int16_t>,
                                    convert<int32_t>,
                                    convert<int64_t>,
                                    convert<uint8_t>,
                                    convert<uint16_t>,
                                    convert<uint32_t>,
                                    convert<uint64_t>,
                                    convert<Float16>,
                                    convert<BFloat16>,
                                    convert<float>,
                                    convert<double>,
                                    convert<Narrow<DType::I4>>,
                                    convert<Narrow<DType::U4>>,
                                    convert<Narrow<DType::I2>>,
                                    convert<Narrow<DType::U2>>,
                                    convert<Narrow<DType::F8E4M3FN>>,
                                    convert<Narrow<DType::F8E4M3FNUZ>>,
                                    convert<Narrow<DType::F8E5M2>>,
                                    convert<Narrow<DType::F8E5M2FNUZ>>,
                                    convert<Narrow<DType::F8E8M0>>,
                                    convert<Narrow<DType::F4E2M1>>};
static_assert(kConverters.size() == kAllDTypes.size());

/// The axes of a view, innermost first. Those that continue each other in memory are merged.
struct Runs {
  Runs(const Shape& shape, const Ints& all_strides) {
    for (size_t axis = shape.size(); axis-- > 0;) {
      if (shape[axis] == 1) continue;
      if (count > 0 && all_strides[axis] == strides[count - 1] * lengths[count - 1]) {
        lengths[count - 1] *= shape[axis];
      } else {
        lengths[count] = shape[axis];
        strides[count++] = all_strides[axis];
      }
    }
    count = std::max<size_t>(count, 1);
  }

  int64_t offset_of(int64_t position) const {
    int64_t offset = 0;
    for (size_t run = 0; run + 1 < count; ++run) {
      offset += position % lengths[run] * strides[run];
      position /= lengths[run];
    }
    return offset + (position * strides[count - 1]);
  }

  size_t count = 0;
  std::array<int64_t, limits::kRank> lengths{1};
  std::array<int64_t, limits::kRank> strides{1};
};

}  // namespace

Array::Array(const Tensor& tensor)
    : owner_(std::make_shared<const Tensor>(tensor)),
      tensor_(static_cast<const Tensor*>(owner_.get())),
      first_(tensor.bytes().data()),
      stored_(tensor.dtype()),
      shape_(tensor.shape()),
      strides_(strides_of(shape_)) {}

double* Array::allocate(Shape shape) {
  shape_ = std::move(shape);
  strides_ = strides_of(shape_);
  const std::shared_ptr<double> room = room_for_doubles(size());
  owner_ = room;
  first_ = reinterpret_cast<const char*>(room.get());
  return room.get();
}

Array Array::filled(const Shape& shape, double value) {
  return made({}, [&](double* element) { *element = value; }).broadcast_to(shape);
}

Array Array::transposed(const Ints& perm) const {
  Array view = *this;
  for (size_t axis = 0; axis < perm.size(); ++axis) {
    view.shape_[axis] = shape_[perm[axis]];
    view.strides_[axis] = strides_[perm[axis]];
  }
  return view;
}

Array Array::sliced(int64_t axis, int64_t start, int64_t count, int64_t step) const {
  Array view = *this;
  view.shape_[axis] = count;
  if (view.size() > 0) view.first_ += start * strides_[axis] * byte_size(stored_);
  if (count > 1) view.strides_[axis] *= step;
  return view;
}

Array Array::broadcast_to(const Shape& shape) const {
  Array view = *this;
  for (int64_t axis = 0; axis < rank(); ++axis) {
    if (shape_[axis] == 1) view.strides_[axis] = 0;
  }
  view.strides_.insert(view.strides_.begin(), shape.size() - shape_.size(), 0);
  view.shape_ = shape;
  return view;
}

Array Array::reshaped(Shape shape) const {
  invariant(element_count(shape) == size(), "a reshape changed an array's size");
  Array view = *this;
  view.strides_.assign(shape.size(), 0);
  view.shape_ = std::move(shape);
  if (size() == 0) return view;
  // Each new axis must lie within one run.
  const Runs runs(shape_, strides_);
  size_t run = 0;
  int64_t covered = 1;
  for (int64_t axis = view.rank(); axis-- > 0;) {
    if (view.shape_[axis] == 1) continue;
    view.strides_[axis] = runs.strides[run] * covered;
    covered *= view.shape_[axis];
    if (runs.lengths[run] % covered != 0) return packed().reshaped(view.shape_);
    if (covered < runs.lengths[run]) continue;
    covered = 1;
    ++run;
  }
  return view;
}

bool Array::is_in_order() const {
  const Runs runs(shape_, strides_);
  return runs.count == 1 && runs.strides[0] == 1;
}

Array Array::packed() const {
  if (stored_ == DType::F64 && is_in_order()) return *this;
  return made(shape_, [&](double* to) {
    in_ranges(size(), 1, [&](int64_t begin, int64_t end) { copy(begin, end - begin, to + begin); });
  });
}

const double* Array::data() const {
  invariant(stored_ == DType::F64 && (size() == 0 || is_in_order()), "an array isn't packed");
  return reinterpret_cast<const double*>(first_);
}

const double* Array::read(int64_t begin, int64_t count, double* scratch) const {
  if (stored_ == DType::F64 && is_in_order())
    return reinterpret_cast<const double*>(first_) + begin;
  copy(begin, count, scratch);
  return scratch;
}

void Array::copy(int64_t begin, int64_t count, double* to) const {
  const Runs runs(shape_, strides_);
  for (int64_t done = 0; done < count;) {
    const int64_t position = begin + done;
    const int64_t length = std::min(runs.lengths[0] - (position % runs.lengths[0]), count - done);
    kConverters[index_of(stored_)](first_ + (runs.offset_of(position) * byte_size(stored_)),
                                   runs.strides[0], length, to + done);
    done += length;
  }
}

double Array::at(int64_t position) const {
  double value = 0;
  copy(position, 1, &value);
  return value;
}

Tensor Array::rounded(DType dtype) const {
  if (tensor_ != nullptr && stored_ == dtype && tensor_->size() == size() && is_in_order())
    return tensor_->reshaped(shape_);
  const Array values = packed();
  return Tensor::from_reals({dtype, shape_}, {values.data(), static_cast<size_t>(size())});
}

}  // namespace tgauge::reference
