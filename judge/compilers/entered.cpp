#include "judge/compilers/entered.h"

#include "ir/onnx/export.h"
#include "judge/sandbox/folders.h"
#include "targets/outside/exchange.h"
#include "targets/run_error.h"

namespace tgauge::judge {

namespace {

/// No less than the files of a case's inputs and outputs take. A TensorProto may spend 10 bytes on
/// an element.
int64_t room_for_tensors(const Graph& graph) {
  int64_t bytes = 2 * kBytesPerFile;
  for (const ValueIds* ids : {&graph.inputs(), &graph.outputs()}) {
    for (const ValueId id : *ids) bytes += kBytesPerFile + (10 * graph.type(id).size());
  }
  return bytes;
}

}  // namespace

/// A program, and the folder that the compile step wrote for it, if there is such a step.
class EnteredCompiler::Artifacts final : public Executable {
 public:
  Artifacts(EnteredCompiler& compiler, Case program, std::chrono::milliseconds time_limit)
      : compiler_(compiler), program_(std::move(program)), time_limit_(time_limit) {}

  /// Returns `nullopt` if it succeeds.
  std::optional<RunFailure> compile() {
    const ScratchFolder given;
    const fs::path model = given.path() / "model.onnx";
    write_file(model, model_bytes(program_));
    open_up(given.path());
    const fs::path& artifacts = folder_.emplace().path();
    open_up(artifacts);
    std::optional<RunFailure> failure =
        step(compiler_.package_.compile_command(), {model, artifacts},
             {.readable = {model},
              .writable = {artifacts},
              .uncounted_bytes = static_cast<int64_t>(fs::file_size(model))},
             given.path());
    if (failure && failure->verdict == Verdict::Crash) failure->verdict = Verdict::CompileError;
    return failure;
  }

  RunResult run(const Run& run) override {
    const Exchange files(program_.with_run(run));
    open_up(files.folder());
    // The inputs can be written, so that a compiler that would spoil its caller's is caught.
    View view{.readable = {files.model()},
              .writable = {files.inputs(), files.outputs()},
              .uncounted_bytes = room_for_tensors(program_.graph)};
    if (folder_) view.readable.push_back(folder_->path());
    if (auto failure =
            step(compiler_.package_.run_command(), {files.model(), files.inputs(), files.outputs()},
                 std::move(view), files.folder()))
      return std::move(*failure);
    if (holds_link(files.outputs()))
      return RunFailure{Verdict::Mismatch, "the program left a link among its outputs"};
    try {
      return files.answer();
    } catch (const RunError& error) {
      return error.failure();
    }
  }

 private:
  /// Returns `nullopt` if the command exits with 0.
  std::optional<RunFailure> step(Words command, const Words& arguments, View view,
                                 const fs::path& exchange) {
    const fs::path home = compiler_.package_.folder();
    command.insert(command.end(), arguments.begin(), arguments.end());
    view.working_folder = home;
    view.readable.push_back(home);
    Environment environment;
    if (folder_) environment["TGAUGE_ARTIFACTS"] = folder_->path();
    Caps caps = compiler_.caps_;
    caps.time = time_limit_;
    // The cap holds each file too, and must not forbid the answer.
    caps.output_bytes = std::max(caps.output_bytes, view.uncounted_bytes);

    const auto [ending, seconds] =
        compiler_.sandbox_.run(command, std::move(view), caps, environment);
    compiler_.seconds_ = seconds;
    if (ending.status == 0) return std::nullopt;
    std::string printed = without_folder(without_folder(ending.printed, exchange), home);
    if (folder_) printed = without_folder(std::move(printed), folder_->path());
    return failure_of_program(ending, printed);
  }

  EnteredCompiler& compiler_;
  Case program_;
  std::chrono::milliseconds time_limit_;
  std::optional<ScratchFolder> folder_;
};

EnteredCompiler::EnteredCompiler(const Package& package, const Sandbox& sandbox, const Caps& caps)
    : package_(package), sandbox_(sandbox), caps_(caps) {
  declare({.default_contract = contract_named("portable"), .version = package.identity()});
}

Compilation EnteredCompiler::compile(const Case& test_case, const CompileOptions& options) {
  auto artifacts = std::make_unique<Artifacts>(*this, test_case, options.at_most(caps_.time));
  const bool is_deferred = package_.compile_command().empty();
  if (auto failure = is_deferred ? std::nullopt : artifacts->compile())
    return {.failure = std::move(failure)};
  return {.executable = std::move(artifacts), .is_deferred = is_deferred};
}

}  // namespace tgauge::judge
