#pragma once

#include <string>
#include <vector>

#include "cli/parser.h"
#include "ir/case/case.h"
#include "ir/onnx/import.h"

namespace tgauge::cli {

inline constexpr const char* kCaseHelp =
    "A case file, an .onnx or .choices file, an ONNX test folder or a finding's folder";

/// The flags that say how to read a CASE.
struct CaseFlags {
  std::string inputs;
  std::string outputs;
  std::vector<std::string> shapes;
  bool gradients = false;

  void define(Parser& parser);
  /// These flags as they were given, ready for a shell.
  std::string replay_flags() const;
  /// Rejects `flag` if one of the files that it leads to is read for the case at `path`.
  void refuse_overwriting(const fs::path& path, std::string_view flag,
                          const std::vector<fs::path>& written) const;
  /// Complaints begin with the path. With `observe`, ops that we lack become opaque nodes.
  Case load(const std::string& path, const Observer& observe = nullptr) const;
};

}  // namespace tgauge::cli
