#pragma once

#include <onnx/onnx_pb.h>

#include <optional>
#include <string>
#include <vector>

#include "ir/onnx/import.h"
#include "ir/onnx/importer/guesses.h"

/// Fits the user's tensors and shapes to the inputs and outputs that a model declares.
namespace tgauge::importer {

struct BoundInput {
  std::string name;
  TensorType type;
  std::optional<Tensor> data;
};

/// The names of the inputs that have no initializer, which are those that positions count.
Names free_input_names(const onnx::GraphProto& graph);
Names output_names(const onnx::GraphProto& graph);

struct Binding {
  std::vector<BoundInput> inputs;
  std::vector<OpenDim> open_dims;
};

/// Refuses a sequence, a map or anything else that is no tensor.
void require_tensor(const onnx::ValueInfoProto& declared);

/// The free inputs, and those whose initializer the user overrides. `options` wins over `stored`.
/// The open dims get the sizes in `guess`, or else 1.
Binding bind_inputs(const onnx::GraphProto& graph, const std::vector<NamedTensor>& stored,
                    const ImportOptions& options, const Ints& guess = {});

/// One tensor for each output.
std::vector<Tensor> bind_outputs(const onnx::GraphProto& graph,
                                 const std::vector<NamedTensor>& given);

/// Rejects a declaration that contradicts `type`. What it leaves open fits anything.
void check_declared_type(const onnx::ValueInfoProto& declared, const TensorType& type,
                         std::string_view source);

}  // namespace tgauge::importer
