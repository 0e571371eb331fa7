#pragma once

#include <string>
#include <string_view>

#include "ir/case/case.h"
#include "lowering/options.h"
#include "targets/builtin/queries.h"

namespace tgauge {

/// LLVM's level, where neither the target nor the case names one.
inline constexpr int kDefaultOptLevel = 2;

/// For lowering the case on this machine.
LoweringOptions lowering_options(const Case& test_case, const Contract& contract,
                                 std::string_view fault);

/// The case at that stage, as text. The LLVM stages are whole modules. Rejects an unknown stage,
/// fault or architecture.
std::string stage_text(const Case& test_case, const Contract& contract,
                       const builtin::StageChoice& choice);

/// What the host does with the stage "ptx", as JSON.
std::string launch_plan_text(const Case& test_case, const Contract& contract,
                             const builtin::StageChoice& choice);

}  // namespace tgauge
