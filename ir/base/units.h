#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

/// Amounts as users write them. A complaint starts with `place`.
namespace tgauge {

/// "90s", "10m", "2h", "500ms", or a number of seconds.
std::chrono::milliseconds parse_duration(std::string_view place, const std::string& text);

/// "512M", "4G", or a number of mebibytes.
int64_t parse_bytes(std::string_view place, const std::string& text);

}  // namespace tgauge
