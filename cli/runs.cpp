#include "cli/runs.h"

#include <algorithm>
#include <fstream>

#include "fuzz/choice_file.h"
#include "ir/base/error.h"
#include "ir/base/text.h"
#include "ir/onnx/import.h"
#include "ir/onnx/proto/test_folder.h"

namespace tgauge::cli {
namespace {

bool is_named_onnx(const fs::path& file) { return lowercase(file.extension().string()) == ".onnx"; }

Format format_of(const fs::path& file) {
  // The key of `ir_version`, with which a serialised ModelProto starts.
  constexpr char kModelStart = '\x08';
  // An object, a comment or a byte-order mark.
  constexpr std::string_view kCaseFileStarts = "{/\xef";
  if (is_named_onnx(file)) return Format::Onnx;
  if (const std::string ending = lowercase(file.extension().string());
      ending == ".py" || ending == ".pt2")
    return Format::Torch;
  require(
      lowercase(file.extension().string()) != ".ort",
      "an .ort file is ONNX Runtime's own format, which can't be turned back into ONNX; give the "
      ".onnx file that it was made from. To get the optimised model as ONNX, end "
      "SessionOptions.optimized_model_filepath in .onnx");
  if (file.string().ends_with(guided::kChoiceFileExtension)) return Format::Choices;
  std::error_code ignored;
  if (lowercase(file.extension().string()) == ".json" || !fs::is_regular_file(file, ignored))
    return Format::CaseFile;
  char first = '{';
  std::ifstream(file, std::ios::binary) >> first;
  if (first == kModelStart) return Format::Onnx;
  require(kCaseFileStarts.find(first) != std::string_view::npos,
          "it is neither a case file nor an ONNX model in binary form; save or export the model as "
          "an .onnx file");
  return Format::CaseFile;
}

fs::path program_in(const fs::path& folder) {
  std::error_code ignored;
  if (fs::exists(test_folder::model(folder), ignored)) return test_folder::model(folder);
  if (fs::exists(folder / "case.json", ignored)) return folder / "case.json";
  require(fs::exists(folder / "model.py", ignored),
          "the folder holds none of model.onnx, case.json and model.py");
  return folder / "model.py";
}

/// ONNX's tests call the model `model.onnx`, and its model zoo gives it a name and a folder to
/// itself. Of several models, such as one and its optimised copy, each takes the data if it can.
bool owns_data_beside_it(const fs::path& model, const fs::path& first_set) {
  if (model.filename() == "model.onnx") return true;
  std::error_code ignored;
  const auto models = std::ranges::count_if(
      fs::directory_iterator(fs::absolute(model).parent_path(), ignored), is_named_onnx);
  return (models == 1 && is_named_onnx(model)) || takes_data_set(model, first_set);
}

/// One item serves every run.
template <class Item>
Item for_run(const std::vector<Item>& items, size_t number) {
  return items.empty() ? Item() : items[std::min(number, items.size() - 1)];
}

}  // namespace

std::vector<RunFiles> runs_at(const fs::path& place, const std::vector<std::string>& inputs,
                              const std::vector<std::string>& outputs,
                              const std::map<std::string, Shape>& shapes) {
  std::error_code ignored;
  const bool is_folder = fs::is_directory(place, ignored);
  const fs::path program = is_folder ? program_in(place) : place;
  const Format format = format_of(program);
  const bool has_own_data = !inputs.empty() || !shapes.empty();
  require(format == Format::Onnx || !has_own_data,
          "--inputs and --shape are for ONNX models; a case file or a PyTorch program holds its "
          "own values");

  std::vector<fs::path> sets;
  if (format == Format::Onnx) sets = test_folder::data_sets(program.parent_path());
  if (!is_folder && !sets.empty() &&
      (has_own_data || !owns_data_beside_it(program, sets.front()))) {
    if (inputs.empty())
      fmt::print(stderr,
                 "tgauge: {} runs on generated inputs, and not on the data sets beside it\n",
                 printable(place.string()));
    sets.clear();
  }
  require(!is_folder || !sets.empty() || !inputs.empty() ||
              !fs::exists(place / "test_data_0.npz", ignored),
          "its data is in test_data_0.npz; save the inputs by name, and give them with --inputs");
  const bool is_guessed = format == Format::Onnx && sets.empty() && inputs.empty() &&
                          outputs.empty() && has_open_dims(program, shapes);
  const size_t count = std::max({is_guessed ? kGuessedRuns : 1, sets.size(), inputs.size()});
  require(sets.size() <= 1 || inputs.size() <= 1 || sets.size() == inputs.size(),
          "it has {} data sets, but --inputs is given {} times; give it once, or once for each",
          sets.size(), inputs.size());
  require(outputs.empty() || outputs.size() == count,
          "it has {}, but --outputs is given {}; give it once for each run",
          counted(static_cast<int64_t>(count), "run"), counted(std::ssize(outputs), "time"));

  std::vector<RunFiles> runs;
  runs.reserve(count);
  for (size_t number = 0; number < count; ++number) {
    runs.push_back({program, format, number, count, for_run(sets, number), for_run(inputs, number),
                    for_run(outputs, number), is_guessed});
  }
  return runs;
}

}  // namespace tgauge::cli
