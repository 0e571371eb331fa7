#include "ir/onnx/import.h"

#include <algorithm>
#include <ranges>

#include "ir/base/error.h"
#include "ir/base/limits.h"
#include "ir/onnx/importer/graph_reader.h"
#include "ir/onnx/importer/random.h"
#include "ir/onnx/importer/source.h"
#include "ir/onnx/proto/message.h"
#include "ir/onnx/proto/tensors.h"
#include "ir/onnx/proto/test_folder.h"

namespace tgauge {
namespace {

fs::path folder_of(const fs::path& file) {
  return file.has_parent_path() ? file.parent_path() : ".";
}

struct ModelFile {
  explicit ModelFile(const fs::path& path)
      : ModelFile(read_file(path, limits::kOnnxBytes), folder_of(path)) {}

  ModelFile(std::string serialised, fs::path data_folder)
      : folder(std::move(data_folder)), bytes(std::move(serialised)) {
    proto::parse(bytes, model);
    opset = importer::supported_opset(model);
    const std::set<int> random = importer::random_nodes(model, opset);
    if (random.empty()) return;
    random_outputs = importer::outputs_after(random, model.graph());
    importer::fix_random_draws(model);
    bytes = proto::serialised(model);
  }

  fs::path folder;
  std::string bytes;
  onnx::ModelProto model;
  int opset = 0;
  std::vector<size_t> random_outputs;
};

/// A tensor goes by its own name if that is among `names`, and else by its file's number.
std::vector<NamedTensor> stored_tensors(const fs::path& data_set, std::string_view kind,
                                        const Names& names) {
  std::vector<NamedTensor> tensors;
  for (const auto& [position, path] : test_folder::tensors_in(data_set, kind)) {
    at_place(printable((data_set.filename() / path.filename()).string()),
             [&] { tensors.push_back(read_tensor_file(path)); });
    std::string& name = tensors.back().name;
    if (std::ranges::count(names, name) == 0) name = fmt::format("arr_{}", position);
  }
  return tensors;
}

using Finished = importer::Draft::Finished;
using importer::ShapesByName;

bool has_shapes(const Graph& graph, const ShapesByName& shapes) {
  return std::ranges::all_of(graph.values(), [&](const Value& value) {
    const auto found = shapes.find(value.name);
    return found == shapes.end() || found->second == value.type.shape;
  });
}

/// Reads a model's graph. What it can't read becomes opaque, where `options` has an observer.
class Reading {
 public:
  Reading(const ModelFile& file, std::vector<importer::BoundInput> inputs,
          const ImportOptions& options)
      : file_(file), graph_(file.model.graph()), options_(options), inputs_(std::move(inputs)) {
    try {
      make_opaque(
          [&](const onnx::NodeProto& node) { return importer::is_lacked(file.model, node); });
    } catch (const UnsupportedError& reason) {
      at_place(reason.what(), [&] { importer::refuse_lacked_ops(file.model); });
    }
  }

  /// Takes the first conventions under which the model is consistent and has the lengths that the
  /// compiler chose. Without a compiler to ask, the `recorded` outputs tell those.
  Finished finish(const std::optional<std::vector<NamedTensor>>& recorded) {
    std::optional<Finished> consistent;
    std::optional<ShapesByName> chosen;
    std::string complaint;
    bool fits_the_text = false;
    for (const importer::Conventions& conventions : importer::all_conventions()) {
      // Only a model that can't be read by the text is read against it.
      if (!doubts_.are_worth_trying(conventions) ||
          (fits_the_text && conventions.valid_pool_rounds_up))
        continue;
      try {
        Finished finished = read(conventions);
        if (doubts_.rounded_results.empty()) return finished;
        if (!chosen) chosen = chosen_shapes(recorded);
        if (has_shapes(finished.graph, *chosen)) return finished;
        fits_the_text = !conventions.valid_pool_rounds_up;
        if (!consistent) consistent = std::move(finished);
      } catch (const InputError& error) {
        if (complaint.empty()) complaint = error.what();
      }
    }
    if (consistent) return std::move(*consistent);
    if (!doubts_.dispute.empty()) {
      unsupported(
          "ONNX's shape inference gives {}, and a model that relies on that is not supported: {}",
          doubts_.dispute, complaint);
    }
    throw InputError(complaint);
  }

