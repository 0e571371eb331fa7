#pragma once

#include <functional>
#include <optional>

namespace tgauge::cpu {

/// Runs `code`. If it makes a segmentation fault, abandons it, running no destructors, and gives
/// the address that it touched. Other threads may call this while the first one's call lasts.
std::optional<const char*> faulting_address(const std::function<void()>& code);

/// Ends this thread's `code` as if it had touched `address` itself.
[[noreturn]] void abandon(const char* address);

}  // namespace tgauge::cpu
