#include "targets/outside/exchange.h"

#include <set>

#include "ir/base/error.h"
#include "ir/onnx/export.h"
#include "ir/onnx/import.h"
#include "targets/run_error.h"
#include "targets/worker/requests.h"

namespace tgauge {
namespace {

constexpr int kUnsupportedStatus = 77;
constexpr int kCompileErrorStatus = 78;

std::string tensor_file(std::string_view kind, size_t position) {
  return fmt::format("{}_{}.pb", kind, position);
}

bool holds(const fs::path& file, const std::string& bytes) {
  try {
    return read_file(file, std::ssize(bytes)) == bytes;
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace

Exchange::Exchange(const Case& test_case) : output_count_(test_case.graph.outputs().size()) {
  write_file(model(), model_in(ProgramFormat::Onnx, test_case));
  fs::create_directory(inputs());
  fs::create_directory(outputs());
  const std::vector<std::string> names = value_names(test_case.graph);
  for (const ValueId id : test_case.graph.inputs()) {
    sent_.push_back(tensor_bytes(test_case.graph.data(id), names[index_of(id)]));
    write_file(inputs() / tensor_file("input", sent_.size() - 1), sent_.back());
  }
}

std::vector<Tensor> Exchange::answer() const {
  check_inputs();
  check_output_names();
  std::vector<Tensor> tensors;
  tensors.reserve(output_count_);
  for (size_t i = 0; i < output_count_; ++i) tensors.push_back(read(tensor_file("output", i)));
  return tensors;
}

void Exchange::check_inputs() const {
  for (size_t i = 0; i < sent_.size(); ++i) {
    const std::string name = tensor_file("input", i);
    if (!holds(inputs() / name, sent_[i]))
      throw RunError(Verdict::MemoryError, "the program changed its input " + name);
  }
}

void Exchange::check_output_names() const {
  std::set<std::string> written;
  std::error_code absent;
  for (const fs::path& path : fs::directory_iterator(outputs(), absent)) {
    const std::string name = path.filename();
    if (name.starts_with("output_") && name.ends_with(".pb")) written.insert(name);
  }
  for (size_t i = 0; i < output_count_; ++i) {
    if (const std::string name = tensor_file("output", i); written.erase(name) == 0)
      throw RunError(Verdict::Mismatch, "the program exited with status 0, but wrote no " + name);
  }
  if (written.empty()) return;
  throw RunError(
      Verdict::Mismatch,
      fmt::format("the program wrote {}, but the graph has {}", printable(*written.begin()),
                  counted(static_cast<int64_t>(output_count_), "output")));
}

Tensor Exchange::read(const std::string& name) const {
  try {
    return read_tensor_file(outputs() / name).data;
  } catch (const UnsupportedError& error) {
    throw RunError(Verdict::Mismatch, fmt::format("{} has a wrong type: {}", name, error.what()));
  } catch (const InputError& error) {
    throw RunError(Verdict::Crash, fmt::format("{} is malformed: {}", name, error.what()));
  }
}

std::string without_folder(std::string text, const fs::path& folder) {
  const std::string prefix = folder.string() + "/";
  for (size_t at = 0; (at = text.find(prefix, at)) != std::string::npos;)
    text.erase(at, prefix.size());
  return text;
}

RunFailure failure_of_program(const Ending& ending, const std::string& printed) {
  const std::string summary = "the program " + ending.description;
  if (ending.status == kUnsupportedStatus || ending.status == kCompileErrorStatus) {
    // The first line tells failures apart, and a program's last words are usually its reason.
    const size_t last_break = printed.rfind('\n');
    std::string message = printed.empty() ? summary : printed.substr(last_break + 1);
    if (last_break != std::string::npos) message += "\nafter:\n" + printed.substr(0, last_break);
    return {ending.status == kUnsupportedStatus ? Verdict::Unsupported : Verdict::CompileError,
            std::move(message)};
  }
  return {ending.timed_out ? Verdict::Timeout : Verdict::Crash,
          printed.empty() ? summary : summary + "; it last printed:\n" + printed};
}

}  // namespace tgauge
