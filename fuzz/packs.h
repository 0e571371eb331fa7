#pragma once

#include <span>

#include "check/checker.h"
#include "fuzz/models/models.h"

/// For compilers that are slow to compile: several cases become one program, and each executable
/// runs on several inputs.
namespace tgauge {

using CaseRuns = std::vector<models::ModelRun>;

/// The case, and up to `count - 1` copies with other inputs on which it is defined and telling.
CaseRuns with_other_inputs(models::ModelRun first, int count, const Policy& policy);

struct JudgedRun {
  models::ModelRun run;
  Outcome outcome;
};

/// Is told of each case or pack before work on it starts.
using OnStart = std::function<void(const Case&)>;

/// Gives each case's first run that fails, or else its first run. A case that fails in a pack is
/// judged alone. If only the pack fails, the pack takes the place of one of its cases.
std::vector<JudgedRun> check_in_packs(Checker& checker, std::span<const CaseRuns> cases,
                                      bool confirms, const OnStart& on_start);

}  // namespace tgauge