  std::vector<size_t> trusted_outputs() const {
    const auto positions = std::views::keys(opaque_);
    return importer::outputs_after({positions.begin(), positions.end()}, graph_);
  }

 private:
  Finished read(const importer::Conventions& conventions) {
    while (true) {
      importer::Draft draft(options_, file_.folder, conventions, doubts_);
      try {
        const ValueIds outputs =
            importer::read_graph(file_.model, file_.opset, inputs_, opaque_, draft);
        return std::move(draft).finish(outputs);
      } catch (const importer::UnsupportedNode& error) {
        const onnx::NodeProto& failed = graph_.node(error.position);
        if (!options_.observe || opaque_.contains(error.position) || !can_be_opaque(failed)) throw;
        at_place(error.what(), [&] {
          make_opaque([&](const onnx::NodeProto& node) { return is_alike(node, failed); });
        });
      }
    }
  }

  ShapesByName chosen_shapes(const std::optional<std::vector<NamedTensor>>& recorded) const {
    if (options_.observe) {
      return importer::observed_shapes(file_.model, doubts_.rounded_results, inputs_, file_.folder,
                                       options_.observe);
    }
    ShapesByName shapes;
    if (!recorded) return shapes;
    const std::vector<Tensor> outputs = importer::bind_outputs(graph_, *recorded);
    for (int i = 0; i < graph_.output_size(); ++i)
      shapes[graph_.output(i).name()] = outputs[i].shape();
    return shapes;
  }

  bool can_be_opaque(const onnx::NodeProto& node) const {
    return importer::can_be_opaque(file_.model, node);
  }

  static bool is_alike(const onnx::NodeProto& a, const onnx::NodeProto& b) {
    const auto bytes = [](const onnx::AttributeProto& attr) { return proto::serialised(attr); };
    return a.op_type() == b.op_type() && a.output_size() == b.output_size() &&
           std::ranges::equal(a.attribute(), b.attribute(), {}, bytes, bytes);
  }

  void make_opaque(const std::function<bool(const onnx::NodeProto&)>& wanted) {
    std::set<int> positions;
    for (int position = 0; position < graph_.node_size(); ++position) {
      const onnx::NodeProto& node = graph_.node(position);
      if (wanted(node) && can_be_opaque(node)) positions.insert(position);
    }
    if (positions.empty()) return;
    for (importer::BoundInput& input : inputs_) {
      check_shape(input.type.shape);
      if (!input.data) input.data = options_.fill(input.type, input.name, false);
    }
    opaque_.merge(
        importer::observe(file_.model, positions, inputs_, file_.folder, options_.observe));
  }

