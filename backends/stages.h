#pragma once

#include <string>
#include <string_view>

#include "ir/case/case.h"
#include "lowering/options.h"

namespace tgauge {

/// For lowering the case on this machine.
LoweringOptions lowering_options(const Case& subject, const Contract& contract,
                                 std::string_view fault);

/// The case at that stage, as text. The LLVM stages are whole modules for this machine. Rejects an
/// unknown stage or fault.
std::string show_stage(const Case& subject, const Contract& contract, std::string_view stage,
                       std::string_view fault);

}  // namespace tgauge
