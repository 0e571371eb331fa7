#include "reports/campaign/element_grid.h"

#include <cmath>

#include "reports/html/figures.h"
#include "reports/html/widgets.h"

namespace tgauge {
namespace {

using html::element;
using html::Markup;

constexpr int64_t kMostColumns = 128;
constexpr int64_t kMostRows = 64;
constexpr double kWidth = 560;
constexpr double kHeight = 200;
constexpr double kLargestSquare = 18;
constexpr double kSmallestSquare = 4;

/// Panels of equal size, which run across and then down, one square apart.
struct Grid {
  int64_t columns = 1;
  int64_t rows = 1;
  int64_t panels = 1;
  int64_t panels_across = 1;
  std::string caption;

  int64_t width() const { return panels_across * (columns + 1) - 1; }
  int64_t height() const { return (panels + panels_across - 1) / panels_across * (rows + 1) - 1; }
  double square() const {
    return std::min({kLargestSquare, kWidth / static_cast<double>(width()),
                     kHeight / static_cast<double>(height())});
  }
};

Grid wrapped(const ElementMap& map) {
  const int64_t marks = std::ssize(map.marks);
  int64_t columns = 32;
  while (columns < kMostColumns && marks > columns * columns / 4) columns *= 2;
  Grid grid{std::min(columns, marks), (marks + columns - 1) / columns};
  if (grid.rows > 1) grid.caption = fmt::format("In row-major order, {} to a row.", columns);
  if (map.elements_per_mark > 1) {
    grid.caption += fmt::format(" A square shows the worst of {}.",
                                html::amount(map.elements_per_mark, "element"));
  }
  return grid;
}

Grid grid_for(const ElementMap& map) {
  std::vector<size_t> axes;
  for (size_t axis = 0; axis < map.shape.size(); ++axis) {
    if (map.shape[axis] > 1) axes.push_back(axis);
  }
  if (map.elements_per_mark > 1 || axes.size() < 2) return wrapped(map);
  const size_t down = axes[axes.size() - 2];
  Grid grid{map.shape[axes.back()], map.shape[down]};
  if (grid.columns > kMostColumns || grid.rows > kMostRows) return wrapped(map);
  grid.panels = std::ssize(map.marks) / (grid.columns * grid.rows);
  grid.caption = fmt::format("Axis {} runs down and axis {} across{}.", down, axes.back(),
                             grid.panels > 1 ? ", in a panel for each earlier index" : "");
  Grid best = grid;
  for (; grid.panels_across <= grid.panels; ++grid.panels_across) {
    if (grid.square() >= best.square()) best = grid;
  }
  return best;
}

/// Each run of `mark` in a row is one dashed line, whose dashes are the squares.
std::string squares(const std::string& marks, char mark, const Grid& grid) {
  std::string path;
  for (int64_t i = 0; i < std::ssize(marks);) {
    if (marks[i] != mark) {
      ++i;
      continue;
    }
    const int64_t start = i++;
    while (i < std::ssize(marks) && marks[i] == mark && i % grid.columns != 0) ++i;
    const int64_t row = start / grid.columns;
    const int64_t panel = row / grid.rows;
    path += fmt::format("M{} {}h{}",
                        panel % grid.panels_across * (grid.columns + 1) + start % grid.columns,
                        panel / grid.panels_across * (grid.rows + 1) + row % grid.rows, i - start);
  }
  return path;
}

}  // namespace

Markup element_grid(const ElementMap& map) {
  if (map.marks.empty()) return {};
  const Grid grid = grid_for(map);
  constexpr std::array<std::pair<char, std::string_view>, 3> kKinds = {
      {{ElementMap::kWrong, "wrong"},
       {ElementMap::kUndecided, "undecided"},
       {ElementMap::kRight, "permitted"}}};
  Markup paths;
  Markup legend;
  for (const auto& [mark, kind] : kKinds) {
    if (map.marks.find(mark) == std::string::npos) continue;
    paths += element("path", {{"class", kind}, {"d", squares(map.marks, mark, grid)}});
    legend += html::legend_key(kind, kind);
  }
  const double square = std::max(std::floor(grid.square()), kSmallestSquare);
  return element("figure.elements",
                 element("svg",
                         {{"role", "img"},
                          {"aria-label", "A map of the wrong elements"},
                          {"width", square * static_cast<double>(grid.width())},
                          {"viewBox", fmt::format("0 -0.5 {} {}", grid.width(), grid.height())}},
                         paths),
                 element("figcaption.legend", legend, element("span", grid.caption)));
}

}  // namespace tgauge
