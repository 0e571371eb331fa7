#include "reports/html/figures.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <ctime>

namespace tgauge::html {

std::string grouped(int64_t count) {
  std::string digits = std::to_string(count);
  for (int64_t at = std::ssize(digits) - 3; at > (count < 0 ? 1 : 0); at -= 3)
    digits.insert(at, ",");
  return digits;
}

std::string amount(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", grouped(count), noun, count == 1 ? "" : "s");
}

std::string rounded(double value) {
  return value >= 100 && value < 1e15 ? grouped(std::llround(value)) : fmt::format("{:.3g}", value);
}

std::string percentage(int64_t part, int64_t whole) {
  if (whole == 0) return "–";
  if (part == 0 || part == whole) return part == 0 ? "0%" : "100%";
  const double share = 100 * static_cast<double>(part) / static_cast<double>(whole);
  if (share < 0.1) return "<0.1%";
  return share > 99.9 ? ">99.9%" : fmt::format("{:.1f}%", share);
}

std::string duration_text(double seconds) {
  constexpr double kMinute = 60;
  constexpr double kHour = 60 * kMinute;
  constexpr double kDay = 24 * kHour;
  if (seconds < 2 * kMinute) return rounded(seconds) + " s";
  if (seconds < 2 * kHour) return rounded(seconds / kMinute) + " min";
  return seconds < 2 * kDay ? rounded(seconds / kHour) + " h" : rounded(seconds / kDay) + " d";
}

std::string moment_text(double time) {
  constexpr double kEndOfYear9999 = 253'402'300'799;
  const auto whole = static_cast<std::time_t>(std::clamp(time, 0.0, kEndOfYear9999));
  std::tm parts{};
  gmtime_r(&whole, &parts);
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%F %R UTC", &parts)};
}

}  // namespace tgauge::html
