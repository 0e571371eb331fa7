// A tensor that Python holds. compiling.py declares the ATen ops that an extension calls, apart
// from those that this file names.
#pragma once

#include "accessors.h"
#include "value.h"

#define TGAUGE_PARAMETERS                                                             \
  Value a = {}, Value b = {}, Value c = {}, Value d = {}, Value e = {}, Value f = {}, \
        Value g = {}, Value h = {}, Value i = {}
#define TGAUGE_ARGUMENTS a, b, c, d, e, f, g, h, i

namespace c10 {

// What `type()` gives.
struct TypeProperties {
  bool is_cuda() const { return is_on_gpu; }
  ScalarType scalarType() const { return scalar_type; }
  operator ScalarType() const { return scalar_type; }

  ScalarType scalar_type;
  bool is_on_gpu;
};

class Tensor {
 public:
  Tensor() = default;
  // An op with several results gives a tensor that only `std::get` can use.
  explicit Tensor(Value reply) : value_(std::move(reply)) { own(value_); }

  bool defined() const { return value_.kind == 'T'; }
  ScalarType scalar_type() const { return static_cast<ScalarType>(field(0).number); }
  ScalarType dtype() const { return scalar_type(); }
  TypeProperties type() const { return {scalar_type(), is_cuda()}; }
  bool is_cuda() const { return field(1).number != 0; }
  bool is_cpu() const { return !is_cuda(); }
  Device device() const { return is_cuda() ? kCUDA : kCPU; }
  DeviceIndex get_device() const { return device().index(); }
  TensorOptions options() const { return TensorOptions(dtype()).device(device()); }
  Layout layout() const { return kStrided; }
  bool requires_grad() const { return false; }
  bool is_floating_point() const { return method("is_floating_point").number != 0; }

  const IntArrayRef& sizes() const { return field(3), *sizes_; }
  const IntArrayRef& strides() const { return field(4), *strides_; }
  int64_t dim() const { return sizes().size(); }
  int64_t ndimension() const { return dim(); }
  int64_t size(int64_t axis) const { return sizes()[wrapped(axis)]; }
  int64_t stride(int64_t axis) const { return strides()[wrapped(axis)]; }
  int64_t storage_offset() const { return field(5).number; }
  int64_t element_size() const { return elementSize(dtype()); }
  size_t itemsize() const { return element_size(); }
  size_t nbytes() const { return numel() * element_size(); }
  int64_t numel() const {
    int64_t count = 1;
    for (const int64_t length : sizes()) count *= length;
    return count;
  }
  bool is_contiguous(MemoryFormat format = {}) const {
    return method("is_contiguous", format).number != 0;
  }

  void* data_ptr() const { return reinterpret_cast<void*>(field(2).number); }
  void* mutable_data_ptr() const { return data_ptr(); }
  const void* const_data_ptr() const { return data_ptr(); }
  template <class T>
  T* data_ptr() const {
    constexpr ScalarType kWanted = CppTypeToScalarType<std::remove_const_t<T>>::value;
    if (dtype() != kWanted) AT_ERROR("expected scalar type ", kWanted, " but found ", dtype());
    return static_cast<T*>(data_ptr());
  }
  template <class T>
  T* data() const {
    return data_ptr<T>();
  }
  template <class T>
  T* mutable_data_ptr() const {
    return data_ptr<T>();
  }
  template <class T>
  const T* const_data_ptr() const {
    return data_ptr<T>();
  }

  template <class T, size_t N, template <class> class Traits = DefaultPtrTraits,
            class Index = int64_t>
  TensorAccessor<T, N, Traits, Index> packed_accessor() const {
    TORCH_CHECK(dim() == N);
    TensorAccessor<T, N, Traits, Index> made{data_ptr<T>()};
    for (size_t axis = 0; axis < N; ++axis) {
      made.sizes_[axis] = size(axis);
      made.strides_[axis] = stride(axis);
    }
    return made;
  }
  template <class T, size_t N>
  auto accessor() const {
    return packed_accessor<T, N>();
  }
  template <class T, size_t N, template <class> class Traits = DefaultPtrTraits>
  auto packed_accessor32() const {
    return packed_accessor<T, N, Traits, int32_t>();
  }
  template <class T, size_t N, template <class> class Traits = DefaultPtrTraits>
  auto packed_accessor64() const {
    return packed_accessor<T, N, Traits, int64_t>();
  }

