#pragma once

#include <cstdint>
#include <string>
#include <string_view>

/// Numbers and times for the reader of a page.
namespace tgauge::html {

/// "1,234,567"
std::string grouped(int64_t count);
/// "1 case" or "1,234 cases".
std::string amount(int64_t count, std::string_view noun);
/// "0.25", "12.5" or "1,234".
std::string rounded(double value);
/// Never rounds to 0% or 100%. A dash, if the whole is 0.
std::string percentage(int64_t part, int64_t whole);
/// "42 s", "3.5 min", "2 h" or "12 d".
std::string duration_text(double seconds);
/// "2026-03-01 14:05 UTC", from seconds since 1970.
std::string moment_text(double time);

}  // namespace tgauge::html
