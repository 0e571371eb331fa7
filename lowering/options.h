#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ir/case/contract.h"
#include "lowering/faults.h"

namespace tgauge {

struct LoweringOptions {
  /// The pipeline takes only the freedoms that this grants.
  Contract contract;
  Fault fault = Fault::None;
  /// The names of the simplifier's rules that may run. All may if there is no list.
  std::optional<std::vector<std::string>> rules;
};

}  // namespace tgauge
