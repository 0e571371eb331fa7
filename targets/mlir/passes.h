#pragma once

#include <cstdint>
#include <string>
#include <vector>

/// The pipeline of `mlir-opt`: a fixed lowering, with optional passes between its steps.
///
/// An optional pass is written NAME, then perhaps {OPTION=VALUE OPTION=VALUE}, then perhaps @LEVEL.
namespace tgauge::mlir {

using Passes = std::vector<std::string>;

/// The value for --pass-pipeline. Rejects any pass, option or value that the table doesn't list,
/// so the result holds only the table's own words.
std::string pipeline_text(const Passes& optional);

/// A few optional passes, the same for the same seed.
Passes draw_passes(uint64_t seed);

}  // namespace tgauge::mlir
