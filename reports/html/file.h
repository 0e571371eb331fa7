#pragma once

#include <string_view>

#include "ir/base/files.h"

namespace tgauge::html {

/// Writes an HTML or XML document. It replaces an earlier one, but no other kind of file.
void write_document(const fs::path& path, std::string_view document);

}  // namespace tgauge::html
