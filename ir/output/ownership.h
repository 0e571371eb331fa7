#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "ir/base/files.h"

/// Which files are Tensorgauge's own. They are known by their content, so it holds for files that
/// were moved. One that can't be told from a user's is the user's.
namespace tgauge {

enum class FileKind : uint8_t {
  Case,
  /// One that a finding consists of, so that only another finding may replace it.
  FindingCase,
  /// The large tensors of a case.
  CaseData,
  Choices,
  Model,
  /// An input or an output in an ONNX test folder.
  TestTensor,
  Mlir,
  /// A PyTorch program.
  Python,
  Llvm,
  Ptx,
  LaunchPlan,
  FindingRecord,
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

/// Adds a checksum to a model, a test's tensor or a program, which nothing else would tell from a
/// user's.
std::string sealed(const fs::path& path, FileKind kind, std::string content);

/// Whether `path` is a file of this kind that Tensorgauge wrote, and that no other case needs.
bool is_own(const fs::path& path, FileKind kind);

}  // namespace tgauge
