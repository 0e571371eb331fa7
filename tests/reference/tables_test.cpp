#include "tests/support/tables.h"

#include "ir/graph/gradient.h"
#include "reference/gradients/pullbacks.h"
#include "tests/reference/support.h"

namespace tgauge::testing {
namespace {

TEST_CASE("the reference has a kernel for each op that has no expansion") {
  check_complete(reference::kernels<double>(), has_no_expansion);
}

TEST_CASE("the reference has a pullback for each op that has no expansion") {
  check_complete(reference::pullbacks<double>(), has_no_expansion);
}

TEST_CASE("the reference has a slope for each elementwise primitive on floats") {
  for (const Graph& graph : elementwise_primitives_on_floats())
    CHECK_NOTHROW(fast_expectations(with_gradient(graph), strict()));
}

TEST_CASE("the reference rounds to each float dtype") {
  for (const DType dtype : kFloats.members()) {
    INFO("reference/elements/rounding.h must round to " << to_string(dtype));
    const double u = float_format(dtype).unit_roundoff;
    // Both sums are ties, which go to the even neighbour.
    const Graph sums = graph_of({vector_of(dtype, {u, 3 * u})}, [](In x) { return x[0] + 1; });
    CHECK(permits(sums, strict(), {1, 1 + (4 * u)}));
    CHECK_FALSE(permits(sums, strict(), {1 + (2 * u), 1 + (4 * u)}));
    CHECK_FALSE(permits(sums, strict(), {1, 1 + (2 * u)}));
  }
}

}  // namespace
}  // namespace tgauge::testing
