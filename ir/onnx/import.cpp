#include "ir/onnx/import.h"

#include <algorithm>

#include "ir/base/error.h"
#include "ir/base/limits.h"
#include "ir/onnx/importer/graph_reader.h"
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
      : folder(folder_of(path)), bytes(read_file(path, limits::kOnnxBytes)) {
    proto::parse(bytes, model);
    opset = importer::supported_opset(model);
  }

  fs::path folder;
  std::string bytes;
  onnx::ModelProto model;
  int opset = 0;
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
  Reading(const ModelFile& file, const std::vector<NamedTensor>& stored_inputs,
          const ImportOptions& options)
      : file_(file), graph_(file.model.graph()), options_(options) {
    const bool observable = options.observe && std::ranges::all_of(graph_.node(), [&](auto& node) {
                              return !importer::is_lacked(node) || can_be_opaque(node);
                            });
    if (!observable) importer::refuse_lacked_ops(graph_);
    inputs_ = importer::bind_inputs(graph_, stored_inputs, options);
    try {
      make_opaque(importer::is_lacked);
    } catch (const UnsupportedError& reason) {
      at_place(reason.what(), [&] { importer::refuse_lacked_ops(graph_); });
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

  std::vector<size_t> trusted_outputs() const { return importer::outputs_after(opaque_, graph_); }

 private:
  Finished read(const importer::Conventions& conventions) {
    while (true) {
      importer::Draft draft(options_.evaluate, file_.folder, conventions, doubts_);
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
      if (!input.data) input.data = options_.fill(input.type);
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

Imported import_file(ModelFile file, const std::vector<NamedTensor>& stored_inputs,
                     const std::optional<std::vector<NamedTensor>>& recorded,
                     const ImportOptions& options) {
  Reading reading(file, stored_inputs, options);
  Finished finished = reading.finish(recorded);
  std::vector<size_t> trusted = reading.trusted_outputs();

  Case test_case;
  if (recorded) test_case.recorded = importer::bind_outputs(file.model.graph(), *recorded);
  test_case.onnx_source = importer::runnable_source(std::move(file.bytes), std::move(file.model),
                                                    finished, file.folder);
  // An op that ONNX has since replaced, such as Upsample, needs its successor's opset.
  test_case.opset = std::max(file.opset, first_opset(finished.graph));
  test_case.graph = std::move(finished.graph);
  return {std::move(test_case), std::move(finished.unbound_inputs), std::move(finished.flaw),
          std::move(trusted)};
}

}  // namespace

Imported import_model(const fs::path& model, const ImportOptions& options) {
  ModelFile file(model);
  if (options.data_set.empty()) return import_file(std::move(file), {}, std::nullopt, options);
  const onnx::GraphProto& graph = file.model.graph();
  if (!options.observe)
    importer::refuse_lacked_ops(graph);  // Before tensors of dtypes that we lack.
  const std::vector<NamedTensor> inputs =
      stored_tensors(options.data_set, "input", importer::free_input_names(graph));
  std::optional<std::vector<NamedTensor>> outputs;
  if (options.reads_stored_outputs && !test_folder::tensors_in(options.data_set, "output").empty())
    outputs = stored_tensors(options.data_set, "output", importer::output_names(graph));
  return import_file(std::move(file), inputs, outputs, options);
}

bool takes_data_set(const fs::path& model, const fs::path& data_set) {
  const ModelFile file(model);
  const onnx::GraphProto& graph = file.model.graph();
  const std::vector<NamedTensor> inputs =
      stored_tensors(data_set, "input", importer::free_input_names(graph));
  try {
    return std::ranges::all_of(
        importer::bind_inputs(graph, inputs, {}),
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
