#include "reports/html/chart.h"

#include <cmath>

#include "reports/html/figures.h"

namespace tgauge::html {
namespace {

/// The least of 1, 2, 5, 10, 20, ..., or their tenths, that isn't below `least`.
double round_step(double least) {
  const double power = std::pow(10, std::floor(std::log10(least)));
  for (const double factor : {1, 2, 5}) {
    if (factor * power >= least) return factor * power;
  }
  return 10 * power;
}

double time_step(double least) {
  constexpr double kDay = 86'400;
  if (least < 10) return round_step(least);
  for (const double step : {15, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21'600, 43'200}) {
    if (step >= least) return step;
  }
  return kDay * round_step(std::max(least / kDay, 1.0));
}

std::string percent(double share) { return fmt::format("{:.2f}%", 100 * share); }

Markup value_axis(double step, int steps) {
  Markup axis;
  for (int i = 0; i <= steps; ++i) {
    const std::string y = percent(1 - static_cast<double>(i) / steps);
    axis += element("line", {{"x2", "100%"}, {"y1", y}, {"y2", y}});
    axis += element("text.value", {{"x", -6}, {"y", y}}, rounded(i * step));
  }
  return axis;
}

Markup time_axis(double seconds) {
  const double step = time_step(seconds / 5);
  Markup axis;
  for (int i = 0; i * step <= seconds; ++i) {
    axis += element("text.time", {{"x", percent(i * step / seconds)}, {"y", "100%"}, {"dy", 17}},
                    i == 0 ? "0" : duration_text(i * step));
  }
  return axis;
}

}  // namespace

Markup step_chart(std::string_view title, const std::vector<Level>& levels, double seconds) {
  invariant(!levels.empty() && seconds > 0, "a chart has nothing to show");
  const double most = std::max(std::ranges::max(levels, {}, &Level::value).value, 1.0);
  const double step = round_step(std::max(most / 4, 1.0));
  const int steps = static_cast<int>(std::ceil(most / step));

  const auto y_of = [&](const Level& level) { return 100 - 100 * level.value / (step * steps); };
  std::string line = fmt::format("M0 {:.2f}", y_of(levels.front()));
  for (const Level& level : levels)
    line += fmt::format("H{:.2f}V{:.2f}", 100 * level.seconds / seconds, y_of(level));
  line += "H100";
  const Markup plot =
      element("svg", {{"viewBox", "0 0 100 100"}, {"preserveAspectRatio", "none"}},
              element("path.area", {{"d", line + "V100H0Z"}}), element("path.line", {{"d", line}}));
  const std::string description = fmt::format(
      "{}: at most {}, and {} at the end", title,
      rounded(std::ranges::max(levels, {}, &Level::value).value), rounded(levels.back().value));
  return element("figure.chart.card", element("figcaption", title),
                 element("div", element("svg", {{"role", "img"}, {"aria-label", description}},
                                        value_axis(step, steps), time_axis(seconds), plot)));
}

}  // namespace tgauge::html
