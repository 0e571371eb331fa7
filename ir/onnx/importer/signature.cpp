#include "ir/onnx/importer/signature.h"

#include <algorithm>
#include <charconv>
#include <unordered_map>
#include <unordered_set>

#include "ir/base/error.h"
#include "ir/base/limits.h"

namespace tgauge::importer {
namespace {

using Dim = onnx::TensorShapeProto::Dimension;
using Declared = onnx::TypeProto::Tensor;
using TensorsByName = std::unordered_map<std::string_view, Tensor>;

template <class Messages>
Names names_of(const Messages& messages) {
  Names names;
  for (const auto& message : messages) names.emplace_back(message.name());
  return names;
}

/// Some exporters write -1 for a dim that they leave open.
bool is_fixed(const Dim& dim) { return dim.has_dim_value() && dim.dim_value() >= 0; }

/// Others write these placeholders, which don't tie one dim to another.
bool is_symbol(const Dim& dim) {
  return !dim.dim_param().empty() && dim.dim_param() != "?" && dim.dim_param() != "None";
}

const Declared& tensor_type_of(const onnx::ValueInfoProto& value) {
  const onnx::TypeProto& type = value.type();
  if (type.has_sequence_type()) unsupported("a sequence is not supported");
  if (type.has_optional_type()) unsupported("an optional value is not supported");
  if (type.has_map_type()) unsupported("a map is not supported");
  if (type.has_sparse_tensor_type()) unsupported("a sparse tensor is not supported");
  if (type.has_opaque_type()) unsupported("an opaque value is not supported");
  const int rank = type.tensor_type().shape().dim_size();
  require(rank <= limits::kRank, "rank {} is above the limit of {}", rank, limits::kRank);
  return type.tensor_type();
}

std::string shape_text(const Declared& declared) {
  std::vector<std::string> dims;
  for (const Dim& dim : declared.shape().dim()) {
    const std::string open = is_symbol(dim) ? printable(dim.dim_param().substr(0, 80)) : "?";
    dims.push_back(is_fixed(dim) ? std::to_string(dim.dim_value()) : open);
  }
  return "[" + join(dims) + "]";
}

/// The N of "arr_N", which is what `numpy.savez` calls an array without a name.
std::optional<size_t> position_in_name(std::string_view name) {
  constexpr std::string_view kPrefix = "arr_";
  if (!name.starts_with(kPrefix)) return std::nullopt;
  size_t position = 0;
  const char* const end = name.data() + name.size();
  const auto [stop, error] = std::from_chars(name.data() + kPrefix.size(), end, position);
  return error == std::errc() && stop == end ? std::optional(position) : std::nullopt;
}

TensorsByName match(const std::vector<NamedTensor>& given, const Names& names,
                    const Names& by_position, std::string_view noun) {
  const std::unordered_set<std::string_view> known(names.begin(), names.end());
  TensorsByName matched;
  const auto bind = [&](std::string_view name, const Tensor& data) {
    const auto [earlier, is_new] = matched.emplace(name, data);
    require(is_new || earlier->second == data,
            "two tensors are given for the {} {}; drop or rename one", noun, in_quotes(name));
  };
  for (const auto& [name, data] : given) {
    const std::optional<size_t> position = position_in_name(name);
    if (const auto found = known.find(name); found != known.end()) {
      bind(*found, data);
    } else if (position) {
      require(*position < by_position.size(), "values are given for {} {}, but the model has {}",
              noun, *position, counted(std::ssize(by_position), noun));
      bind(by_position[*position], data);
    } else {
      reject("the model has no {} {}; {}", noun, in_quotes(name), suggestion(name, by_position));
    }
  }
  return matched;
}

/// An .npz file doesn't say which narrow dtype an array has, so it is read as f8e8m0.
template <class Values>
void take_declared_narrow_dtypes(const Values& declared, TensorsByName& values) {
  for (const onnx::ValueInfoProto& value : declared) {
    const auto found = values.find(value.name());
    const auto* def =
        std::ranges::find(kDTypeDefs, value.type().tensor_type().elem_type(), &DTypeDef::onnx_code);
    if (found != values.end() && found->second.dtype() == DType::F8E8M0 &&
        def != kDTypeDefs.end() && is_narrow(def->dtype))
      found->second =
          Tensor({def->dtype, found->second.shape()}, std::string(found->second.bytes()));
  }
}

/// The sizes of a model's symbolic dims.
class Symbols {
 public:
  Symbols(const onnx::GraphProto& graph, const std::map<std::string, Shape>& flags) {
    const Names inputs = free_input_names(graph);
    Names known = inputs;
    for (const onnx::ValueInfoProto& input : graph.input()) {
      for (const Dim& dim : input.type().tensor_type().shape().dim()) {
        if (is_symbol(dim)) known.emplace_back(dim.dim_param());
      }
    }
    for (const auto& [name, shape] : flags) {
      if (std::ranges::count(inputs, name) > 0) continue;
      if (std::ranges::count(known, name) == 0) {
        reject("--shape names {}, which is no input or symbolic dim; {}", in_quotes(name),
               suggestion(name, known));
      }
      require(shape.size() == 1, "--shape {} names one dim; give one number", in_quotes(name));
      sizes_[name] = shape.front();
    }
  }

