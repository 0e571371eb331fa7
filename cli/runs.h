#pragma once

#include <map>
#include <string>
#include <vector>

#include "ir/base/files.h"
#include "ir/base/shape.h"

/// Finding the files that a CASE on the command line stands for.
namespace tgauge::cli {

enum class Format : uint8_t { CaseFile, Onnx, Choices, Torch };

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
  /// Nobody sized the model's symbolic dims, so each run guesses other sizes.
  bool is_guessed = false;
};

/// Each data set of an ONNX model is a run, and so is each file of `inputs`. A model that is named
/// by its own file has the data sets beside it, unless the user gives inputs or shapes.
std::vector<RunFiles> runs_at(const fs::path& place, const std::vector<std::string>& inputs,
                              const std::vector<std::string>& outputs,
                              const std::map<std::string, Shape>& shapes);

}  // namespace tgauge::cli
