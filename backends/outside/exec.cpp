#include "backends/outside/exec.h"

#include <fstream>
#include <set>
#include <sstream>

#include "backends/outside/reproducer.h"
#include "backends/run_error.h"
#include "backends/worker/one_shot.h"
#include "ir/base/error.h"
#include "ir/onnx/export.h"
#include "ir/onnx/import.h"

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

/// The files that one run of the program reads and writes.
class Exchange {
 public:
  explicit Exchange(const Case& subject) : output_count_(subject.graph.outputs().size()) {
    write_file(model(), subject.onnx_source ? *subject.onnx_source : model_bytes(subject));
    fs::create_directory(inputs());
    fs::create_directory(outputs());
    const std::vector<std::string> names = value_names(subject.graph);
    for (const ValueId id : subject.graph.inputs()) {
      sent_.push_back(tensor_bytes(subject.graph.data(id), names[index_of(id)]));
      write_file(inputs() / tensor_file("input", sent_.size() - 1), sent_.back());
    }
  }

  fs::path model() const { return folder_.path() / "model.onnx"; }
  fs::path inputs() const { return folder_.path() / "inputs"; }
  fs::path outputs() const { return folder_.path() / "outputs"; }

  /// The folder's name differs from run to run, which would make one failure look like many.
  std::string without_folder(std::string text) const {
    const std::string prefix = folder_.path().string() + "/";
    for (size_t at = 0; (at = text.find(prefix, at)) != std::string::npos;)
      text.erase(at, prefix.size());
    return text;
  }

  /// Throws `RunError` unless the program left just what it should.
  std::vector<Tensor> answer() const {
    check_inputs();
    check_output_names();
    std::vector<Tensor> tensors;
    tensors.reserve(output_count_);
    for (size_t i = 0; i < output_count_; ++i) tensors.push_back(read(tensor_file("output", i)));
    return tensors;
  }

 private:
  void check_inputs() const {
    for (size_t i = 0; i < sent_.size(); ++i) {
      const std::string name = tensor_file("input", i);
      if (!holds(inputs() / name, sent_[i]))
        throw RunError(Verdict::MemoryError, "the program changed its input " + name);
    }
  }

  void check_output_names() const {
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

  Tensor read(const std::string& name) const {
    try {
      return read_tensor_file(outputs() / name).data;
    } catch (const UnsupportedError& error) {
      throw RunError(Verdict::Mismatch, fmt::format("{} has a wrong type: {}", name, error.what()));
    } catch (const InputError& error) {
      throw RunError(Verdict::Crash, fmt::format("{} is malformed: {}", name, error.what()));
    }
  }

  ScratchFolder folder_;
  size_t output_count_;
  std::vector<std::string> sent_;
};

RunFailure failure_of(const Ending& ending, const std::string& printed) {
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

std::string content_hash(const fs::path& program) {
  std::ostringstream content;
  content << std::ifstream(program, std::ios::binary).rdbuf();
  return fmt::format("{:016x}", std::hash<std::string_view>()(content.view()));
}

class ExecTarget final : public Target {
 public:
  ExecTarget(TargetOptions options, std::string program)
      : options_(std::move(options)),
        program_(std::move(program)),
        version_(content_hash(program_)) {}

  RunResult run(const Case& subject, const Contract& /*contract*/) override {
    const Exchange files(subject);
    try {
      const Ending ending = run_to_end(
          {{program_, files.model(), files.inputs(), files.outputs()}, options_.memory_bytes},
          {time_limit(options_.timeout)});
      if (ending.status == 0) return files.answer();
      return failure_of(ending, files.without_folder(ending.printed));
    } catch (const RunError& error) {
      return error.failure();
    } catch (const std::system_error& error) {
      reject("can't start {}; if it is a script, check its #! line: {}", in_quotes(program_),
             error.what());
    }
  }

  const Contract& default_contract() const override { return contract_named("portable"); }
  std::string version() const override { return version_; }
  bool has_gaps() const override { return true; }
  bool reads_onnx() const override { return true; }

  Files reproducer(const Case& subject, const Outcome& outcome) const override {
    const Harness harness{
        standalone_source("harnesses/program.py"), "through(" + python_literal(program_) + ")",
        subject.onnx_source ? *subject.onnx_source : model_bytes(subject), options_.timeout};
    return {{"repro.py", reproducer_script(harness, subject, outcome)}};
  }

 private:
  TargetOptions options_;
  std::string program_;
  std::string version_;
};

}  // namespace

std::unique_ptr<Target> make_exec_target(const TargetOptions& options) {
  return std::make_unique<ExecTarget>(
      options, users_program(options.argument(), "write the target as exec:PROGRAM"));
}

}  // namespace tgauge
