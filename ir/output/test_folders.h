#pragma once

#include <utility>
#include <vector>

#include "ir/case/case.h"
#include "ir/output/output.h"

/// An ONNX test folder as a command's output.
namespace tgauge {

/// The model, and the tensors of the first data set that are there.
std::vector<std::pair<fs::path, FileKind>> test_folder_files(const fs::path& folder);

/// Rejects a folder that holds a test which `output` may not replace.
void check_test_folder(const Output& output, const fs::path& folder);

/// Adds the model, and clears away the earlier one's tensors. Rejects a folder whose later data
/// sets need another model.
void replace_test_model(Output& output, const fs::path& folder, std::string model);

/// A compiler gets a case's own ONNX model while it has one, and else an export of its graph.
enum class TestModel : uint8_t { Exported, AsCompiled };

/// Adds `model.onnx` and its tensors, in place of an earlier export's.
void add_test_folder(Output& output, const Case& test_case,
                     const std::vector<Tensor>& expected_outputs, const fs::path& folder,
                     TestModel which = TestModel::Exported);

}  // namespace tgauge
