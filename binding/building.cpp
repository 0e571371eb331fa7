#include <nanobind/ndarray.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "binding/binding.h"
#include "ir/graph/builder.h"
#include "ir/graph/verifier.h"
#include "ir/json/attr_json.h"
#include "ir/json/case_json.h"
#include "ir/json/contract_json.h"
#include "ir/json/schedule_json.h"

namespace tgauge::binding {
namespace {

template <class Element>
using Vector = nb::ndarray<const Element, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

/// A value's number, a new constant, or an operand that is left out.
using Operand = std::optional<std::variant<uint32_t, Tensor>>;

Tensor tensor_of_bytes(const std::string& dtype, Shape shape, const Vector<uint8_t>& bytes) {
  return {{parse_dtype(dtype), std::move(shape)},
          std::string(reinterpret_cast<const char*>(bytes.data()), bytes.size())};
}

Tensor tensor_of_reals(const std::string& dtype, Shape shape, const Vector<double>& given) {
  const std::span reals(given.data(), given.size());
  Tensor tensor = Tensor::from_reals({parse_dtype(dtype), std::move(shape)}, reals);
  for (int64_t i = 0; i < tensor.size(); ++i) {
    require(std::isfinite(tensor.real(i)) || !std::isfinite(reals[i]),
            "{} is past the range of {}; write inf if that is meant", reals[i], dtype);
  }
  return tensor;
}

ValueId id_in(const Builder& builder, uint32_t number) {
  require(number < builder.graph().values().size(), "there is no value {}", number);
  return ValueId{number};
}

/// `node` is as in a case file, without its operands and results.
std::vector<size_t> add_node(Builder& builder, const std::string& node,
                             const std::vector<Operand>& operands, size_t results) {
  const Json json = parse_json(node);
  auto [def, attrs] = read_op(JsonView(json), results);
  const size_t before = builder.graph().values().size();
  ValueIds ids;
  for (const Operand& operand : operands) {
    if (!operand) {
      ids.push_back(kOmitted);
    } else if (const auto* constant = std::get_if<Tensor>(&*operand)) {
      ids.push_back(builder.constant(*constant));
    } else {
      ids.push_back(id_in(builder, std::get<uint32_t>(*operand)));
    }
  }
  try {
    std::vector<size_t> numbers;
    for (const ValueId id :
         builder.add(Operation(*def, std::move(attrs)), ids, {std::vector<std::string>(results)}))
      numbers.push_back(index_of(id));
    return numbers;
  } catch (const std::runtime_error& error) {
    builder.truncate(before);
    reject("{}: {}", def->name, error.what());
  }
}

Case case_of(Builder builder, const std::vector<uint32_t>& outputs, const std::string& schedule,
             const std::optional<std::string>& contract) {
  ValueIds ids;
  for (const uint32_t number : outputs) ids.push_back(id_in(builder, number));
  const Json steps = parse_json(schedule);
  Case made{.graph = std::move(builder).finish(ids), .schedule = read_schedule(JsonView(steps))};
  check_limits(made.graph);
  if (contract) made.contract = load_contract(*contract);
  return made;
}

}  // namespace

void bind_building(nb::module_& module) {
  nb::class_<Tensor>(module, "Tensor")
      .def_static("of_bytes", tensor_of_bytes)
      .def_static("of_reals", tensor_of_reals)
      .def_prop_ro("dtype", [](const Tensor& own) { return std::string(to_string(own.dtype())); })
      .def_prop_ro("shape", &Tensor::shape)
      .def("bytes",
           [](const Tensor& own) { return nb::bytes(own.bytes().data(), own.bytes().size()); })
      .def("text", [](const Tensor& own) { return own.size() == 1 ? own.text(0) : ""; })
      .def("real", [](const Tensor& own) { return own.size() == 1 ? own.real(0) : NAN; });

  nb::class_<Builder>(module, "Builder")
      .def(nb::init())
      .def("input", [](Builder& own, const Tensor& data) { return index_of(own.input(data)); })
      .def("constant",
           [](Builder& own, const Tensor& data) { return index_of(own.constant(data)); })
      .def("add", add_node)
      .def("type",
           [](const Builder& own, uint32_t number) {
             const TensorType& type = own.graph().type(id_in(own, number));
             return std::pair(std::string(to_string(type.dtype)), type.shape);
           })
      .def("rename", [](Builder& own, uint32_t number,
                        std::string name) { own.rename(id_in(own, number), std::move(name)); })
      .def("names", [](const Builder& own) { return value_names(own.graph()); })
      .def("case", case_of, nb::arg(), nb::arg(), nb::arg().none());

  nb::class_<Case>(module, "Case")
      .def("text", [](const Case& own) { return case_text(own); })
      .def("save", write_case_file);
}

}  // namespace tgauge::binding
