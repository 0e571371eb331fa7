#pragma once

#include <string_view>

#include "ir/base/files.h"
#include "targets/compiler.h"
#include "targets/options.h"
#include "targets/worker/worker_compiler.h"

/// Compilers that an adapter calls in a long-lived Python process.
namespace tgauge {

/// The user's choice, or else the active or the checkout's environment.
std::string python_interpreter();
/// The Python files that are built into this program, on the disk.
std::unique_ptr<ScratchFolder> unpacked_scripts();

/// One of our own adapters. Its target's name may go on with ":OPTIONS", which the adapter reads.
struct Adapter {
  /// Under python/adapters/.
  std::string_view file;
  std::string_view contract;
  ProgramFormat format = ProgramFormat::Onnx;
  /// The compiler keeps something of every program, such as its machine code, until it exits.
  bool leaks = true;
  /// A shorter file to make reproducers from, if there is one.
  std::string_view standalone_file;
  /// What to blame for a failure that needs none of the compiler's optional parts.
  std::string_view culprit_without_parts;
  /// As in `Capabilities`.
  size_t pack_size = 1;
  int runs_per_case = 1;
  /// It has `compile_quickly`, which keeps the graph's optimisers and spends little on machine
  /// code.
  bool has_quick_codegen = false;
};

class PythonCompiler : public WorkerCompiler {
 public:
  /// A relative `file` is one of our own, under python/.
  PythonCompiler(const TargetOptions& options, const Adapter& adapter, const fs::path& file,
                 const std::string& adapter_options,
                 std::unique_ptr<ScratchFolder> scripts = unpacked_scripts());
  /// The worker writes into the folder of scripts, so it must go first.
  ~PythonCompiler() override { worker().stop(); }

  Compilation compile(const Case& test_case, const CompileOptions& options) override;
  RunOutput run_once(const Case& test_case, const CompileOptions& options) override;
  std::optional<RunResult> run_control(const Case& test_case,
                                       const CompileOptions& options) override;
  void draw_schedule(Schedule& schedule, uint64_t seed) const override;
  std::string culprit(const Parts& needed) const override;
  Files reproducer(const Case& test_case, const Outcome& outcome) const override;

 private:
  /// Replaces the worker of a compiler that leaks, once it has compiled enough.
  void count_program(const Case& test_case);

  std::unique_ptr<ScratchFolder> scripts_;
  Adapter adapter_;
  fs::path file_;
  std::string adapter_options_;
  int64_t nodes_ = 0;
  /// Asking for a script changes nothing of the compiler.
  Worker& script_writer_ = worker();
};

std::unique_ptr<Compiler> start_adapter(const Adapter& adapter, const TargetOptions& options);

/// For "python:FILE.py".
std::unique_ptr<Compiler> start_users_adapter(const TargetOptions& options);

}  // namespace tgauge
