#include <algorithm>
#include <cfenv>
#include <chrono>

#include "binding/binding.h"
#include "binding/judgement.h"
#include "ir/base/error.h"
#include "ir/case/contract_options.h"
#include "ir/case/torch_program.h"
#include "ir/json/case_json.h"
#include "ir/json/contract_json.h"
#include "reference/dense/threads.h"
#include "reference/tracing.h"
#include "targets/torch/reading.h"

namespace tgauge::binding {
namespace {

using Named = std::vector<std::pair<std::string, Tensor>>;

/// What the reference needs of a thread that Python lends it.
class ReferenceScope {
 public:
  ReferenceScope() {
    // A library may have switched subnormals off, which would break the enclosures.
    std::fegetenv(&callers_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~ReferenceScope() { std::fesetenv(&callers_); }
  ReferenceScope(const ReferenceScope&) = delete;
  ReferenceScope& operator=(const ReferenceScope&) = delete;

 private:
  using Clock = std::chrono::steady_clock;

  void handle_signals() {
    if (Clock::now() < next_look_) return;
    next_look_ = Clock::now() + std::chrono::milliseconds(50);
    const nb::gil_scoped_acquire lock;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  }

  std::fenv_t callers_{};
  Clock::time_point next_look_ = Clock::now();
  nb::gil_scoped_release release_;
  reference::InterruptionScope interruption_{[this] { handle_signals(); }};
};

std::vector<NamedTensor> named_tensors(const Named& given) {
  std::vector<NamedTensor> tensors;
  for (const auto& [name, data] : given) tensors.push_back({name, data});
  return tensors;
}

Case read_model(const fs::path& path, const Named& inputs, const fs::path& data_set) {
  ImportOptions options = tracing_options();
  options.inputs = named_tensors(inputs);
  options.data_set = data_set;
  options.reads_stored_outputs = false;
  Imported imported =
      at_place(printable(path.string()), [&] { return import_model(path, options); });
  Case& model = imported.test_case;
  for (const ValueId id : imported.unbound_inputs) {
    reject("the model's input {} has no value; pass one for each input",
           in_quotes(model.graph.value(id).name));
  }
  if (!imported.random_outputs.empty()) unsupported("the model's outputs depend on a random op");
  model.is_traced = true;  // A saved case then holds the model as it is spelled.
  return std::move(model);
}

Case with_inputs(const Case& test_case, const std::vector<Tensor>& inputs) {
  const Graph& graph = test_case.graph;
  require(inputs.size() == graph.inputs().size(), "the case has {}, but got {}",
          counted(std::ssize(graph.inputs()), "input"), inputs.size());
  if (test_case.is_traced) return traced_case(test_case, *test_case.onnx_source, {{inputs}});
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Value& input = graph.value(graph.inputs()[i]);
    require(inputs[i].type() == input.type, "the input {} is {}, but got {}", in_quotes(input.name),
            to_string(input.type), to_string(inputs[i].type()));
  }
  return test_case.with_run({inputs});
}

Case read_case(const fs::path& path) {
  Case stored = at_place(printable(path.string()), [&] { return read_case_file(path); });
  return stored.is_traced ? traced_up_to(stored, stored.earlier_runs.size()) : stored;
}

std::vector<std::string> names_of(const Graph& graph, const ValueIds& ids) {
  const std::vector<std::string> all = value_names(graph);
  std::vector<std::string> names;
  for (const ValueId id : ids) names.push_back(all[index_of(id)]);
  return names;
}

Case with_answer(Case test_case, std::vector<Tensor> answer,
                 const std::optional<std::string>& contract) {
  require(test_case.torch == nullptr,
          "this case holds a PyTorch program; pass the module or the function itself");
  test_case.recorded = std::move(answer);
  if (contract) test_case.contract = load_contract(*contract);
  // Its campaign judged a generated case by laxer rules.
  test_case.origin.reset();
  test_case.earlier_runs.clear();
  return test_case;
}

/// `contract` is what the user gave for it. An option alone leaves the base contract unchosen.
std::tuple<std::string, std::string, double> judge(const Case& answered,
                                                   const std::optional<std::string>& contract,
                                                   double min_decided, int jobs) {
  const auto is_first = [&](const ContractOption& option) {
    return contract->substr(0, contract->find_first_of("+@")) == option.name;
  };
  const bool is_unchosen =
      contract ? std::ranges::any_of(contract_options(), is_first) : !answered.contract;
  const reference::ThreadScope threads(jobs);
  const auto [verdict, text, decided] = judgement_of(answered, min_decided, is_unchosen);
  return {std::string(to_string(verdict)), text, decided};
}

}  // namespace

void bind_judging(nb::module_& module) {
  const nb::call_guard<ReferenceScope> in_scope;
  module.def("read_model", read_model, in_scope);
  module.def("read_case", read_case, in_scope);
  module.def("read_trace", traced_graph, in_scope);
  module.def("with_inputs", with_inputs, in_scope);
  module.def("with_answer", with_answer, nb::arg(), nb::arg(), nb::arg().none());
  module.def("input_names",
             [](const Case& own) { return names_of(own.graph, own.graph.inputs()); });
  module.def("output_names",
             [](const Case& own) { return names_of(own.graph, own.graph.outputs()); });
  module.def("judge", judge, nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), in_scope);
}

}  // namespace tgauge::binding
