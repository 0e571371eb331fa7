#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ir/case/case.h"

namespace tgauge {

/// The stages of the built-in pipeline, in order.
std::vector<std::string_view> stage_names();

/// The case at that stage, as text. The LLVM stages are whole modules for this machine. Rejects an
/// unknown stage or fault.
std::string show_stage(const Case& subject, const Contract& contract, std::string_view stage,
                       std::string_view fault);

}  // namespace tgauge
