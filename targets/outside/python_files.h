#pragma once

#include <span>
#include <string_view>

namespace tgauge {

struct PythonFile {
  /// Relative to python/.
  std::string_view path;
  std::string_view text;
};

/// The folder python/, built into the program so that it works wherever it is copied.
std::span<const PythonFile> python_files();

}  // namespace tgauge
