#include "cli/loading.h"

#include <charconv>
#include <sstream>

#include "fuzz/generator/inputs.h"
#include "fuzz/guided/choice_file.h"
#include "ir/base/error.h"
#include "ir/graph/gradient.h"
#include "ir/json/case_json.h"
#include "ir/onnx/import.h"
#include "ir/onnx/npz.h"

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

/// A model with opaque nodes needs its inputs before it can be read, so each try reads it again.
Imported import_with_defined_inputs(const fs::path& path, ImportOptions options) {
  for (int recipe = 0;; ++recipe) {
    bool filled = false;
    options.fill = [&](const TensorType& type) {
      filled = true;
      return harmless_values(type, recipe);
    };
    Imported imported =
        fs::is_directory(path) ? import_test_folder(path, options) : import_model(path, options);
    const std::optional<std::string> problem =
        filled ? why_undefined(imported.subject.graph, contract_named("portable")) : std::nullopt;
    if (!problem) return imported;
    require(recipe + 1 < kHarmlessRecipes,
            "no generated inputs are legal ({}); give some with --inputs FILE.npz", *problem);
  }
}

Case load_onnx(const fs::path& path, const CaseFlags& flags, const Observer& observe) {
  ImportOptions options{.evaluate = shape_values, .observe = observe};
  if (!flags.inputs.empty()) options.inputs = read_arrays("--inputs", flags.inputs);
  if (!flags.outputs.empty()) options.outputs = read_arrays("--outputs", flags.outputs);
  for (const std::string& shape : flags.shapes) options.shapes.insert(parse_shape(shape));
  auto [subject, unbound] = import_with_defined_inputs(path, std::move(options));
  require(unbound.empty() || !subject.recorded,
          "outputs are given, but not all inputs; add --inputs FILE.npz");
  subject.graph = with_legal_inputs(subject.graph, unbound, contract_named("portable"));
  return std::move(subject);
}

Case load_choices(const fs::path& path) {
  constexpr int64_t kMostBytes = int64_t{1} << 20;
  const std::string bytes = read_file(path, kMostBytes);
  return guided::case_from(ChoiceBytes(bytes.begin(), bytes.end())).subject;
}

Case load_as_it_is(const fs::path& place, const CaseFlags& flags, const Observer& observe) {
  std::error_code ignored;
  const bool is_folder = fs::is_directory(place, ignored);
  const bool is_onnx = is_folder ? fs::exists(place / "model.onnx", ignored)
                                 : lowercase(place.extension().string()) == ".onnx";
  if (is_onnx) return load_onnx(place, flags, observe);
  require(!is_folder || fs::exists(place / "case.json", ignored),
          "the folder holds neither model.onnx nor case.json");
  require(flags.inputs.empty() && flags.outputs.empty() && flags.shapes.empty(),
          "--inputs, --outputs and --shape are for ONNX models; a case file holds its own values");
  if (!is_folder && place.string().ends_with(guided::kChoiceFileExtension))
    return load_choices(place);
  return read_case_file(is_folder ? place / "case.json" : place);
}

}  // namespace

void CaseFlags::define(Parser& parser) {
  parser.add_switch("--grad", "Add the gradients of the float outputs by the float inputs",
                    gradients);
  parser.add({"--inputs", "FILE.npz", "The inputs of an ONNX model (default: generated)"}, inputs);
  parser.add({"--outputs", "FILE.npz", "A compiler's outputs for it, for the target `recorded`"},
             outputs);
  parser.add_list({"--shape", "NAME=1x16", "The shape of an input, or the size of a symbolic dim"},
                  shapes);
}

std::string CaseFlags::replay_flags() const {
  std::string text;
  if (!inputs.empty()) text += " --inputs " + shell_word(inputs);
  if (!outputs.empty()) text += " --outputs " + shell_word(outputs);
  for (const std::string& shape : shapes) text += " --shape " + shell_word(shape);
  return gradients ? text + " --grad" : text;
}

void CaseFlags::refuse_overwriting(const fs::path& path, std::string_view flag,
                                   const std::vector<fs::path>& written) const {
  for (const fs::path& read :
       {path, path / "case.json", path / "model.onnx", fs::path(inputs), fs::path(outputs)}) {
    for (const fs::path& place : written) {
      std::error_code ignored;
      require(!fs::equivalent(read, place, ignored),
              "{} would overwrite {}, but the case itself is never changed; choose another path",
              flag, in_quotes(read.string()));
    }
  }
}

Case CaseFlags::load(const std::string& path, const Observer& observe) const {
  return at_place(printable(path), [&] {
    Case subject = load_as_it_is(path, *this, observe);
    if (!gradients || gradient_node(subject.graph) != nullptr) return subject;
    return subject.with_graph(with_gradient(subject.graph));
  });
}

}  // namespace tgauge::cli
