#pragma once

#include "ir/base/files.h"
#include "ir/case/case.h"
#include "targets/results.h"
#include "targets/worker/one_shot.h"

/// How a program that is run as `PROGRAM MODEL.onnx INPUT_DIR OUTPUT_DIR` is spoken to.
namespace tgauge {

/// The files that one run of the program reads and writes.
class Exchange {
 public:
  explicit Exchange(const Case& test_case);

  const fs::path& folder() const { return folder_.path(); }
  fs::path model() const { return folder() / "model.onnx"; }
  fs::path inputs() const { return folder() / "inputs"; }
  fs::path outputs() const { return folder() / "outputs"; }

  /// Throws `RunError` unless the program left just what it should.
  std::vector<Tensor> answer() const;

 private:
  void check_inputs() const;
  void check_output_names() const;
  Tensor read(const std::string& name) const;

  ScratchFolder folder_;
  size_t output_count_;
  std::vector<std::string> sent_;
};

/// A scratch folder's name differs from run to run, which would make one failure look like many.
std::string without_folder(std::string text, const fs::path& folder);

/// For an ending other than the exit status 0.
RunFailure failure_of_program(const Ending& ending, const std::string& printed);

}  // namespace tgauge
