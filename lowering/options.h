#pragma once

#include "ir/case/contract.h"
#include "lowering/faults.h"

namespace tgauge {

struct LoweringOptions {
  /// The pipeline takes only the freedoms that this grants.
  Contract contract;
  Fault fault = Fault::None;
};

}  // namespace tgauge
