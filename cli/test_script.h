#pragma once

#include "ir/base/files.h"
#include "ir/case/case.h"
#include "reference/reference.h"
#include "targets/options.h"

namespace tgauge::cli {

/// The user's own test of whether a case still fails.
class TestScript {
 public:
  /// Rejects a script that isn't there or can't be run. It gets the limits in `options`.
  TestScript(const std::string& name, TargetOptions options, Contract contract);

  /// Nothing if the failure is there, and else how the script ended.
  std::optional<std::string> objection_to(const Case& candidate,
                                          const Expectations* expected) const;

 private:
  std::string program_;
  TargetOptions options_;
  Contract contract_;
};

}  // namespace tgauge::cli