  Scalar item() const { return method("item"); }
  template <class T>
  T item() const {
    return item().to<T>();
  }
  Tensor cpu() const { return Tensor(method("cpu")); }
  Tensor cuda() const { return Tensor(method("cuda")); }
  Tensor toType(ScalarType type) const { return to(type); }
  Tensor operator[](Value index) const {
    return value_.kind == 'L' ? part(index.number) : Tensor(method("__getitem__", index));
  }
  Tensor index(Value indices) const { return Tensor(method("__getitem__", as_tuple(indices))); }
  Tensor index_put_(Value indices, Value source) const {
    return method("__setitem__", as_tuple(indices), source), *this;
  }
  Tensor index_put_(Value indices, Value source, bool accumulates) const {
    return method("index_put_", indices, source, accumulates), *this;
  }
  Tensor operator-() const { return Tensor(method("neg")); }

#define TGAUGE_METHOD(name)                                            \
  Tensor name(TGAUGE_PARAMETERS) const {                               \
    return changed_by(#name, Tensor(method(#name, TGAUGE_ARGUMENTS))); \
  }
  Tensor to(TGAUGE_PARAMETERS) const { return Tensor(method("to", TGAUGE_ARGUMENTS)); }
#include "aten_methods.inc"

  // As in PyTorch, assigning to a temporary writes its elements.
  Tensor(const Tensor&) = default;
  Tensor& operator=(const Tensor&) & = default;
  void operator=(const Value& source) && { method(source.kind == 'T' ? "copy_" : "fill_", source); }

  Value method(const char* name, TGAUGE_PARAMETERS) const {
    field(0);
    return call("method", name, {*this, TGAUGE_ARGUMENTS});
  }
  Tensor part(size_t position) const {
    Tensor one;
    one.become(value_.items.at(position));
    return one;
  }
  template <class... Parts>
  operator std::tuple<Parts...>() const {
    size_t position = 0;
    return {Parts(part(position++))...};
  }

 private:
  friend struct Value;

  static Value as_tuple(const Value& list) { return Value('U', 0, list.items); }
  static std::shared_ptr<IntArrayRef> numbers_in(const Value& list) {
    auto numbers = std::make_shared<IntArrayRef>();
    for (const Value& item : list.items) numbers->push_back(item.number);
    return numbers;
  }
  void own(Value& value) {
    if (value.kind == 'T' && !value.owner)
      value.owner = {nullptr, [handle = value.number](const void*) { ask({"drop", handle}); }};
    for (Value& item : value.items) own(item);
    if (&value == &value_) become(value);
  }
  void become(const Value& value) const {
    value_ = Value(value);
    if (!defined()) return;
    sizes_ = numbers_in(value_.items[3]);
    strides_ = numbers_in(value_.items[4]);
  }
  // An op that works in place may change the shape too.
  Tensor changed_by(std::string name, Tensor result) const {
    if (name.back() == '_') become(result.value_);
    return result;
  }
  const Value& field(size_t position) const {
    if (!defined()) AT_ERROR("the tensor is undefined");
    return value_.items[position];
  }
  size_t wrapped(int64_t axis) const {
    if (axis < -dim() || axis >= dim()) AT_ERROR("Dimension out of range: ", axis, " of ", dim());
    return axis < 0 ? axis + dim() : axis;
  }

  mutable Value value_;
  mutable std::shared_ptr<IntArrayRef> sizes_, strides_;
};
using TensorList = ArrayRef<Tensor>;

inline Value::Value(const Tensor& x)
    : kind(x.defined() ? 'T' : 'N'), number(x.value_.number), owner(x.value_.owner) {}

#define TGAUGE_OPERATOR(sign, name, reflected)                           \
  inline Tensor operator sign(const Tensor& x, const Value& y) {         \
    return Tensor(x.method(name, y));                                    \
  }                                                                      \
  template <class T, std::enable_if_t<std::is_arithmetic_v<T>, int> = 0> \
  Tensor operator sign(T x, const Tensor& y) {                           \
    return Tensor(y.method(reflected, x));                               \
  }
#define TGAUGE_ARITHMETIC(sign, name)                                        \
  TGAUGE_OPERATOR(sign, "__" name "__", "__r" name "__")                     \
  inline const Tensor& operator sign## = (const Tensor& x, const Value& y) { \
    return Tensor(x.method("__i" name "__", y)), x;                          \
  }
TGAUGE_ARITHMETIC(+, "add")
TGAUGE_ARITHMETIC(-, "sub")
TGAUGE_ARITHMETIC(*, "mul")
TGAUGE_ARITHMETIC(/, "truediv")
TGAUGE_OPERATOR(<, "lt", "gt")
TGAUGE_OPERATOR(>, "gt", "lt")
TGAUGE_OPERATOR(<=, "le", "ge")
TGAUGE_OPERATOR(>=, "ge", "le")

}  // namespace c10

namespace at {
using namespace c10;
#define TGAUGE_FUNCTION(name)                                   \
  inline Tensor name(TGAUGE_PARAMETERS) {                       \
    return Tensor(call("function", #name, {TGAUGE_ARGUMENTS})); \
  }
#include "aten_functions.inc"

namespace indexing {
using TensorIndex = Value;
inline constexpr std::nullopt_t None = std::nullopt;
inline constexpr const char* Ellipsis = "...";
inline Value Slice(Value start = None, Value stop = None, Value step = None) {
  return Value('R', 0, {start, stop, step});
}
}  // namespace indexing
}  // namespace at

namespace torch {
using namespace at;
struct NoGradGuard {};
}  // namespace torch

namespace std {
template <size_t Position>
c10::Tensor get(const c10::Tensor& results) {
  return results.part(Position);
}
}  // namespace std
