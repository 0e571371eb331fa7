#include "cli/loading.h"

#include <malloc.h>

#include <charconv>
#include <numeric>
#include <sstream>

#include "check/judged_share.h"
#include "fuzz/choice_file.h"
#include "fuzz/generator/inputs.h"
#include "ir/base/error.h"
#include "ir/case/torch_program.h"
#include "ir/graph/gradient.h"
#include "ir/json/case_json.h"
#include "ir/onnx/declarations.h"
#include "ir/onnx/npz.h"
#include "reference/tracing.h"
#include "targets/run_error.h"
#include "targets/torch/programs.h"

namespace tgauge::cli {
namespace {

std::pair<std::string, Shape> parse_shape(const std::string& text) {
  const size_t equals = text.rfind('=');
  const auto check = [&](bool condition) {
    require(condition, "--shape: can't use {}; write it like x=1x16", in_quotes(text));
  };
  check(equals != std::string::npos && equals > 0);
  std::istringstream dims(text.substr(equals + 1));
  Shape shape;
  for (std::string dim; std::getline(dims, dim, 'x');) {
    const auto [end, error] =
        std::from_chars(dim.data(), dim.data() + dim.size(), shape.emplace_back());
    check(error == std::errc() && end == dim.data() + dim.size() && shape.back() >= 0);
  }
  return {text.substr(0, equals), shape};
}

std::vector<NamedTensor> read_arrays(std::string_view flag, const std::string& path) {
  return at_place(fmt::format("{} {}", flag, printable(path)), [&] { return read_npz(path); });
}

std::map<std::string, Shape> parse_shapes(const std::vector<std::string>& texts) {
  std::map<std::string, Shape> shapes;
  for (const std::string& text : texts) {
    const auto [name, shape] = parse_shape(text);
    require(shapes.emplace(name, shape).first->second == shape,
            "--shape gives {} two sizes; drop one, or repeat --inputs for several runs",
            in_quotes(name));
  }
  return shapes;
}

struct IllegalInputs : InputError {
  using InputError::InputError;
};

/// A model with opaque nodes needs its inputs before it can be read, so each try reads it again.
/// `filled` is set if it did need some.
Imported import_with_defined_inputs(const fs::path& path, ImportOptions options,
                                    const Observer& target, bool& filled) {
  const auto import = [&](const Observer& observe) {
    options.observe = observe;
    Imported imported = import_model(path, options);
    const std::optional<std::string> problem =
        filled ? why_undefined(imported.test_case.graph, contract_named("portable")) : std::nullopt;
    if (!problem) return imported;
    throw IllegalInputs(fmt::format(
        "no generated inputs are legal ({}); give some with --inputs FILE.npz", *problem));
  };
  for (int recipe = 0;; ++recipe) {
    bool is_on_path = false;
    options.fill = [&](const TensorType& type, std::string_view name, bool decides_path) {
      filled = true;
      is_on_path = is_on_path || decides_path;
      return harmless_values(type, name, decides_path, recipe);
    };
    const bool is_last = recipe + 1 == kHarmlessRecipes;
    try {
      return import_observing(path, target, import);
    } catch (const IllegalInputs&) {
      if (is_last) throw;
    } catch (const InputError&) {
      if (is_last || !is_on_path) throw;
    } catch (const RunError& failure) {
      // An op that we lack may have every right to reject the values that we chose.
      if (!filled || failure.verdict != Verdict::Crash) throw;
      if (!is_last) continue;
      throw RunError(
          failure.verdict,
          fmt::format("{}\nThe inputs were generated; confirm this with --inputs FILE.npz",
                      failure.what()));
    }
  }
}

LoadedRun load_onnx(const RunFiles& run, const CaseFlags& flags, const Observer& observe) {
  ImportOptions options = tracing_options();
  options.is_defined = [](const Graph& graph) {
    return !why_undefined(graph, contract_named("portable"));
  };
  options.shapes = parse_shapes(flags.shapes);
  options.data_set = run.data_set;
  options.reads_stored_outputs = run.outputs.empty();
  options.keeps_inputs = run.count > 1;
  options.guessed_run = run.is_guessed ? run.number : 0;
  if (!run.inputs.empty()) options.inputs = read_arrays("--inputs", run.inputs);
  bool filled = false;
  auto [test_case, unbound, flaw, trusted, random] =
      import_with_defined_inputs(run.program, std::move(options), observe, filled);
  // The parsed model is gone by now, but lies between tensors that stay.
  if (is_large(test_case.graph)) malloc_trim(0);
  require(unbound.empty() || (!test_case.recorded && run.outputs.empty()),
          "outputs are given, but not all inputs; add --inputs FILE.npz");
  test_case.graph = with_legal_inputs(test_case.graph, unbound, contract_named("portable"));
  return {std::move(test_case), filled || !unbound.empty(), std::move(flaw), std::move(trusted),
          std::move(random)};
}

Case load_choices(const fs::path& path) {
  constexpr int64_t kMostBytes = int64_t{1} << 20;
  const std::string bytes = read_file(path, kMostBytes);
  return guided::case_from(ChoiceBytes(bytes.begin(), bytes.end())).test_case;
}

LoadedRun load_as_it_is(const RunFiles& run, const CaseFlags& flags, const Observer& observe) {
  if (run.format == Format::Onnx) return load_onnx(run, flags, observe);
  if (run.format == Format::Choices) return {load_choices(run.program)};
  if (run.format == Format::Torch) {
    require(fs::is_regular_file(run.program), "there is no such file");
    const TorchProgram file{.path = fs::absolute(run.program)};
    return {{.torch = std::make_shared<const TorchProgram>(file)}};
  }
  Case stored = read_case_file(run.program);
  if (!stored.is_traced) return {std::move(stored)};
  // The model is the program, whatever has become of the nodes beside it.
  return {at_place("its model", [&] { return traced_up_to(stored, stored.earlier_runs.size()); })};
}

}  // namespace

void CaseFlags::define(Parser& parser) {
  parser.add_switch("--grad", "Add the gradients of the float outputs by the float inputs",
                    gradients);
  parser.add_each({"--inputs", "FILE.npz",
                   "The inputs of an ONNX model; repeat it for more runs (default: generated)"},
                  inputs);
  parser.add_each(
      {"--outputs", "FILE.npz", "A compiler's outputs in a run, for the target `recorded`"},
      outputs);
  parser.add_list({"--shape", "NAME=1x16", "The shape of an input, or the size of a symbolic dim"},
                  shapes);
  parser.add({"--run", "N", "Only this run of the case, from 0 (default: all)"}, only_run);
}

std::string CaseFlags::replay_flags() const {
  std::string text;
  for (const std::string& file : inputs) text += " --inputs " + shell_word(file);
  for (const std::string& file : outputs) text += " --outputs " + shell_word(file);
  for (const std::string& shape : shapes) text += " --shape " + shell_word(shape);
  if (only_run) text += fmt::format(" --run {}", *only_run);
  return gradients ? text + " --grad" : text;
}

void CaseFlags::refuse_outputs(std::string_view ignored_by) const {
  require(outputs.empty(),
          "{} would ignore --outputs; drop it, or judge them with `check --target recorded`",
          ignored_by);
}

std::vector<RunFiles> CaseFlags::runs(const std::string& path) const {
  return at_place(printable(path), [&] {
    std::vector<RunFiles> all = runs_at(path, inputs, outputs, parse_shapes(shapes));
    if (!only_run) return all;
    require(*only_run < all.size(), "it has {}, so --run must be below {}",
            counted(std::ssize(all), "run"), all.size());
    return std::vector{all[*only_run]};
  });
}

LoadedRun CaseFlags::load(const std::string& path, const RunFiles& run,
                          const Observer& observe) const {
  return at_place(printable(path), [&] {
    LoadedRun loaded = load_as_it_is(run, *this, observe);
    Case& test_case = loaded.test_case;
    require(test_case.torch == nullptr || (!gradients && outputs.empty()),
            "--grad and --outputs aren't for a PyTorch program; an input asks for its gradient "
            "with requires_grad");
    if (gradients && gradient_node(test_case.graph) == nullptr)
      test_case = test_case.with_graph(with_gradient(test_case.graph));
    if (!run.outputs.empty())
      test_case.recorded = in_output_order(test_case.graph, read_arrays("--outputs", run.outputs));
    return loaded;
  });
}

LoadedRun CaseFlags::load_run(const std::string& path, const Observer& observe) const {
  const std::vector<RunFiles> all = runs(path);
  require(all.size() == 1 || all.front().is_guessed,
          "{} has {} runs, and this command works on one; choose it with --run N", printable(path),
          all.size());
  try {
    return load(path, all.front(), observe);
  } catch (const RunError& error) {
    refuse_unread(path, error.failure());
  }
}

Case CaseFlags::load(const std::string& path, const Observer& observe) const {
  return load_run(path, observe).test_case;
}

Case with_graph_read(const std::string& path, Case test_case, Compiler* target) {
  if (!is_unread(test_case)) return test_case;
  return at_place(printable(path), [&] {
    return as_read(std::move(test_case), target != nullptr ? *target : *start_torch_reader());
  });
}

void refuse_torch(const std::string& path, const Case& test_case, std::string_view by) {
  require(test_case.torch == nullptr, "{} is a PyTorch program, which {} doesn't take",
          printable(path), by);
}

void require_telling_inputs(const std::string& path, const LoadedRun& run) {
  require(run.random_outputs.empty() || !run.test_case.recorded,
          "{}: its outputs depend on a random op, so they can't be stored; give only its inputs",
          printable(path));
  const Graph& graph = run.test_case.graph;
  if (!run.has_generated_inputs || is_costly(graph)) return;
  const Contract& contract = contract_named("portable");
  std::vector<int64_t> counts;
  try {
    counts = decided_by_non_finite(graph, contract, fast_expectations(graph, contract));
  } catch (const Undefined&) {
    return;  // It is undecided wherever it is stored.
  }
  const int64_t count = std::reduce(counts.begin(), counts.end());
  require(count == 0, "{}: {}", printable(path), non_finite_notice(count));
}

void refuse_unread(const std::string& path, const RunFailure& failure) {
  reject(
      "{} has an op that Tensorgauge lacks, and no compiler gave its results, so no case can be "
      "made of it; report the model itself:\n{}: {}",
      printable(path), to_string(failure.verdict), printable(failure.message));
}

}  // namespace tgauge::cli
