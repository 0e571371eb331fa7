#pragma once

#include <cstddef>
#include <vector>

/// Places the boxes of an acyclic graph in rows, so that every edge runs down and past the boxes.
namespace tgauge::layered {

struct Point {
  double x = 0;
  double y = 0;
};

struct Box {
  double width = 0;
  double height = 0;
  /// Earlier boxes. Their edges arrive from left to right.
  std::vector<size_t> sources;
};

/// A stretch of an edge. It runs straight down, bends across between two rows, and runs on down.
struct Link {
  Point from;
  Point to;
  double bend_top = 0;
  double bend_bottom = 0;
  bool ends_at_box = false;
};

struct Layout {
  double width = 0;
  double height = 0;
  /// The middle of each box's upper side.
  std::vector<Point> tops;
  std::vector<Link> links;
};

Layout lay_out(const std::vector<Box>& boxes);

}  // namespace tgauge::layered
