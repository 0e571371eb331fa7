#pragma once

#include <memory>
#include <string>

#include "check/checker.h"

namespace tgauge {

/// Compiles a model once for all of its runs, where the compiler can do that.
class CompiledOnce {
 public:
  explicit CompiledOnce(Checker& checker, std::optional<std::chrono::milliseconds> time_limit = {})
      : checker_(checker), time_limit_(time_limit) {}

  /// Returns null if the case must be compiled for itself, as when the model fails to compile.
  Executable* for_run(const Case& test_case);

 private:
  Checker& checker_;
  std::optional<std::chrono::milliseconds> time_limit_;
  std::shared_ptr<const std::string> model_;
  std::unique_ptr<Executable> executable_;
};

}  // namespace tgauge
