#pragma once

#include <cstdint>
#include <string_view>

#include "ir/base/files.h"

/// Which files are Tensorgauge's own. They are known by their content, so it holds for files that
/// were moved, and for those of earlier releases.
namespace tgauge {

enum class FileKind : uint8_t {
  Case,
  /// The large tensors of a case.
  CaseData,
  Choices,
  Model,
  /// An input or an output in an ONNX test folder.
  TestTensor,
  Mlir,
  Llvm,
  Ptx,
  LaunchPlan,
  FindingRecord,
  BugReport,
  Reproducer,
  Page,
  JUnit,
  Journal,
  Leaderboard,
  ContestTable,
  /// Nothing in it tells who wrote it.
  Unmarked,
};

/// "a case file"
std::string_view to_string(FileKind kind);

/// Whether `path` is a file of this kind that Tensorgauge wrote, and that no other case needs.
bool is_own(const fs::path& path, FileKind kind);

}  // namespace tgauge