  /// `shape` has the declared rank.
  void learn(const Declared& declared, const Shape& shape) {
    for (int axis = 0; axis < declared.shape().dim_size(); ++axis) {
      const Dim& dim = declared.shape().dim(axis);
      if (!is_symbol(dim)) continue;
      const int64_t size = sizes_.emplace(dim.dim_param(), shape[axis]).first->second;
      require(size == shape[axis], "the dim {} is {} here, but {} elsewhere; make them agree",
              in_quotes(dim.dim_param()), shape[axis], size);
    }
  }

  Shape resolve(const onnx::ValueInfoProto& input) {
    const Declared& declared = tensor_type_of(input);
    require(declared.has_shape(), "it has no shape; give --shape {}=DIMS or --inputs FILE.npz",
            printable(shell_word(input.name())));
    Shape shape;
    for (const Dim& dim : declared.shape().dim()) {
      const std::string label =
          is_symbol(dim) ? dim.dim_param() : fmt::format("axis {}", shape.size());
      shape.push_back(is_fixed(dim) ? dim.dim_value() : size_of(label, shape.empty()));
    }
    return shape;
  }

  /// The dims that `resolve` has met without a size.
  std::vector<OpenDim> open_dims;
  /// Their sizes, in that order.
  Ints guess;

 private:
  /// Exporters write a sum such as "past + 1" as a dim's name.
  int64_t size_of(const std::string& label, bool is_leading) {
    if (const auto bound = sizes_.find(label); bound != sizes_.end()) return bound->second;
    if (const size_t plus = label.find(" + "); plus != std::string::npos && label.size() < 200)
      return size_of(label.substr(0, plus), false) + size_of(label.substr(plus + 3), false);
    if (int32_t number = 0;
        std::from_chars(label.data(), label.data() + label.size(), number).ptr ==
        label.data() + label.size())
      return number;
    open_dims.push_back({label, is_leading});
    return sizes_[label] = open_dims.size() <= guess.size() ? guess[open_dims.size() - 1] : 1;
  }

