#include "targets/checkout.h"

#include "targets/worker/process.h"

namespace tgauge {

std::optional<fs::path> checkout_venv() {
  // The build leaves a link beside its programs, so that no path is compiled into them.
  std::error_code error;
  const fs::path program = fs::read_symlink(kThisProgram, error);
  if (error) return std::nullopt;
  fs::path venv = fs::read_symlink(program.parent_path() / ".checkout-venv", error);
  if (error) return std::nullopt;
  return venv;
}

}  // namespace tgauge
