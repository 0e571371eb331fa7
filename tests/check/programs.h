#pragma once

#include "tests/support/cases.h"

namespace tgauge::testing {

inline constexpr double kBig = 1 << 30;

/// x + x for x = [[1, 2], [3, 4]], which every contract holds to [[2, 4], [6, 8]].
inline Graph doubling() {
  return graph_of({tensor(DType::F32, {2, 2}, {1, 2, 3, 4})},
                  [](const Wires& in) { return in[0] + in[0]; });
}

inline std::vector<Tensor> doubled(const std::vector<double>& values = {2, 4, 6, 8}) {
  return {tensor(DType::F32, {2, 2}, values)};
}

/// (a + 1) - a. Where a is `kBig`, that is 0 in program order and 1 with a wider sum.
inline Graph cancellation(const std::vector<double>& a) {
  return graph_of({f32(a)}, [](const Wires& in) { return (in[0] + 1) - in[0]; });
}

}  // namespace tgauge::testing
