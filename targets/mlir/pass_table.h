#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "ir/base/text.h"

namespace tgauge::mlir {

/// The forms that a module goes through.
enum class Level : uint8_t { Tosa, Linalg, Bufferize, Memref, Affine, Scf, Arith };

inline constexpr std::array<std::string_view, 7> kLevelNames = {
    "tosa", "linalg", "bufferize", "memref", "affine", "scf", "arith"};

struct PassOption {
  std::string_view name;
  Names values;
  /// The pass does nothing useful without it, so the first value stands in where none is given.
  bool needed = false;
};

struct PassRow {
  std::string_view name;
  /// Where it may run. The first is the default.
  std::vector<Level> levels;
  std::vector<PassOption> options;
  /// It must see the whole module, not one function at a time.
  bool on_module = false;
};

/// The passes that a case may ask for. Each is meant to preserve a program's meaning.
const std::vector<PassRow>& pass_table();

}  // namespace tgauge::mlir
