#include "reports/campaign/layered_layout.h"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace tgauge::layered {
namespace {

constexpr double kGap = 14;
constexpr double kRowGap = 26;
constexpr double kMostPortSpacing = 28;
constexpr int kSweeps = 8;

/// A box, or the place where the edges from one box pass through a row.
struct Vertex {
  double width = 0;
  double height = 0;
  size_t row = 0;
  double x = 0;
  /// Positions of edges.
  std::vector<size_t> above;
  std::vector<size_t> below;
};

struct Edge {
  size_t from;
  size_t to;
  /// Where it arrives, from the middle of `to`.
  double port;
};

/// Each box goes just above the first that uses it, so that a constant stays by its node.
std::vector<size_t> rows_of(const std::vector<Box>& boxes) {
  std::vector<size_t> rows(boxes.size());
  for (size_t i = 0; i < boxes.size(); ++i) {
    for (const size_t source : boxes[i].sources) rows[i] = std::max(rows[i], rows[source] + 1);
  }
  std::vector<size_t> first_use(boxes.size(), boxes.size());
  for (size_t i = boxes.size(); i-- > 0;) {
    if (first_use[i] < boxes.size()) rows[i] = first_use[i] - 1;
    for (const size_t source : boxes[i].sources)
      first_use[source] = std::min(first_use[source], rows[i]);
  }
  return rows;
}

/// The ascending values nearest to `wanted`: neighbours in the wrong order share their mean.
std::vector<double> nearest_ascending(const std::vector<double>& wanted) {
  struct Pool {
    double sum;
    size_t count;
    double mean() const { return sum / static_cast<double>(count); }
  };
  std::vector<Pool> pools;
  for (const double value : wanted) {
    Pool pool{value, 1};
    for (; !pools.empty() && pools.back().mean() > pool.mean(); pools.pop_back())
      pool = {pool.sum + pools.back().sum, pool.count + pools.back().count};
    pools.push_back(pool);
  }
  std::vector<double> values;
  for (const Pool& pool : pools) values.insert(values.end(), pool.count, pool.mean());
  return values;
}

class Arrangement {
 public:
  explicit Arrangement(const std::vector<Box>& boxes) : box_count_(boxes.size()) {
    const std::vector<size_t> rows = rows_of(boxes);
    for (size_t i = 0; i < boxes.size(); ++i) add({boxes[i].width, boxes[i].height, rows[i]});
    std::vector<std::vector<size_t>> lanes(boxes.size());
    for (size_t i = 0; i < boxes.size(); ++i) {
      const auto count = static_cast<double>(boxes[i].sources.size());
      const double spacing = std::min(kMostPortSpacing, boxes[i].width / (count + 1));
      double port = -spacing * (count - 1) / 2;
      for (const size_t source : boxes[i].sources) {
        connect(lane_to(source, rows[i] - 1, lanes[source]), i, port);
        port += spacing;
      }
    }
  }

  /// Sweeps down and up, moving each vertex towards its neighbours in the row before.
  void untangle() {
    for (int sweep = 0; sweep < kSweeps; ++sweep) {
      for (auto& row : rows_) place(row, Towards::Above);
      for (size_t row = rows_.size(); row-- > 0;) place(rows_[row], Towards::Below);
    }
    for (int sweep = 0; sweep < kSweeps; ++sweep) {
      for (auto& row : rows_) place(row, Towards::Both);
    }
  }

  Layout layout() const {
    double left = INFINITY;
    double right = -INFINITY;
    for (const Vertex& vertex : vertices_) {
      left = std::min(left, vertex.x - vertex.width / 2);
      right = std::max(right, vertex.x + vertex.width / 2);
    }
    std::vector<double> row_tops = {0};
    for (const auto& row : rows_) {
      double height = 0;
      for (const size_t i : row) height = std::max(height, vertices_[i].height);
      row_tops.push_back(row_tops.back() + height + kRowGap);
    }
    const auto top_of = [&](const Vertex& vertex) {
      const double middle = (row_tops[vertex.row] + row_tops[vertex.row + 1] - kRowGap) / 2;
      return Point{vertex.x - left, middle - vertex.height / 2};
    };

    Layout layout{right - left, row_tops.back() - kRowGap};
    for (size_t i = 0; i < box_count_; ++i) layout.tops.push_back(top_of(vertices_[i]));
    for (const auto& [from, to, port] : edges_) {
      const Point start = top_of(vertices_[from]);
      const Point end = top_of(vertices_[to]);
      const double row_top = row_tops[vertices_[to].row];
      layout.links.push_back({{start.x, start.y + vertices_[from].height},
                              {end.x + port, end.y},
                              row_top - kRowGap,
                              row_top,
                              to < box_count_});
    }
    return layout;
  }

 private:
  enum class Towards : unsigned char { Above, Below, Both };

  size_t add(const Vertex& vertex) {
    rows_.resize(std::max(rows_.size(), vertex.row + 1));
    rows_[vertex.row].push_back(vertices_.size());
    vertices_.push_back(vertex);
    return vertices_.size() - 1;
  }

  void connect(size_t from, size_t to, double port) {
    vertices_[from].below.push_back(edges_.size());
    vertices_[to].above.push_back(edges_.size());
    edges_.push_back({from, to, port});
  }

  /// The vertex in `row` of the one lane that all edges from `source` share.
  size_t lane_to(size_t source, size_t row, std::vector<size_t>& lane) {
    if (lane.empty()) lane.push_back(source);
    while (vertices_[lane.back()].row < row) {
      const size_t next = add({.row = vertices_[lane.back()].row + 1});
      connect(lane.back(), next, 0);
      lane.push_back(next);
    }
    return lane[row - vertices_[source].row];
  }

  double wanted_x(const Vertex& vertex, Towards towards) const {
    double sum = 0;
    double count = 0;
    for (const size_t i : vertex.above) {
      if (towards == Towards::Below && !vertex.below.empty()) break;
      sum += vertices_[edges_[i].from].x - edges_[i].port;
      ++count;
    }
    for (const size_t i : vertex.below) {
      if (towards == Towards::Above && !vertex.above.empty()) break;
      sum += vertices_[edges_[i].to].x + edges_[i].port;
      ++count;
    }
    return count == 0 ? vertex.x : sum / count;
  }

  void place(std::vector<size_t>& row, Towards towards) {
    for (const size_t i : row) vertices_[i].x = wanted_x(vertices_[i], towards);
    if (towards != Towards::Both)
      std::ranges::sort(row, {}, [&](size_t i) { return std::tuple(vertices_[i].x, i); });
    // Less the room that those to its left take, a vertex only has to stay in order.
    std::vector<double> offsets;
    std::vector<double> wanted;
    double taken = 0;
    for (const size_t i : row) {
      offsets.push_back(taken + vertices_[i].width / 2);
      wanted.push_back(vertices_[i].x - offsets.back());
      taken += vertices_[i].width + kGap;
    }
    const std::vector<double> places = nearest_ascending(wanted);
    for (size_t i = 0; i < row.size(); ++i) vertices_[row[i]].x = places[i] + offsets[i];
  }

  size_t box_count_;
  /// The boxes come first.
  std::vector<Vertex> vertices_;
  std::vector<Edge> edges_;
  std::vector<std::vector<size_t>> rows_;
};

}  // namespace

Layout lay_out(const std::vector<Box>& boxes) {
  if (boxes.empty()) return {};
  Arrangement arrangement(boxes);
  arrangement.untangle();
  return arrangement.layout();
}

}  // namespace tgauge::layered
