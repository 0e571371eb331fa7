#include "ir/json/tensor_json.h"

#include <algorithm>
#include <boost/beast/core/detail/base64.hpp>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>

#include "ir/base/limits.h"

namespace tgauge {
namespace {

namespace base64 = boost::beast::detail::base64;

constexpr int64_t kLongestList = 1024;
constexpr int64_t kMostInlineBytes = int64_t{8} << 20;

[[noreturn]] void reject_element(const Json& element, DType dtype) {
  reject("{} is not a value of {}",
         element.is_structured() ? "a list" : json_line(element).substr(0, 60), to_string(dtype));
}

double real_element(const Json& element, DType dtype) {
  if (element.is_number()) {
    const auto value = element.get<double>();
    require(std::isfinite(nearest_in(dtype, value)),
            "{} is past the range of {}; write \"inf\" if that is meant", value, to_string(dtype));
    return value;
  }
  const std::string word = element.is_string() ? lowercase(element.get<std::string>()) : "";
  if (word == "nan") return NAN;
  if (word == "inf" || word == "+inf" || word == "infinity") return INFINITY;
  if (word == "-inf" || word == "-infinity") return -INFINITY;
  if (word == "-0.0") return -0.0;
  reject_element(element, dtype);
}

Wide integer_element(const Json& element, DType dtype) {
  Wide value = 0;
  if (element.is_boolean() && dtype == DType::Bool) {
    value = element.get<bool>() ? 1 : 0;
  } else if (element.is_number_unsigned()) {
    value = element.get<uint64_t>();
  } else if (element.is_number_integer()) {
    value = element.get<int64_t>();
  } else {
    // Past 2^53, a number written as a float may have lost digits.
    const double real = element.is_number() ? element.get<double>() : NAN;
    if (!(std::abs(real) <= 0x1p53) || real != std::floor(real)) reject_element(element, dtype);
    value = static_cast<Wide>(real);
  }
  if (value < lowest(dtype) || value > highest(dtype)) reject_element(element, dtype);
  return value;
}

void flatten(const Json& list, const Shape& shape, size_t depth, std::vector<const Json*>& flat) {
  if (depth == shape.size()) return flat.push_back(&list);
  if (!list.is_array() || std::ssize(list) != shape[depth]) {
    reject("the nested lists don't have the shape {}", list_text(shape));
  }
  for (const Json& item : list) flatten(item, shape, depth + 1, flat);
}

Tensor from_elements(const TensorType& type, const std::vector<const Json*>& elements) {
  std::vector<double> reals;
  std::vector<Wide> integers;
  try {
    for (const Json* element : elements) {
      if (is_float(type.dtype)) {
        reals.push_back(real_element(*element, type.dtype));
      } else {
        integers.push_back(integer_element(*element, type.dtype));
      }
    }
  } catch (const InputError& error) {
    reject("element {}: {}", reals.size() + integers.size(), error.what());
  }
  return is_float(type.dtype) ? Tensor::from_reals(type, reals)
                              : Tensor::from_integers(type, integers);
}

Tensor from_list(const TensorType& type, const Json& values) {
  std::vector<const Json*> elements;
  if (!values.is_array()) {
    elements.push_back(&values);
  } else if (!values.empty() && values.front().is_array()) {
    flatten(values, type.shape, 0, elements);
  } else {
    for (const Json& element : values) elements.push_back(&element);
  }
  if (std::ssize(elements) != type.size()) {
    reject("the shape {} needs {}, but there are {}", list_text(type.shape),
           counted(type.size(), "value"), elements.size());
  }
  return from_elements(type, elements);
}

Tensor from_fill(const TensorType& type, const Json& fill) {
  const Tensor one = from_elements({type.dtype, {}}, {&fill});
  return Tensor::repeating(one, type.shape);
}

std::string from_base64(const std::string& text) {
  std::string bytes(base64::decoded_size(text.size()) + 3, '\0');
  const auto [written, read] = base64::decode(bytes.data(), text.data(), text.size());
  require(text.find_first_not_of('=', read) == std::string::npos, "character {} is not base64",
          read);
  bytes.resize(written);
  return bytes;
}

std::string to_base64(std::string_view bytes) {
  std::string text(base64::encoded_size(bytes.size()), '\0');
  base64::encode(text.data(), bytes.data(), bytes.size());
  return text;
}

std::string element_json(const Tensor& tensor, int64_t position) {
  const std::string text = tensor.text(position);
  return std::isfinite(tensor.real(position)) ? text : '"' + text + '"';
}

bool is_uniform(const Tensor& tensor) {
  const std::string_view bytes = tensor.bytes();
  return bytes.starts_with(bytes.substr(byte_size(tensor.dtype())));
}

/// The word "nan" keeps neither a sign nor a payload.
bool has_only_plain_nans(const Tensor& tensor) {
  for (int64_t i = 0; is_float(tensor.dtype()) && i < tensor.size(); ++i) {
    if (std::isnan(tensor.real(i)) &&
        tensor.picked({}, Ints{i}) != Tensor::scalar(tensor.dtype(), NAN))
      return false;
  }
  return true;
}

}  // namespace

TensorType TensorReader::read_type(const JsonView& json) {
  json.expect_keys({"name", "dtype", "shape", "values", "fill", "base64", "file", "offset"});
  const std::string dtype = json["dtype"].text();
  TensorType type{json["dtype"].locate([&] { return parse_dtype(dtype); }),
                  json["shape"].integers()};
  json["shape"].locate([&] {
    check_shape(type.shape);
    stored_bytes_ += type.bytes();
    require(stored_bytes_ <= limits::kStoredBytes,
            "the case's tensors pass the limit of {} bytes; use smaller dims",
            limits::kStoredBytes);
  });
  return type;
}

Tensor TensorReader::read_elements(const JsonView& json, const TensorType& type) const {
  const Names forms = {"values", "fill", "base64", "file"};
  if (std::ranges::count_if(forms, [&](auto key) { return json.find(key).has_value(); }) > 1) {
    json.fail("give only one of " + join(forms));
  }
  if (const auto fill = json.find("fill")) {
    return fill->locate([&] { return from_fill(type, fill->json()); });
  }
  if (const auto encoded = json.find("base64")) {
    const std::string text = encoded->text();
    return encoded->locate([&] { return Tensor(type, from_base64(text)); });
  }
  if (const auto file = json.find("file")) {
    const std::string name = file->text();
    const int64_t offset = json.find("offset") ? json["offset"].integer(0) : 0;
    return file->locate(
        [&] { return Tensor(type, read_file_inside(folder_, name, offset, type.bytes())); });
  }
  const JsonView values = json["values"];
  return values.locate([&] { return from_list(type, values.json()); });
}

std::string TensorWriter::write(std::string_view name, const Tensor& tensor) {
  const std::string named = name.empty() ? "" : "\"name\": " + json_line(name) + ", ";
  return fmt::format(R"({{{}"dtype": "{}", "shape": {}, {}}})", named, to_string(tensor.dtype()),
                     list_text(tensor.shape()), write_elements(tensor));
}

std::string TensorWriter::write_elements(const Tensor& tensor) {
  if (tensor.size() > kLongestList && is_uniform(tensor) && has_only_plain_nans(tensor))
    return "\"fill\": " + element_json(tensor, 0);
  if (!data_file_.empty() && tensor.size() > 16 &&
      inline_bytes_ + tensor.type().bytes() > kMostInlineBytes) {
    const size_t offset = data_.size();
    data_ += tensor.bytes();
    return fmt::format(R"("file": {}, "offset": {})", json_line(data_file_), offset);
  }
  if (tensor.size() > kLongestList || reader_ == Reader::Program || !has_only_plain_nans(tensor)) {
    inline_bytes_ += tensor.type().bytes();
    return R"("base64": ")" + to_base64(tensor.bytes()) + '"';
  }
  std::vector<std::string> elements;
  elements.reserve(tensor.size());
  for (int64_t i = 0; i < tensor.size(); ++i) elements.push_back(element_json(tensor, i));
  std::string list = "\"values\": [" + join(elements) + "]";
  inline_bytes_ += std::ssize(list);
  return list;
}

}  // namespace tgauge
