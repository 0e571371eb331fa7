#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "ir/base/files.h"

/// The layout of ONNX's own tests: `model.onnx` beside `test_data_set_0/input_N.pb`.
namespace tgauge::test_folder {

inline fs::path model(const fs::path& folder) { return folder / "model.onnx"; }

/// `kind` is "input" or "output".
fs::path tensor_file(const fs::path& folder, std::string_view kind, size_t position,
                     size_t run = 0);

/// The files of that kind that exist, by position.
std::map<size_t, fs::path> tensor_files(const fs::path& folder, std::string_view kind);

/// Every `test_data_set_N` in the folder, in the order of N.
std::vector<fs::path> data_sets(const fs::path& folder);

/// The files of that kind in one data set, by position. Rejects a `.pb`, `.npy` or `.npz` file
/// that is neither an `input_N.pb` nor an `output_N.pb`.
std::map<size_t, fs::path> tensors_in(const fs::path& data_set, std::string_view kind);

}  // namespace tgauge::test_folder
