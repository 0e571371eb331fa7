#pragma once

#include <functional>
#include <optional>

namespace tgauge::cpu {

/// Runs `code`. If it makes a segmentation fault, abandons it, running no destructors, and gives
/// the address that it touched. For one thread at a time.
std::optional<const char*> faulting_address(const std::function<void()>& code);

}  // namespace tgauge::cpu
