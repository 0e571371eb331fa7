#include "targets/outside/python.h"

#include <cstdlib>
#include <nlohmann/json.hpp>

#include "ir/base/error.h"
#include "ir/base/limits.h"
#include "targets/checkout.h"
#include "targets/outside/python_files.h"
#include "targets/outside/reproducer.h"

namespace tgauge {
namespace {

/// As the one pass of a case's schedule.
constexpr std::string_view kQuickCodegen = "quick-codegen";

fs::path own_file(std::string_view adapter) { return fs::path("adapters") / adapter; }

}  // namespace

std::string python_interpreter() {
  const auto variable = [](const char* name) {
    const char* value = std::getenv(name);
    return std::string(value != nullptr ? value : "");
  };
  if (std::string chosen = variable("TGAUGE_PYTHON"); !chosen.empty()) return chosen;
  if (const std::string active = variable("VIRTUAL_ENV"); !active.empty())
    return active + "/bin/python";
  std::error_code ignored;
  if (const auto venv = checkout_venv(); venv && fs::exists(*venv / "bin/python", ignored))
    return *venv / "bin/python";
  return "python3";
}

std::unique_ptr<ScratchFolder> unpacked_scripts() {
  auto folder = std::make_unique<ScratchFolder>();
  for (const auto& [path, text] : python_files()) write_file(folder->path() / path, text);
  return folder;
}

PythonCompiler::PythonCompiler(const TargetOptions& options, const Adapter& adapter,
                               const fs::path& file, const std::string& adapter_options,
                               std::unique_ptr<ScratchFolder> scripts)
    : WorkerCompiler(
          Command::under(options, {python_interpreter(), "-B", scripts->path() / "host.py",
                                   scripts->path() / file, adapter_options}),
          options.timeout, adapter.format),
      scripts_(std::move(scripts)),
      adapter_(adapter),
      file_(file),
      adapter_options_(adapter_options) {
  const std::string source =
      file.is_absolute() ? read_file(file, limits::kJsonBytes) : standalone_source(file.string());
  declare(declared_in(worker().start(), {.default_contract = contract_named(adapter.contract),
                                         .revision = source,
                                         .has_gaps = true,
                                         .reads_onnx = adapter.format == ProgramFormat::Onnx,
                                         .takes_any_shapes = adapter.format == ProgramFormat::Onnx,
                                         .pack_size = adapter.pack_size,
                                         .runs_per_case = adapter.runs_per_case}));
}

void PythonCompiler::count_program(const Case& test_case) {
  constexpr int64_t kNodesPerLeakingWorker = 10'000;
  nodes_ += 10 + std::ssize(test_case.graph.nodes());
  if (!adapter_.leaks || nodes_ < kNodesPerLeakingWorker) return;
  nodes_ = 0;
  worker().stop();
}

Compilation PythonCompiler::compile(const Case& test_case, const CompileOptions& options) {
  count_program(test_case);
  return WorkerCompiler::compile(test_case, options);
}

RunOutput PythonCompiler::run_once(const Case& test_case, const CompileOptions& options) {
  count_program(test_case);
  return WorkerCompiler::run_once(test_case, options);
}

std::optional<RunResult> PythonCompiler::run_control(const Case& test_case,
                                                     const CompileOptions& options) {
  // The eager mode is the control itself.
  if (adapter_.format != ProgramFormat::Translated || adapter_options_ == "eager")
    return std::nullopt;
  return WorkerCompiler::run_control(test_case, options);
}

/// Most bugs are in what a compiler does to the graph, and most of its time goes to LLVM. One case
/// in eight gets the compiler's own defaults.
void PythonCompiler::draw_schedule(Schedule& schedule, uint64_t seed) const {
  // The seed's low bits follow the shard.
  const uint64_t eighth = (seed * 0x9e3779b97f4a7c15U) >> 61U;
  if (adapter_.has_quick_codegen && adapter_options_.empty() && eighth != 0)
    schedule.passes = {std::string(kQuickCodegen)};
}

std::string PythonCompiler::culprit(const Parts& needed) const {
  if (!needed.empty()) return join(needed, " + ");
  if (!adapter_.culprit_without_parts.empty()) return std::string(adapter_.culprit_without_parts);
  return capabilities().optional_parts.empty() ? "" : "no optional part";
}

Files PythonCompiler::reproducer(const Case& test_case, const Outcome& outcome) const {
  const bool is_quick = adapter_.has_quick_codegen &&
                        std::ranges::count(test_case.schedule.passes, kQuickCodegen) > 0;
  Harness harness{.compiler = is_quick ? "compile_quickly" : "compile",
                  .model = model_in(adapter_.format, test_case),
                  .timeout = worker().timeout()};
  if (file_.is_absolute()) {
    harness.source = standalone_source("harnesses/adapter.py");
    harness.compiler = "through(" + python_literal(file_) + ")";
  } else {
    const std::string_view shorter = adapter_.standalone_file;
    harness.source = standalone_source((shorter.empty() ? file_ : own_file(shorter)).string());
  }
  if (!adapter_options_.empty())
    harness.source += "\n\nconfigure(" + python_literal(adapter_options_) + ")\n";
  Files files{{"repro.py", reproducer_script(harness, test_case, outcome)}};
  // The short script makes one run at the usual settings, and only looks at its outputs.
  if (is_quick || !test_case.earlier_runs.empty() || outcome.verdict == Verdict::MemoryError)
    return files;
  Message request("write script");
  request.add("failure", json_line(failure_json(test_case.graph, outcome)));
  add_model(request, adapter_.format, test_case);
  const Message reply = script_writer_.ask(request);
  if (reply.kind() == kOk) files["issue.py"] = reply.get("source");
  return files;
}

std::unique_ptr<Compiler> start_adapter(const Adapter& adapter, const TargetOptions& options) {
  return std::make_unique<PythonCompiler>(options, adapter, own_file(adapter.file),
                                          options.argument());
}

std::unique_ptr<Compiler> start_users_adapter(const TargetOptions& options) {
  const std::string file = options.argument();
  std::error_code ignored;
  require(fs::is_regular_file(file, ignored),
          "there is no adapter file {}; write the target as python:FILE.py", in_quotes(file));
  return std::make_unique<PythonCompiler>(options, Adapter{.contract = "portable", .leaks = false},
                                          fs::absolute(file), "");
}

}  // namespace tgauge
