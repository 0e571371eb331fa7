#include "fuzz/guided/case_readers.h"

#include <new>

#include "backends/compiler.h"
#include "fuzz/generator/inputs.h"
#include "fuzz/guided/differential.h"
#include "ir/base/error.h"
#include "ir/graph/verifier.h"
#include "ir/json/case_json.h"
#include "ir/onnx/export.h"
#include "ir/onnx/import.h"
#include "reference/tracing.h"

namespace tgauge::guided {
namespace {

/// Data files are looked for here, and there are none.
const fs::path& scratch_folder() {
  static const ScratchFolder folder;
  return folder.path();
}

/// Nothing, if the input is refused in a way that a user would understand.
std::optional<Case> accepted(const std::function<Case()>& read) {
  try {
    return read();
  } catch (const InputError&) {
    return std::nullopt;
  } catch (const UnsupportedError&) {
    return std::nullopt;
  }
}

bool is_small(const Graph& graph) {
  constexpr int64_t kMostElements = 20'000;
  constexpr double kMostWork = 20'000;
  int64_t elements = 0;
  for (const Value& value : graph.values()) elements += value.type.size();
  return elements <= kMostElements && estimated_work(graph) <= kMostWork;
}

Case read_model(std::string_view model) {
  const fs::path path = scratch_folder() / "model.onnx";
  write_file(path, model);
  auto [test_case, unbound, flaw, trusted, random] = import_model(path, tracing_options());
  if (is_small(test_case.graph))
    test_case.graph = with_legal_inputs(test_case.graph, unbound, contract_named("portable"));
  return std::move(test_case);
}

void check_json_round_trip(const Case& test_case) {
  const std::string text = case_text(test_case);
  const Case again = at_place("the case that we wrote", [&] { return parse_case(text); });
  invariant(case_text(again) == text, "a case changes when it is written and read again");
}

void check_onnx_round_trip(const Graph& graph) {
  const fs::path path = scratch_folder() / "model.onnx";
  write_file(path, model_bytes({graph}));
  ImportOptions options = tracing_options();
  for (const Tensor& input : graph.input_data())
    options.inputs.push_back({fmt::format("arr_{}", options.inputs.size()), input});
  const Imported again =
      at_place("the model that we wrote", [&] { return import_model(path, options); });
  const Graph& read = again.test_case.graph;
  invariant(read.types(read.outputs()) == graph.types(graph.outputs()),
            "a model's outputs change when it is written and read again");
}

/// A case's own contract may ask for more than the pipeline promises.
void check_on_loops(const Case& test_case) {
  static Checker checker(make_builtin_compiler("loops"), contract_named("cpu"));
  expect_no_finding(checker.check(test_case));
}

Admission check_reader(const std::function<Case()>& read) {
  try {
    const std::optional<Case> test_case = accepted(read);
    if (!test_case) return Admission::Allowed;
    verify(test_case->graph);
    if (!is_small(test_case->graph)) return Admission::Refused;
    check_json_round_trip(*test_case);
    if (has_opaque_nodes(test_case->graph)) return Admission::Allowed;
    if (has_onnx_form(test_case->graph)) check_onnx_round_trip(test_case->graph);
    check_on_loops(*test_case);
    return Admission::Allowed;
  } catch (const std::bad_alloc&) {
    return Admission::Refused;
  }
}

}  // namespace

Admission check_json_reader(std::string_view text) {
  return check_reader([&] {
    const Case stored = parse_case(text, scratch_folder());
    if (stored.torch != nullptr) unsupported("only a worker reads a PyTorch program");
    return stored.is_traced ? traced_up_to(stored, stored.earlier_runs.size()) : stored;
  });
}

Admission check_onnx_reader(std::string_view model) {
  return check_reader([&] { return read_model(model); });
}

}  // namespace tgauge::guided
