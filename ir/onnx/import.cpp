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
std::vector<NamedTensor> stored_tensors(const fs::path& folder, std::string_view kind,
                                        const Names& names) {
  std::vector<NamedTensor> tensors;
  for (const auto& [position, path] : test_folder::tensor_files(folder, kind)) {
    at_place(path.lexically_relative(folder).string(),
             [&] { tensors.push_back(read_tensor_file(path)); });
    std::string& name = tensors.back().name;
    if (std::ranges::count(names, name) == 0) name = fmt::format("arr_{}", position);
  }
  return tensors;
}

Imported import_file(ModelFile file, const std::vector<NamedTensor>& stored_inputs,
                     const std::optional<std::vector<NamedTensor>>& recorded,
                     const ImportOptions& options) {
  const onnx::GraphProto& graph = file.model.graph();
  importer::Draft draft(options.evaluate, file.folder);
  const ValueIds outputs = importer::read_graph(
      graph, file.opset, importer::bind_inputs(graph, stored_inputs, options), draft);

  Case subject;
  if (recorded) subject.recorded = importer::bind_outputs(graph, *recorded);
  importer::Draft::Finished finished = std::move(draft).finish(outputs);
  subject.onnx_source = importer::runnable_source(std::move(file.bytes), std::move(file.model),
                                                  finished, file.folder);
  // An op that ONNX has since replaced, such as Upsample, needs its successor's opset.
  subject.opset = std::max(file.opset, first_opset(finished.graph));
  subject.graph = std::move(finished.graph);
  return {std::move(subject), std::move(finished.unbound_inputs)};
}

}  // namespace

Imported import_model(const fs::path& model, const ImportOptions& options) {
  return import_file(ModelFile(model), {}, options.outputs, options);
}

Imported import_test_folder(const fs::path& folder, const ImportOptions& options) {
  std::error_code error;
  require(fs::exists(test_folder::model(folder), error),
          "the folder has no model.onnx; give an ONNX test folder or a file");
  ModelFile file(test_folder::model(folder));
  const onnx::GraphProto& graph = file.model.graph();
  const std::vector<NamedTensor> inputs =
      stored_tensors(folder, "input", importer::free_input_names(graph));
  std::optional<std::vector<NamedTensor>> outputs = options.outputs;
  if (!outputs && !test_folder::tensor_files(folder, "output").empty()) {
    outputs = stored_tensors(folder, "output", importer::output_names(graph));
  }
  return import_file(std::move(file), inputs, outputs, options);
}

NamedTensor read_tensor_file(const fs::path& path) {
  onnx::TensorProto tensor;
  proto::parse(read_file(path, limits::kOnnxBytes), tensor);
  return {tensor.name(), proto::decode(tensor, folder_of(path))};
}

}  // namespace tgauge
