#pragma once

#include <string>
#include <vector>

#include "check/observation.h"
#include "cli/parser.h"
#include "cli/runs.h"
#include "ir/case/case.h"

namespace tgauge::cli {

inline constexpr const char* kCaseHelp =
    "A case file, an .onnx, .py, .pt2 or .choices file, an ONNX test folder or a finding's folder";

/// A program on the data of one run.
struct LoadedRun {
  Case test_case;
  bool has_generated_inputs = false;
  /// Why a compiler that reads the model itself may refuse it. Empty if we know no reason.
  std::string flaw;
  std::vector<size_t> trusted_outputs;
  std::vector<size_t> random_outputs;
};

/// The flags that say how to read a CASE.
struct CaseFlags {
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::vector<std::string> shapes;
  std::optional<uint64_t> only_run;
  bool gradients = false;

  void define(Parser& parser);
  /// These flags as they were given, ready for a shell.
  std::string replay_flags() const;
  /// For a command or a target that would ignore --outputs.
  void refuse_outputs(std::string_view ignored_by) const;

  // The complaints of these begin with the path.

  /// All the runs of the case, or the one that --run names.
  std::vector<RunFiles> runs(const std::string& path) const;
  /// With `observe`, ops that we lack become opaque nodes. Throws `RunError` if the compiler fails
  /// in a way that leaves no case to check.
  LoadedRun load(const std::string& path, const RunFiles& run,
                 const Observer& observe = nullptr) const;
  /// For a command that works on one run. These reject a case that has several.
  LoadedRun load_run(const std::string& path, const Observer& observe = nullptr) const;
  Case load(const std::string& path, const Observer& observe = nullptr) const;
};

/// Loading never runs a PyTorch program. This does, to get its graph: in the worker of `target`, or
/// else in one of its own.
Case with_graph_read(const std::string& path, Case test_case, Compiler* target = nullptr);
/// For a command or a flag that is about graphs.
void refuse_torch(const std::string& path, const Case& test_case, std::string_view by);

/// For a command that stores a run. Its generated inputs would then count as the user's own, so
/// this rejects those on which NaN decides the outputs.
void require_telling_inputs(const std::string& path, const LoadedRun& run);

/// For a command that needs a case, where loading it threw `RunError`.
[[noreturn]] void refuse_unread(const std::string& path, const RunFailure& failure);

}  // namespace tgauge::cli
