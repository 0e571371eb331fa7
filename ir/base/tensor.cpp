#include "ir/base/tensor.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdlib>
#include <cstring>

#include "ir/base/error.h"
#include "ir/base/narrow.h"

namespace tgauge {
namespace {

static_assert(std::endian::native == std::endian::little);

template <class T>
T load(std::string_view bytes, int64_t position) {
  T value;
  std::memcpy(&value, bytes.data() + (position * sizeof(T)), sizeof(T));
  return value;
}

template <class Signed>
Wide load_integer(const Tensor& tensor, int64_t position) {
  if (is_signed(tensor.dtype())) return load<Signed>(tensor.bytes(), position);
  return load<std::make_unsigned_t<Signed>>(tensor.bytes(), position);
}

uint64_t float_bits(DType dtype, double value) {
  if (dtype == DType::F64) return std::bit_cast<uint64_t>(value);
  if (is_narrow(dtype)) return narrow_float_bits(dtype, nearest_in(dtype, value));
  const auto single = static_cast<float>(nearest_in(dtype, value));
  if (dtype == DType::F16) return std::bit_cast<uint16_t>(static_cast<_Float16>(single));
  return std::bit_cast<uint32_t>(single) >> (dtype == DType::BF16 ? 16U : 0U);
}

template <class Number>
Tensor encode(TensorType type, std::span<const Number> values) {
  const size_t width = byte_size(type.dtype);
  std::string bytes(values.size() * width, '\0');
  for (size_t i = 0; i < values.size(); ++i) {
    const uint64_t bits = is_float(type.dtype)
                              ? float_bits(type.dtype, static_cast<double>(values[i]))
                              : static_cast<uint64_t>(static_cast<Wide>(values[i]));
    std::memcpy(&bytes[i * width], &bits, width);
  }
  return {std::move(type), std::move(bytes)};
}

}  // namespace

Tensor::Tensor(TensorType type, std::string bytes) : type_(std::move(type)) {
  check_shape(type_.shape);
  if (std::ssize(bytes) != type_.bytes()) {
    reject("{} takes {} bytes, but the data has {}", to_string(type_), type_.bytes(), bytes.size());
  }
  if (type_.dtype == DType::Bool) {
    for (char& byte : bytes) byte = byte != 0 ? 1 : 0;
  } else if (const unsigned width = bit_width(type_.dtype); width < 8) {
    for (char& byte : bytes) byte = static_cast<char>(static_cast<uint8_t>(byte) % (1U << width));
  }
  bytes_ = std::make_shared<const std::string>(std::move(bytes));
}

Tensor Tensor::from_reals(TensorType type, std::span<const double> values) {
  return encode(std::move(type), values);
}

Tensor Tensor::from_integers(TensorType type, std::span<const Wide> values) {
  return encode(std::move(type), values);
}

Tensor Tensor::filled(TensorType type, double value) {
  const Tensor element = from_reals({type.dtype, {}}, std::span(&value, 1));
  return repeating(element, std::move(type.shape));
}

Tensor Tensor::repeating(const Tensor& element, Shape shape) {
  check_shape(shape);
  TensorType type{element.dtype(), std::move(shape)};
  const size_t total = type.bytes();
  std::string bytes(element.bytes().substr(0, total));
  bytes.reserve(total);
  while (bytes.size() < total) bytes.append(bytes, 0, total - bytes.size());
  return {std::move(type), std::move(bytes)};
}

Tensor Tensor::from_ints(const Ints& values, DType dtype) {
  return encode({dtype, {std::ssize(values)}}, std::span(values));
}

double Tensor::real(int64_t position) const {
  switch (dtype()) {
    case DType::F16: return static_cast<float>(load<_Float16>(bytes(), position));
    case DType::BF16:
      return std::bit_cast<float>(uint32_t{load<uint16_t>(bytes(), position)} << 16U);
    case DType::F32: return load<float>(bytes(), position);
    case DType::F64: return load<double>(bytes(), position);
    default:
      return is_narrow(dtype()) ? narrow_values(dtype())[load<uint8_t>(bytes(), position)]
                                : static_cast<double>(integer(position));
  }
}

Wide Tensor::integer(int64_t position) const {
  if (is_float(dtype())) broken("a float tensor was read as integers");
  if (is_narrow(dtype())) return static_cast<int>(real(position));
  switch (byte_size(dtype())) {
    case 1: return load_integer<int8_t>(*this, position);
    case 2: return load_integer<int16_t>(*this, position);
    case 4: return load_integer<int32_t>(*this, position);
    default: return load_integer<int64_t>(*this, position);
  }
}

std::string Tensor::text(int64_t position) const {
  if (is_float(dtype())) return float_text(dtype(), real(position));
  if (dtype() == DType::Bool) return integer(position) != 0 ? "true" : "false";
  return integer_text(integer(position));
}

std::vector<double> Tensor::reals() const {
  std::vector<double> values(size());
  for (int64_t i = 0; i < std::ssize(values); ++i) values[i] = real(i);
  return values;
}

Tensor Tensor::reshaped(Shape shape) const {
  invariant(element_count(shape) == size(), "a reshape changed a tensor's size");
  Tensor view = *this;
  view.type_.shape = std::move(shape);
  return view;
}

Tensor Tensor::picked(Shape shape, std::span<const int64_t> positions) const {
  const int width = byte_size(dtype());
  std::string chosen;
  chosen.reserve(positions.size() * width);
  for (const int64_t position : positions) chosen += bytes().substr(position * width, width);
  return {{dtype(), std::move(shape)}, std::move(chosen)};
}

bool Tensor::all_equal(double value) const {
  for (int64_t i = 0; i < size(); ++i) {
    if (real(i) != value) return false;
    if (!is_float(dtype()) && integer(i) != static_cast<Wide>(value)) return false;
  }
  return true;
}

double nearest_in(DType dtype, double value) {
  if (dtype == DType::F64 || value == 0 || !std::isfinite(value)) return value;
  if (dtype == DType::F32) return static_cast<float>(value);
  const FloatFormat& format = float_format(dtype);
  const int quantum = std::max(std::ilogb(value), format.min_exponent) - format.precision + 1;
  const double rounded = std::ldexp(std::nearbyint(std::ldexp(value, -quantum)), quantum);
  return std::abs(rounded) > format.max_finite ? std::copysign(INFINITY, value) : rounded;
}

std::string float_text(DType dtype, double value) {
  if (std::isnan(value)) return "nan";
  if (value == 0 && std::signbit(value)) return "-0.0";
  if (dtype != DType::F64) {
    // Readers round twice, through a double. In rare cases a float's shortest text doesn't survive.
    const std::string text = fmt::format("{}", static_cast<float>(value));
    if (nearest_in(dtype, std::strtod(text.c_str(), nullptr)) == value) return text;
  }
  return fmt::format("{}", value);
}

}  // namespace tgauge
