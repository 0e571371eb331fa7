#pragma once

#include <string>
#include <vector>

#include "ir/base/files.h"

/// Finding the files that a CASE on the command line stands for.
namespace tgauge::cli {

enum class Format : uint8_t { CaseFile, Onnx, Choices };

/// One run of a case: its program, and the data to run it on. What isn't given is empty.
struct RunFiles {
  fs::path program;
  Format format = Format::CaseFile;
  /// From 0, among the `count` runs of the case.
  size_t number = 0;
  size_t count = 1;
  fs::path data_set;
  std::string inputs;
  std::string outputs;
};

/// Each data set of an ONNX model is a run, and so is each file of `inputs`. A model that is named
/// by its own file has the data sets beside it, unless the user gives inputs or `has_shapes`.
std::vector<RunFiles> runs_at(const fs::path& place, const std::vector<std::string>& inputs,
                              const std::vector<std::string>& outputs, bool has_shapes);

}  // namespace tgauge::cli
