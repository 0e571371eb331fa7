#include "ir/base/units.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <map>

#include "ir/base/error.h"
#include "ir/base/text.h"

namespace tgauge {
namespace {

/// A positive number times the unit that follows it.
double with_unit(std::string_view place, const std::string& text,
                 const std::map<std::string, double>& units, std::string_view examples) {
  char* end = nullptr;
  const double number = std::strtod(text.c_str(), &end);
  const auto unit = units.find(lowercase(end));
  const double amount = unit == units.end() ? 0 : number * unit->second;
  require(amount >= 1 && amount < 1e15, "{}: can't use {}; write it like {}", place,
          in_quotes(text), examples);
  return amount;
}

}  // namespace

int64_t parse_bytes(std::string_view place, const std::string& text) {
  std::map<std::string, double> units{{"", 0x1p20}, {"b", 1}};
  double size = 1;
  for (const std::string prefix : {"k", "m", "g", "t"}) {
    size *= 1024;
    for (const char* suffix : {"", "b", "ib"}) units[prefix + suffix] = size;
  }
  return static_cast<int64_t>(with_unit(place, text, units, "512M or 4G"));
}

std::chrono::milliseconds parse_duration(std::string_view place, const std::string& text) {
  const double milliseconds = with_unit(
      place, text,
      {{"", 1e3}, {"ms", 1}, {"s", 1e3}, {"m", 6e4}, {"min", 6e4}, {"h", 3.6e6}, {"d", 8.64e7}},
      "90s, 10m or 2h");
  constexpr double kCentury = 3e12;  // The clock's nanoseconds overflow not far beyond.
  return std::chrono::milliseconds(std::llround(std::min(milliseconds, kCentury)));
}

}  // namespace tgauge
