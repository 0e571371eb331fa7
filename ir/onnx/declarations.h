#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ir/base/files.h"
#include "ir/graph/graph.h"
#include "ir/onnx/npz.h"

/// What can be known of a serialised model without knowing what its ops mean.
namespace tgauge {

/// The model's bytes, with its external data moved in.
std::string self_contained_model(const fs::path& path);

/// The opset that the model names. Its case may have a later one.
int model_opset(const std::string& model);

int output_count(const std::string& model);

/// How an answer contradicts the type that the model declares for an output. The answer
/// has a tensor for each output.
std::optional<std::string> contradicted_declaration(const std::string& model,
                                                    const std::vector<Tensor>& answer);

/// One tensor for each output of the graph. They match by name or position, as for a model.
std::vector<Tensor> in_output_order(const Graph& graph, const std::vector<NamedTensor>& given);

}  // namespace tgauge
