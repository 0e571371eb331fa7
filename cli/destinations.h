#pragma once

#include <string>

#include "ir/output/output.h"

namespace tgauge::cli {

/// An output that leaves alone all that is read for the CASE at `path`.
Output output_sparing(const fs::path& path);

/// The same, unless `destination` is that case's own file, which is then rewritten.
Output output_rewriting(const fs::path& path, const fs::path& destination);

/// Rejects a place that `output` may not write a case file to, or whose name promises ONNX.
void check_case_destination(const Output& output, const std::string& path);

void write_case(Output output, const Case& test_case, const fs::path& path);

}  // namespace tgauge::cli
