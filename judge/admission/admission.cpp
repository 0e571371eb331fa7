#include "judge/admission/admission.h"

#include <algorithm>

#include "check/comparison.h"
#include "fuzz/generator/generator.h"
#include "fuzz/generator/inputs.h"
#include "ir/graph/printer.h"
#include "ir/graph/rewriter.h"
#include "ir/json/case_json.h"
#include "ir/onnx/export.h"
#include "ir/onnx/import.h"
#include "ir/onnx/proto/test_folder.h"
#include "judge/admission/fresh_inputs.h"
#include "judge/admission/plain_names.h"
#include "judge/digest.h"
#include "reference/tracing.h"
#include "targets/mlir/passes.h"

namespace tgauge::judge {
namespace {

/// Shorter than this, a schedule can't pass for a hang by its length alone.
constexpr int64_t kChoicesPerNode = 20;

void check_caps(const Graph& graph, const Admission& rules) {
  require(std::ssize(graph.nodes()) <= rules.nodes,
          "it has {}, and the rules allow {}; `tgauge reduce` shrinks a failing case",
          counted(std::ssize(graph.nodes()), "node"), rules.nodes);
  require(
      std::cmp_less_equal(graph.inputs().size() + graph.outputs().size(), rules.inputs_and_outputs),
      "it has {} inputs and outputs, and the rules allow {}; join some",
      graph.inputs().size() + graph.outputs().size(), rules.inputs_and_outputs);
  int64_t elements = 0;
  // Even an empty tensor takes a file.
  for (const Value& value : graph.values()) elements += std::max<int64_t>(value.type.size(), 1);
  require(elements <= rules.elements,
          "its tensors have {} elements together, and the rules allow {}; use smaller shapes",
          elements, rules.elements);
  const double work = estimated_work(graph);
  require(work <= static_cast<double>(rules.work),
          "it takes about {:.3g} operations, and the rules allow {}; use smaller shapes", work,
          rules.work);
}

std::string what_is_not_allowed(const Graph& graph, const Node& node, const Profile& allowed) {
  const OpDef& op = node.op.def();
  const auto passes_with = [&](const auto& loosen) {
    Profile looser = allowed;
    loosen(looser);
    return looser.admits(graph, node);
  };
  if (!allowed.allows(op))
    return allowed.ops.empty() ? "the rules don't allow this op"
                               : "the rules allow only " + join(allowed.ops);
  if (passes_with([](Profile& looser) { looser.dtypes = kAnyDType; }))
    return "the rules allow only the dtypes " + to_string(allowed.dtypes);
  if (passes_with([](Profile& looser) { looser.max_rank = limits::kRank; }))
    return fmt::format("the rules allow ranks up to {}", allowed.max_rank);
  if (passes_with([](Profile& looser) { looser.opset.reset(); }))
    return fmt::format("opset {} of the rules lacks this form of it", *allowed.opset);
  return R"(its attributes, dtypes or ranks are outside "allowed" in the rules)";
}

void check_program(const Graph& graph, const Admission& rules) {
  require(!graph.nodes().empty(), "it has no node; add one");
  for (size_t position = 0; const Node& node : graph.nodes()) {
    if (!rules.allowed.admits(graph, node))
      reject("{}: {}", describe_node(position, node.op.name(), node.name),
             what_is_not_allowed(graph, node, rules.allowed));
    ++position;
  }
  // Compilers differ on these for reasons that have nothing to do with compiling.
  const std::vector<std::string> names = value_names(graph);
  for (const ValueId id : graph.outputs()) {
    require(graph.producer(id) != nullptr && std::ranges::count(graph.outputs(), id) == 1,
            "each output must be a node's result, and be listed once; change {}",
            in_quotes(names[index_of(id)]));
  }
}

/// Rejects inputs on which the program is undefined, or says too little.
Expectations enclose(const Graph& graph, const Admission& rules) {
  Expectations expected;
  try {
    expected = expectations_for(graph, rules.contract);
  } catch (const Undefined& undefined) {
    reject("{}; change the inputs or the program", undefined.what());
  }
  const auto [decided, elements] = count_decided(expected);
  require(elements > 0, "its outputs have no elements; give them some");
  require(
      decided > 0 &&
          static_cast<double>(decided) >= rules.min_decided * static_cast<double>(elements),
      "under the contract {}, rounding leaves only {} of its {} decided, and the rules want {:g}%; "
      "avoid cancellation, and `tgauge eval` shows the permitted ranges",
      rules.contract.name, decided, counted(elements, "output element"), 100 * rules.min_decided);
  require(
      rules.special_values || std::ranges::none_of(expected, &Expectation::involves_specials),
      "a NaN or an infinity may occur in it, which the rules don't allow; keep all values finite");
  return expected;
}

void check_claim(const Case& submitted, const Expectations& expected) {
  if (!submitted.recorded) return;
  const Outcome claim = compare(submitted.graph, expected, *submitted.recorded);
  require(!is_finding(claim.verdict),
          "its expected outputs are wrong: {}; correct them, or leave them out", claim.message);
}

Case as_compilers_get_it(const Case& submitted, const Admission& rules) {
  Case test_case = with_plain_names(submitted);
  if (!rules.schedules) test_case.schedule = {};
  const int64_t most_choices = kChoicesPerNode * std::ssize(test_case.graph.nodes());
  require(
      std::ssize(test_case.schedule.steps) + std::ssize(test_case.schedule.passes) <= most_choices,
      "its schedule has more than {} steps and passes for each node; shorten it", kChoicesPerNode);
  at_place("schedule.passes", [&] { return mlir::pipeline_text(test_case.schedule.passes); });
  test_case.contract = rules.contract;
  test_case.opset = rules.allowed.opset ? rules.allowed.opset : submitted.opset;
  model_bytes(test_case);  // What can't be exported is no compiler's fault.
  return test_case;
}

std::string note_on(const Case& submitted, const Admission& rules) {
  std::vector<std::string> notes;
  if (submitted.contract && *submitted.contract != rules.contract)
    notes.push_back(
        fmt::format("its own contract is ignored, and {} applies", rules.contract.name));
  if (!rules.schedules && submitted.schedule != Schedule())
    notes.emplace_back("its schedule is ignored");
  return join(notes, "; ");
}

/// Stored results are found by this key, so it must never change. That is why a later run goes
/// through `with_inputs`, which lists the constants in another order than `Case::with_run`.
std::string key_of(const Admitted& admitted) {
  const Case first = admitted.with_only_run(0);
  std::vector<std::string> texts{case_text(first, Reader::Program)};
  for (const Run& run : admitted.test_case.later_runs)
    texts.push_back(
        case_text(first.with_graph(with_inputs(first.graph, run.inputs)), Reader::Program));
  return digest(texts);
}

Admitted admit(const Case& submitted, const Admission& rules, uint64_t seed) {
  check_caps(submitted.graph, rules);
  check_program(submitted.graph, rules);
  Expectations expected = enclose(submitted.graph, rules);
  check_claim(submitted, expected);

  const Case core = with_plain_names({.graph = pruned(submitted.graph, UnusedInputs::Drop)});
  Admitted admitted{.identity = digest({case_text(core, Reader::Program)}),
                    .note = note_on(submitted, rules),
                    .test_case = as_compilers_get_it(submitted, rules)};
  admitted.expected.push_back(std::move(expected));
  admitted.can_be_timed = add_fresh_inputs(
      admitted, rules.fresh_inputs, seed_from({std::to_string(seed), admitted.identity}),
      [&](const Graph& graph) { return enclose(graph, rules); });
  admitted.key = key_of(admitted);
  return admitted;
}

/// `path` is a model, a test folder, or one of a test folder's several data sets.
Imported import_submitted(const fs::path& path) {
  if (!fs::is_directory(path)) return import_model(path, tracing_options());
  if (fs::exists(test_folder::model(path))) return import_test_folder(path, tracing_options());
  ImportOptions options = tracing_options();
  options.data_set = path;
  return import_model(test_folder::model(path.parent_path()), options);
}

Case read_submitted(const fs::path& path, const Admission& rules) {
  if (!fs::is_directory(path) && lowercase(path.extension().string()) != ".onnx") {
    Case stored = read_case_file(path);
    require(stored.torch == nullptr, "it holds a PyTorch program; submit a graph or an ONNX model");
    return stored;
  }
  auto [test_case, unbound, flaw, trusted, random] = import_submitted(path);
  require(unbound.empty() || !test_case.recorded,
          "it has outputs, but not all inputs; add them to its data set");
  check_caps(test_case.graph, rules);
  test_case.graph = with_legal_inputs(test_case.graph, unbound, rules.contract);
  return std::move(test_case);
}

}  // namespace

Admitted admit_file(const fs::path& path, const Admission& rules, uint64_t seed) {
  const Case submitted = read_submitted(path, rules);
  try {
    return admit(submitted, rules, seed);
  } catch (const InputError& error) {
    const std::string note = note_on(submitted, rules);
    if (note.empty()) throw;
    reject("{} ({})", error.what(), note);
  }
}

Admitted admit_generated(uint64_t index, const Admission& rules, uint64_t seed) {
  constexpr uint64_t kTries = 64;
  Policy policy{.profile = rules.allowed, .contract = rules.contract};
  // The generator is public, so its seed must not be one that can be guessed from a case.
  const uint64_t own_seed = seed_from({std::to_string(seed), "hidden", std::to_string(index)});
  for (uint64_t tries = 0;; ++tries) {
    if (tries == kTries / 4) policy.nodes = std::min<int64_t>(rules.nodes, 3);
    Case test_case = generate(policy, own_seed, tries).test_case;
    test_case.schedule = {};
    try {
      return admit(test_case, rules, seed);
    } catch (const InputError& error) {
      require(tries < kTries, "no generated case is admitted; loosen the rules (the last: {})",
              error.what());
    }
  }
}

}  // namespace tgauge::judge
