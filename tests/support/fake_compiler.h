#pragma once

#include <algorithm>
#include <functional>

#include "check/checker.h"
#include "triage/evidence.h"

namespace tgauge::testing {

/// Returns what goes wrong in one run, or `nullopt` for the right answer.
using Bug = std::function<std::optional<RunResult>(const Case&, const CompileOptions&)>;

/// Gives the reference's answer, except where its bug strikes.
class FakeCompiler : public OneStepCompiler {
 public:
  explicit FakeCompiler(Bug bug, Parts parts = {}) : bug_(std::move(bug)) {
    declare({.default_contract = contract_named("portable"), .optional_parts = std::move(parts)});
  }

  RunOutput run_once(const Case& test_case, const CompileOptions& options) override {
    if (std::optional<RunResult> wrong = bug_(test_case, options)) return {std::move(*wrong)};
    return {legal_answer(test_case.graph, options.contract)};
  }
  std::string culprit(const Parts& needed) const override {
    if (capabilities().optional_parts.empty()) return "";
    return needed.empty() ? "kernel" : join(needed, " + ");
  }

 private:
  Bug bug_;
};

inline Checker checker_with(Bug bug, Parts parts = {}) {
  return Checker(std::make_unique<FakeCompiler>(std::move(bug), std::move(parts)));
}

inline std::optional<RunResult> crash_if(bool crashes, std::string message = "SIGSEGV") {
  if (!crashes) return std::nullopt;
  return RunFailure{Verdict::Crash, std::move(message)};
}

}  // namespace tgauge::testing
