#include "reports/campaign/wrong_values.h"

#include <cmath>
#include <cstdlib>
#include <limits>
#include <span>

#include "reports/html/figures.h"
#include "reports/html/widgets.h"

namespace tgauge {
namespace {

using html::element;
using html::Markup;

constexpr size_t kRowsShownAtFirst = 4;

/// Counts the values of a dtype from zero on, so that neighbours differ by one.
using Rank = long double;
static_assert(std::numeric_limits<Rank>::digits >= 64, "64-bit integers must be exact");

/// Nothing, unless `text` is a finite number.
std::optional<Rank> rank_of(const std::string& text, DType dtype) {
  if (text == "true" || text == "false") return text == "true" ? 1 : 0;
  char* end = nullptr;
  const Rank number = is_float(dtype) ? nearest_in(dtype, std::strtod(text.c_str(), &end))
                                      : std::strtold(text.c_str(), &end);
  if (text.empty() || *end != '\0' || !std::isfinite(number)) return std::nullopt;
  if (!is_float(dtype)) return number;
  const FloatFormat& format = float_format(dtype);
  const int exponent = std::ilogb(std::max<Rank>(std::abs(number), format.min_normal));
  const Rank in_binades = exponent - format.min_exponent + std::ldexp(std::abs(number), -exponent);
  return std::copysign(std::ldexp(in_binades, format.precision - 1), number);
}

struct Miss {
  /// From the nearer end of the range, in values of the dtype. Negative below it.
  Rank distance;
  Rank range_width;
};

std::optional<Miss> miss_of(const ElementValue& value, DType dtype) {
  const std::optional<Rank> actual = rank_of(value.actual, dtype);
  const std::optional<Rank> least = rank_of(value.least, dtype);
  const std::optional<Rank> most = rank_of(value.most, dtype);
  if (!actual || !least || !most) return std::nullopt;
  // A range of integers that wraps, or a zero of the wrong sign, leaves no distance to show.
  if (*least > *most || (*actual >= *least && *actual <= *most)) return std::nullopt;
  return Miss{*actual - (*actual < *least ? *least : *most), *most - *least};
}

std::string distance_text(Rank distance, DType dtype) {
  const auto size = static_cast<double>(std::abs(distance));
  return fmt::format("{}{}{}", distance < 0 ? "−" : "+",
                     size < 1e6 ? html::grouped(std::llround(size)) : fmt::format("{:.1e}", size),
                     is_float(dtype) ? " ulp" : "");
}

/// The scale is logarithmic, so that a slip in rounding and a gross error both show.
Markup gauge(const Miss& miss, DType dtype) {
  constexpr double kHalf = 56;
  constexpr double kWidestHalfBand = 20;
  constexpr double kDot = 3.5;
  const auto scaled = [&](Rank distance) {
    return std::min(1.0, static_cast<double>(std::log2(1 + std::abs(distance))) / bit_width(dtype));
  };
  const double band = 1.5 + kWidestHalfBand * scaled(miss.range_width);
  const double reach = band + kDot + (kHalf - band - 2 * kDot) * scaled(miss.distance);
  return element(
      "svg.gauge", {{"width", 2 * kHalf}, {"height", 12}, {"aria-hidden", "true"}},
      element("line", {{"x2", 2 * kHalf}, {"y1", 6}, {"y2", 6}}),
      element("rect", {{"x", kHalf - band}, {"width", 2 * band}, {"height", 12}, {"rx", 1.5}}),
      element("circle",
              {{"cx", kHalf + (miss.distance < 0 ? -reach : reach)}, {"cy", 6}, {"r", kDot}}));
}

Ints index_at(int64_t position, const Ints& shape) {
  Ints index(shape.size());
  for (size_t axis = shape.size(); axis-- > 0; position /= shape[axis])
    index[axis] = position % shape[axis];
  return index;
}

html::Row row_of(const Ints& index, const ElementValue& value, DType dtype) {
  const std::optional<Miss> miss = miss_of(value, dtype);
  return {element("code.index", list_text(index)), element("code.actual", value.actual),
          element("code", value.permitted), element("code", value.exact),
          miss ? element("div.miss", gauge(*miss, dtype),
                         element("span", distance_text(miss->distance, dtype)))
               : "–"};
}

Markup table_of(std::span<const html::Row> rows) {
  return html::table({{"Element"}, {"Target"}, {"Permitted"}, {"Exact"}, {"Off by", true}},
                     {rows.begin(), rows.end()});
}

}  // namespace

Markup wrong_values(const Finding& finding) {
  const WrongElement& first = *finding.outcome.wrong;
  const DType dtype = first.type.dtype;
  std::vector<html::Row> rows;
  if (finding.elements) {
    for (const ElementValue& value : finding.elements->values)
      rows.push_back(row_of(index_at(value.position, finding.elements->shape), value, dtype));
  }
  if (rows.empty()) {
    rows.push_back(row_of(
        first.index, {.actual = first.actual, .exact = first.exact, .permitted = first.permitted},
        dtype));
  }
  const size_t shown = std::min(rows.size(), kRowsShownAtFirst);
  Markup tables = table_of(std::span(rows).first(shown));
  if (shown < rows.size()) {
    tables += html::folded(fmt::format("The next {}", rows.size() - shown),
                           table_of(std::span(rows).subspan(shown)));
  }
  return element("div.values", tables);
}

}  // namespace tgauge
