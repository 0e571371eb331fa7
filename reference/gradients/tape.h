#pragma once

#include <vector>

#include "ir/base/error.h"
#include "ir/base/shape.h"
#include "reference/gradients/adjoint.h"

namespace tgauge::reference {

/// What one run of a loop program did with the floats that vary. Each such float has a number.
template <class Real>
struct Tape {
  /// For a float that doesn't vary.
  static constexpr int64_t kFixed = -1;
  /// About a gigabyte.
  static constexpr size_t kMostEdges = 8'000'000;

  struct Edge {
    int64_t result;
    int64_t operand;
    Slope<Real> slope;
    Precision precision;
  };

  void add(Edge edge) {
    if (edges.size() == kMostEdges)
      unsupported("the gradient of a loop program of over {} steps is not supported", kMostEdges);
    edges.push_back(std::move(edge));
  }

  int64_t floats = 0;
  /// The number of each operand's first element, from which the others follow on.
  Ints operands;
  /// The number of each element of each result.
  std::vector<Ints> results;
  /// In the order in which they ran.
  std::vector<Edge> edges;
  /// The floats at which a comparison or a cast may jump.
  Ints jumps;
  bool has_unsure_branch = false;
};

}  // namespace tgauge::reference
