#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "targets/compiler.h"
#include "targets/options.h"

/// The targets that a user can name.
namespace tgauge {

/// Starts the compiler. Rejects an unknown target or fault, a fault that the target would ignore,
/// and a compiler that can't start.
std::unique_ptr<Compiler> make_compiler(const TargetOptions& options);

struct TargetInfo {
  std::string_view name;
  std::string_view summary;
};

std::vector<TargetInfo> list_targets();

/// Whether the target of this name runs in the interpreter that `$TGAUGE_PYTHON` names.
bool runs_in_python(std::string_view target);
/// Whether the target of this name reads a case's recorded outputs.
bool replays_outputs(std::string_view target);

}  // namespace tgauge
