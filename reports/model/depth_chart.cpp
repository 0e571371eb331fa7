#include "reports/model/depth_chart.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "reference/estimate/spread.h"
#include "reports/estimate_text.h"
#include "reports/html/widgets.h"

namespace tgauge {
namespace {

using html::element;
using html::Markup;
using reference::kMostExcess;

/// Gives places in per cent of the plot.
class Scales {
 public:
  explicit Scales(const DepthProfile& profile)
      : last_(std::max<double>(static_cast<double>(profile.back().position), 1)) {
    for (const DepthPoint& point : profile) {
      for (const double size :
           {point.spread, kMostExcess * point.spread, point.error.value_or(0)}) {
        if (!(size > 0)) continue;
        const double decade = std::clamp(std::log10(size), -18.0, 1.0);
        lowest_ = std::min(lowest_, static_cast<int>(std::floor(decade)));
        highest_ = std::max(highest_, static_cast<int>(std::ceil(decade)));
      }
    }
    lowest_ = std::min(lowest_, highest_ - 1);
  }

  double x(size_t position) const { return 100 * static_cast<double>(position) / last_; }
  double y(double size) const {
    const double decade = size > 0 ? std::log10(size) : lowest_;
    return std::clamp(100 * (highest_ - decade) / (highest_ - lowest_), 0.0, 100.0);
  }

  Markup axes() const {
    Markup marks;
    for (int decade = lowest_; decade <= highest_; ++decade) {
      const std::string at = percent(y(std::pow(10, decade)));
      marks += element("line", {{"x2", "100%"}, {"y1", at}, {"y2", at}});
      marks += element("text.value", {{"x", -6}, {"y", at}}, fmt::format("1e{}", decade));
    }
    const auto last = static_cast<size_t>(last_);
    for (size_t position = 0; position <= last; position += (last + 3) / 4) {
      marks += element("text.time", {{"x", percent(x(position))}, {"y", "100%"}, {"dy", 17}},
                       fmt::format("node {}", position));
    }
    return marks;
  }

  static std::string percent(double place) { return fmt::format("{:.2f}%", place); }

 private:
  double last_;
  int lowest_ = 1;
  int highest_ = -18;
};

}  // namespace

Markup depth_chart(const DepthProfile& profile, std::optional<int64_t> onset) {
  const Scales scales(profile);
  std::string band;
  std::string spreads;
  std::string errors;
  Markup dots;
  for (const DepthPoint& point : profile) {
    const auto extend = [&](std::string& path, double size) {
      path += fmt::format("{}{:.2f} {:.2f}", path.empty() ? "M" : "L", scales.x(point.position),
                          scales.y(size));
    };
    extend(band, kMostExcess * point.spread);
    extend(spreads, point.spread);
    if (!point.error) continue;
    extend(errors, *point.error);
    const html::Attributes place{{"cx", Scales::percent(scales.x(point.position))},
                                 {"cy", Scales::percent(scales.y(*point.error))},
                                 {"r", 3.5}};
    const Markup title =
        element("title", fmt::format("{}: excess {}", point.node, excess_text(point.excess)));
    dots += point.excess > kMostExcess ? element("circle.mismatch", place, title)
                                       : element("circle.pass", place, title);
  }
  band += fmt::format("V100H{:.2f}Z", scales.x(profile.front().position));
  Markup mark;
  if (onset) {
    const std::string at = Scales::percent(scales.x(*onset));
    mark = element("line.onset", {{"x1", at}, {"x2", at}, {"y2", "100%"}});
  }
  const Markup plot =
      element("svg", {{"viewBox", "0 0 100 100"}, {"preserveAspectRatio", "none"}},
              element("path.area", {{"d", band}}), element("path.line", {{"d", spreads}}),
              element("path.line.error", {{"d", errors}}));
  return element(
      "figure.chart.depth.card",
      element("figcaption.legend",
              html::legend_key("band", "what rounding explains, and the spread within it"),
              html::legend_key("pass", "the compiler's error"),
              html::legend_key("mismatch", "an error beyond the estimate")),
      element("div",
              element("svg",
                      {{"role", "img"}, {"aria-label", "Error against depth, with the legal band"}},
                      scales.axes(), plot, mark, dots)));
}

}  // namespace tgauge
