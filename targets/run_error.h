#pragma once

#include <stdexcept>
#include <string>

#include "targets/results.h"

namespace tgauge {

/// Carries a failure out of the depths of a compilation or a run.
struct RunError : std::runtime_error {
  RunError(Verdict kind, const std::string& message) : std::runtime_error(message), verdict(kind) {}

  RunFailure failure() const { return {verdict, what()}; }

  Verdict verdict;
};

}  // namespace tgauge
