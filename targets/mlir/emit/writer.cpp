#include "targets/mlir/emit/writer.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "ir/base/text.h"

namespace tgauge::mlir {
namespace {

/// Larger constants are written as bytes.
constexpr int64_t kMostListedElements = 256;

template <class Bytes>
std::string hexadecimal(const Bytes& bytes) {
  constexpr std::string_view kDigits = "0123456789ABCDEF";
  std::string text = "0x";
  for (const unsigned char byte : bytes) text += {kDigits[byte / 16], kDigits[byte % 16]};
  return text;
}

std::string nested_list(const Tensor& tensor, size_t axis, int64_t& position) {
  if (axis == tensor.shape().size()) return literal(tensor, position++);
  std::vector<std::string> items(tensor.shape()[axis]);
  for (std::string& item : items) item = nested_list(tensor, axis + 1, position);
  return "[" + join(items) + "]";
}

std::string clause(std::string_view keyword, const std::vector<Access>& accesses) {
  Ssas tensors;
  for (const Access& access : accesses) tensors.push_back(access.tensor);
  if (tensors.empty()) return "";
  return fmt::format("{}({} : {}) ", keyword, name_list(tensors), type_list(tensors));
}

}  // namespace

std::string spelled(DType dtype) {
  return is_float(dtype) ? std::string(to_string(dtype)) : fmt::format("i{}", bit_width(dtype));
}

std::string spelled(const TensorType& type) {
  std::string text = "tensor<";
  for (const int64_t dim : type.shape) text += fmt::format("{}x", dim);
  return text + spelled(type.dtype) + ">";
}

std::string name_list(const Ssas& values) {
  Names names;
  for (const Ssa& value : values) names.push_back(value.name);
  return join(names);
}

std::string type_list(const Ssas& values) {
  std::vector<std::string> types;
  for (const Ssa& value : values) types.push_back(spelled(value.type));
  return join(types);
}

std::string literal(const Tensor& tensor, int64_t position) {
  if (!is_float(tensor.dtype())) return integer_text(tensor.integer(position));
  if (!std::isfinite(tensor.real(position))) {
    const size_t width = byte_size(tensor.dtype());
    const std::string_view bytes = tensor.bytes().substr(position * width, width);
    return hexadecimal(std::string(bytes.rbegin(), bytes.rend()));
  }
  // MLIR reads a decimal as an f64 first, and wants a point in it.
  std::string text = fmt::format("{}", tensor.real(position));
  if (text.find('.') == std::string::npos) text.insert(std::min(text.find('e'), text.size()), ".0");
  return text;
}

std::string dense(const Tensor& tensor) {
  std::string elements;
  // The layout of booleans as bytes differs between releases.
  if (tensor.size() > kMostListedElements && tensor.dtype() != DType::Bool) {
    elements = '"' + hexadecimal(tensor.bytes()) + '"';
  } else if (int64_t position = 0; tensor.size() > 0) {
    elements = nested_list(tensor, 0, position);
  }
  return fmt::format("dense<{}> : {}", elements, spelled(tensor.type()));
}

Indices dims(const Ints& loops) {
  Indices names;
  for (const int64_t loop : loops) names.push_back(fmt::format("d{}", loop));
  return names;
}

void Writer::line(std::string_view operation) {
  text_.append(2 * depth_, ' ').append(operation).append("\n");
}

std::string Writer::define(std::string_view operation) {
  std::string name = fresh();
  line(fmt::format("{} = {}", name, operation));
  return name;
}

void Writer::open(const std::string& header) {
  line(header + "{");
  ++depth_;
}

void Writer::close(const std::string& trailer) {
  --depth_;
  line("}" + trailer);
}

std::string Writer::index(int64_t value) {
  return define(fmt::format("arith.constant {} : index", value));
}

Scalar Writer::scalar(const Tensor& element) {
  const DType dtype = element.dtype();
  return {define(fmt::format("arith.constant {} : {}", literal(element), spelled(dtype))), dtype};
}

Ssa Writer::constant(const Tensor& data) {
  if (data.size() == 0) return empty(data.type());
  return {define(fmt::format(R"("tosa.const"() <{{values = {}}}> : () -> {})", dense(data),
                             spelled(data.type()))),
          data.type()};
}

Ssa Writer::empty(const TensorType& type) {
  return {define("tensor.empty() : " + spelled(type)), type};
}

Ssa Writer::filled(const Shape& shape, const Scalar& value) {
  const Ssa space = empty({value.dtype, shape});
  return {define(fmt::format("linalg.fill ins({0} : {1}) outs({2} : {3}) -> {3}", value.name,
                             spelled(value.dtype), space.name, spelled(space.type))),
          space.type};
}

Scalar Writer::extract(const Ssa& tensor, const Indices& point) {
  return {define(fmt::format("tensor.extract {}[{}] : {}", tensor.name, join(point),
                             spelled(tensor.type))),
          tensor.dtype()};
}

Ssa Writer::insert(const Scalar& value, const Ssa& tensor, const Indices& point) {
  return {define(fmt::format("tensor.insert {} into {}[{}] : {}", value.name, tensor.name,
                             join(point), spelled(tensor.type))),
          tensor.type};
}

Ssas Writer::generic(int64_t loops, const std::vector<Access>& ins, const std::vector<Access>& outs,
                     const std::function<Scalars(const Scalars&)>& body) {
  const Indices all = dims(count_up(0, loops));
  Names iterators;
  for (const std::string& dim : all) {
    const bool reduces = std::ranges::count(outs.front().element, dim) == 0;
    iterators.emplace_back(reduces ? R"("reduction")" : R"("parallel")");
  }
  std::vector<std::string> maps;
  std::vector<std::string> parameters;
  Scalars elements;
  for (const std::vector<Access>* accesses : {&ins, &outs}) {
    for (const auto& [tensor, element] : *accesses) {
      maps.push_back(fmt::format("affine_map<({}) -> ({})>", join(all), join(element)));
      elements.push_back({fresh(), tensor.dtype()});
      parameters.push_back(elements.back().name + ": " + spelled(tensor.dtype()));
    }
  }
  Ssas results;
  for (const Access& out : outs) results.push_back({fresh(), out.tensor.type});

  open(fmt::format("{} = linalg.generic {{indexing_maps = [{}], iterator_types = [{}]}} {}{}",
                   name_list(results), join(maps), join(iterators), clause("ins", ins),
                   clause("outs", outs)));
  line(fmt::format("^bb0({}):", join(parameters)));
  std::vector<std::string> names;
  std::vector<std::string> types;
  for (const Scalar& yielded : body(elements)) {
    names.push_back(yielded.name);
    types.push_back(spelled(yielded.dtype));
  }
  line(fmt::format("linalg.yield {} : {}", join(names), join(types)));
  close(fmt::format(" -> ({})", type_list(results)));
  return results;
}

Ssa Writer::map(const TensorType& result, const Ssas& ins,
                const std::function<Scalar(const Scalars&)>& body) {
  std::vector<Access> accesses;
  for (const Ssa& in : ins) {
    const int64_t missing = result.rank() - in.rank();
    Indices element = dims(count_up(missing, result.rank()));
    for (int64_t axis = 0; axis < in.rank(); ++axis) {
      if (in.shape()[axis] != result.shape[missing + axis]) element[axis] = "0";
    }
    accesses.push_back({in, std::move(element)});
  }
  return generic(result.rank(), accesses, {{empty(result), dims(count_up(0, result.rank()))}},
                 [&](Scalars elements) {
                   elements.pop_back();
                   return Scalars{body(elements)};
                 })
      .front();
}

std::string Writer::loop_range(int64_t count, Indices& point) {
  const Indices bounds{index(0), index(count), index(1)};
  point.push_back(fresh());
  return fmt::format("{} = {} to {} step {}", point.back(), bounds[0], bounds[1], bounds[2]);
}

void Writer::visit(const Shape& shape, const std::function<void(const Indices&)>& body) {
  Indices point;
  for (const int64_t count : shape) open(fmt::format("scf.for {} ", loop_range(count, point)));
  body(point);
  for (size_t i = 0; i < shape.size(); ++i) close();
}

Ssa Writer::fold(const Shape& shape, const Ssa& first,
                 const std::function<Ssa(const Indices&, const Ssa&)>& body) {
  const std::string type = spelled(first.type);
  Indices point;
  Ssas results;
  Ssa current = first;
  for (const int64_t count : shape) {
    const std::string range = loop_range(count, point);
    results.push_back({fresh(), first.type});
    const std::string initial = std::exchange(current.name, fresh());
    open(fmt::format("{} = scf.for {} iter_args({} = {}) -> ({}) ", results.back().name, range,
                     current.name, initial, type));
  }
  current = body(point, current);
  for (; !results.empty(); results.pop_back()) {
    line(fmt::format("scf.yield {} : {}", current.name, type));
    close();
    current = results.back();
  }
  return current;
}

}  // namespace tgauge::mlir