  const ModelFile& file_;
  const onnx::GraphProto& graph_;
  const ImportOptions& options_;
  std::vector<importer::BoundInput> inputs_;
  importer::Observations opaque_;
  importer::Doubts doubts_;
};

/// Refuses what can be neither read nor observed, before anything else is loaded.
void refuse_unreadable(const onnx::ModelProto& model, const ImportOptions& options) {
  const bool observable =
      options.observe && std::ranges::all_of(model.graph().node(), [&](auto& node) {
        return !importer::is_lacked(model, node) || importer::can_be_opaque(model, node);
      });
  if (!observable) importer::refuse_lacked_ops(model);
  for (const auto* values : {&model.graph().input(), &model.graph().output()}) {
    for (const onnx::ValueInfoProto& value : *values) {
      at_place((values == &model.graph().input() ? "input " : "output ") + in_quotes(value.name()),
               [&] { importer::require_tensor(value); });
    }
  }
}

/// Reads the model at the first sizes of its open dims that suit it.
std::pair<Finished, std::vector<size_t>> read_at_some_sizes(
    const ModelFile& file, const std::vector<NamedTensor>& stored_inputs,
    const std::optional<std::vector<NamedTensor>>& recorded, const ImportOptions& options) {
  const auto read = [&](importer::Binding binding) {
    Reading reading(file, std::move(binding.inputs), options);
    Finished finished = reading.finish(recorded);
    return std::pair(std::move(finished), reading.trusted_outputs());
  };
  const importer::Binding given = importer::bind_inputs(file.model.graph(), stored_inputs, options);
  if (given.open_dims.empty()) return read(given);
  std::string complaint;
  std::optional<Ints> readable;
  for (const Ints& guess : importer::size_guesses(given.open_dims, options.guessed_run)) {
    try {
      auto own = read(importer::bind_inputs(file.model.graph(), stored_inputs, options, guess));
      if (!options.is_defined || options.is_defined(own.first.graph)) return own;
      if (!readable) readable = guess;
    } catch (const InputError& error) {
      if (complaint.empty()) complaint = error.what();
    }
  }
  // Other values may yet make it defined.
  if (readable)
    return read(importer::bind_inputs(file.model.graph(), stored_inputs, options, *readable));
  Names labels;
  for (const importer::OpenDim& dim : given.open_dims) labels.emplace_back(dim.label);
  reject(
      "no guessed sizes of {} suit it; give them with --shape NAME=SIZE or --inputs FILE.npz. At "
      "the first guess, {}",
      printable(join(labels)), complaint);
}

Imported import_file(ModelFile file, const std::vector<NamedTensor>& stored_inputs,
                     const std::optional<std::vector<NamedTensor>>& recorded,
                     const ImportOptions& options) {
  auto [finished, trusted] = read_at_some_sizes(file, stored_inputs, recorded, options);
  Case test_case;
  if (recorded) test_case.recorded = importer::bind_outputs(file.model.graph(), *recorded);
  test_case.onnx_source = importer::runnable_source(std::move(file.bytes), std::move(file.model),
                                                    finished, file.folder);
  // An op that ONNX has since replaced, such as Upsample, needs its successor's opset.
  test_case.opset = std::max(file.opset, first_opset(finished.graph));
  test_case.graph = std::move(finished.graph);
  test_case.is_traced = finished.is_traced && test_case.onnx_source != nullptr;
  test_case.assumptions = std::move(finished.assumptions);
  return {std::move(test_case), std::move(finished.unbound_inputs), std::move(finished.flaw),
          std::move(trusted), std::move(file.random_outputs)};
}

}  // namespace

Imported import_model(const fs::path& model, const ImportOptions& options) {
  ModelFile file(model);
  refuse_unreadable(file.model, options);
  if (options.data_set.empty()) return import_file(std::move(file), {}, std::nullopt, options);
  const onnx::GraphProto& graph = file.model.graph();
  const std::vector<NamedTensor> inputs =
      stored_tensors(options.data_set, "input", importer::free_input_names(graph));
  std::optional<std::vector<NamedTensor>> outputs;
  if (options.reads_stored_outputs && !test_folder::tensors_in(options.data_set, "output").empty())
    outputs = stored_tensors(options.data_set, "output", importer::output_names(graph));
  return import_file(std::move(file), inputs, outputs, options);
}

Imported import_bytes(std::string model, const ImportOptions& options) {
  ModelFile file(std::move(model), "/dev/null");  // No file lies inside it.
  refuse_unreadable(file.model, options);
  return import_file(std::move(file), {}, std::nullopt, options);
}

bool has_open_dims(const fs::path& model, const std::map<std::string, Shape>& shapes) {
  return !importer::bind_inputs(ModelFile(model).model.graph(), {}, {.shapes = shapes})
              .open_dims.empty();
}

bool takes_data_set(const fs::path& model, const fs::path& data_set) {
  const ModelFile file(model);
  const onnx::GraphProto& graph = file.model.graph();
  const std::vector<NamedTensor> inputs =
      stored_tensors(data_set, "input", importer::free_input_names(graph));
  try {
    return std::ranges::all_of(
        importer::bind_inputs(graph, inputs, {}).inputs,
        [](const importer::BoundInput& input) { return input.data.has_value(); });
  } catch (const InputError&) {
    return false;
  }
}

Imported import_test_folder(const fs::path& folder, ImportOptions options) {
  std::error_code error;
  require(fs::exists(test_folder::model(folder), error),
          "the folder has no model.onnx; give an ONNX test folder or a file");
  const std::vector<fs::path> sets = test_folder::data_sets(folder);
  require(sets.size() <= 1, "the folder has {} data sets; put each in a folder of its own",
          sets.size());
  if (!sets.empty()) options.data_set = sets.front();
  return import_model(test_folder::model(folder), options);
}

NamedTensor read_tensor_file(const fs::path& path) {
  onnx::TensorProto tensor;
  proto::parse(read_file(path, limits::kOnnxBytes), tensor);
  return {tensor.name(), proto::decode(tensor, folder_of(path))};
}

}  // namespace tgauge
