#pragma once

#include <string>
#include <vector>

#include "fuzz/generator/choices.h"
#include "fuzz/generator/policy.h"
#include "ir/case/case.h"
#include "reference/reference.h"

/// Makes a static case into a model as people ship them: with symbolic dims, control flow and
/// several runs.
namespace tgauge::models {

/// The names that `Policy::model_features` may have.
std::vector<std::string> all_features();

struct ModelRun {
  /// A traced case, whose earlier runs are those before it.
  Case test_case;
  Expectations expected;
};

/// Every run is legal and defined under the case's contract. Empty if none was.
std::vector<ModelRun> dynamic_runs(const Case& plain, const Policy& policy, Choices& choose);

}  // namespace tgauge::models
