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

std::optional<RunFailure> EnteredCompiler::step(Words command, const Words& arguments, View view,
                                                const fs::path& exchange) {
  command.insert(command.end(), arguments.begin(), arguments.end());
  view.working_folder = package_.folder();
  view.readable.push_back(package_.folder());
  Environment environment;
  if (artifacts_) environment["TGAUGE_ARTIFACTS"] = artifacts_->path();
  Caps caps = caps_;
  caps.time = time_limit(caps.time);
  // The cap holds each file too, and must not forbid the answer.
  caps.output_bytes = std::max(caps.output_bytes, view.uncounted_bytes);

  const auto [ending, seconds] = sandbox_.run(command, std::move(view), caps, environment);
  seconds_ = seconds;
  if (ending.status == 0) return std::nullopt;
  std::string printed = without_folder(without_folder(ending.printed, exchange), package_.folder());
  if (artifacts_) printed = without_folder(std::move(printed), artifacts_->path());
  return failure_of_program(ending, printed);
}

std::optional<RunResult> EnteredCompiler::compile(const Case& subject,
                                                  const Contract& /*contract*/) {
  if (package_.compile_command().empty()) return std::nullopt;
  const ScratchFolder given;
  const fs::path model = given.path() / "model.onnx";
  write_file(model, model_bytes(subject));
  open_up(given.path());
  const fs::path& artifacts = artifacts_.emplace().path();
  open_up(artifacts);
  std::optional<RunFailure> failure =
      step(package_.compile_command(), {model, artifacts},
           {.readable = {model},
            .writable = {artifacts},
            .uncounted_bytes = static_cast<int64_t>(fs::file_size(model))},
           given.path());
  if (!failure) return std::vector<Tensor>();
  if (failure->verdict == Verdict::Crash) failure->verdict = Verdict::CompileError;
  return std::move(*failure);
}

RunResult EnteredCompiler::run_compiled(const Case& subject, const Contract& /*contract*/) {
  const Exchange files(subject);
  open_up(files.folder());
  // The inputs can be written, so that a compiler that would spoil its caller's is caught.
  View view{.readable = {files.model()},
            .writable = {files.inputs(), files.outputs()},
            .uncounted_bytes = room_for_tensors(subject.graph)};
  if (artifacts_) view.readable.push_back(artifacts_->path());
  if (auto failure = step(package_.run_command(), {files.model(), files.inputs(), files.outputs()},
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

RunResult EnteredCompiler::run(const Case& subject, const Contract& contract) {
  if (std::optional<RunResult> compiled = compile(subject, contract);
      compiled && std::holds_alternative<RunFailure>(*compiled))
    return std::move(*compiled);
  return run_compiled(subject, contract);
}

}  // namespace tgauge::judge