  std::unordered_map<std::string, int64_t> sizes_;
};

/// The type that the user gives an input, through its values or through --shape.
std::optional<TensorType> given_type(const onnx::ValueInfoProto& input, const Tensor* data,
                                     const std::map<std::string, Shape>& shapes) {
  const DType dtype = dtype_from_onnx(tensor_type_of(input).elem_type());
  const auto flag = shapes.find(input.name());
  if (data != nullptr) {
    check_declared_type(input, data->type(), "its values have");
    if (flag != shapes.end() && flag->second != data->shape()) {
      reject("--shape gives {}, but its values have the shape {}; make them agree",
             list_text(flag->second), list_text(data->shape()));
    }
    return data->type();
  }
  if (flag == shapes.end()) return std::nullopt;
  TensorType type{dtype, flag->second};
  check_declared_type(input, type, "--shape gives");
  return type;
}

}  // namespace

Names free_input_names(const onnx::GraphProto& graph) {
  const Names initializers = names_of(graph.initializer());
  const std::unordered_set<std::string_view> stored(initializers.begin(), initializers.end());
  Names names = names_of(graph.input());
  std::erase_if(names, [&](std::string_view name) { return stored.contains(name); });
  return names;
}

Names output_names(const onnx::GraphProto& graph) { return names_of(graph.output()); }

void require_tensor(const onnx::ValueInfoProto& declared) { tensor_type_of(declared); }

Binding bind_inputs(const onnx::GraphProto& graph, const std::vector<NamedTensor>& stored,
                    const ImportOptions& options, const Ints& guess) {
  const Names free_names = free_input_names(graph);
  const std::unordered_set<std::string_view> free(free_names.begin(), free_names.end());
  TensorsByName values = match(options.inputs, names_of(graph.input()), free_names, "input");
  values.merge(match(stored, names_of(graph.input()), free_names, "input"));
  take_declared_narrow_dtypes(graph.input(), values);

  // A symbolic dim of one input may get its size from a later one.
  Symbols symbols(graph, options.shapes);
  symbols.guess = guess;
  std::vector<std::pair<const onnx::ValueInfoProto*, std::optional<TensorType>>> typed;
  for (const onnx::ValueInfoProto& input : graph.input()) {
    const auto found = values.find(input.name());
    const Tensor* data = found != values.end() ? &found->second : nullptr;
    if (data == nullptr && !free.contains(input.name())) continue;
    at_place("input " + in_quotes(input.name()), [&] {
      const std::optional<TensorType> type = given_type(input, data, options.shapes);
      if (type) symbols.learn(tensor_type_of(input), type->shape);
      typed.emplace_back(&input, type);
    });
  }

  std::vector<BoundInput> inputs;
  for (const auto& [input, type] : typed) {
    at_place("input " + in_quotes(input->name()), [&] {
      const DType dtype = dtype_from_onnx(tensor_type_of(*input).elem_type());
      inputs.push_back({input->name(), type ? *type : TensorType{dtype, symbols.resolve(*input)}});
    });
    if (values.contains(input->name())) inputs.back().data = values.at(input->name());
  }
  return {std::move(inputs), std::move(symbols.open_dims)};
}

std::vector<Tensor> bind_outputs(const onnx::GraphProto& graph,
                                 const std::vector<NamedTensor>& given) {
  const Names names = output_names(graph);
  TensorsByName values = match(given, names, names, "output");
  take_declared_narrow_dtypes(graph.output(), values);
  std::vector<Tensor> outputs;
  for (const std::string_view name : names) {
    require(values.contains(name), "the output {} has no recorded values; give one for each output",
            in_quotes(name));
    outputs.push_back(values.at(name));
  }
  return outputs;
}

void check_declared_type(const onnx::ValueInfoProto& declared, const TensorType& type,
                         std::string_view source) {
  const Declared& tensor = tensor_type_of(declared);
  const DType dtype = tensor.elem_type() == 0 ? type.dtype : dtype_from_onnx(tensor.elem_type());
  require(dtype == type.dtype, "it is declared as {}, but {} the dtype {}; make them agree",
          to_string(dtype), source, to_string(type.dtype));
  const auto fits = [](const Dim& dim, int64_t size) {
    return !is_fixed(dim) || dim.dim_value() == size;
  };
  const auto& dims = tensor.shape().dim();
  if (tensor.has_shape() && !std::ranges::equal(dims, type.shape, fits)) {
    reject("it is declared with the shape {}, but {} the shape {}; make them agree",
           shape_text(tensor), source, list_text(type.shape));
  }
}

}  // namespace tgauge::importer
