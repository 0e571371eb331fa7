#include "cli/destinations.h"

#include "fuzz/choice_file.h"
#include "ir/base/error.h"
#include "ir/output/data_files.h"

namespace tgauge::cli {

Output output_sparing(const fs::path& path) {
  Output output;
  output.protect(path / "model.onnx");
  for (const fs::path& file : {path, path / "case.json"}) {
    output.protect(file);
    for (const fs::path& data : data_files_of(file)) output.protect(data);
  }
  return output;
}

Output output_rewriting(const fs::path& path, const fs::path& destination) {
  std::error_code ignored;
  const fs::path file = fs::is_directory(path, ignored) ? path / "case.json" : path;
  const std::string extension = lowercase(file.extension().string());
  if (extension == ".onnx" || extension == guided::kChoiceFileExtension ||
      !fs::equivalent(file, destination, ignored))
    return output_sparing(path);
  Output output;
  output.permit(destination);
  return output;
}

void check_case_destination(const Output& output, const std::string& path) {
  at_place("-o", [&] { output.check(path, FileKind::Case); });
  require(
      !lowercase(path).ends_with(".onnx"),
      "-o: this writes a case file, so name it .json; `tgauge export --format onnx` converts it");
}

void write_case(Output output, const Case& test_case, const fs::path& path) {
  add_case_file(output, test_case, path);
  output.commit();
}

}  // namespace tgauge::cli
