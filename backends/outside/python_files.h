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

/// The interpreter of the checkout that this was built in. It may not exist.
std::string_view checkout_python();

}  // namespace tgauge
