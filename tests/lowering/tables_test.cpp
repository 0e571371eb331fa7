#include "tests/support/tables.h"

#include "ir/graph/gradient.h"
#include "lowering/gradients/rules.h"
#include "lowering/kernels/kernels.h"
#include "tests/lowering/support.h"

namespace tgauge::testing {
namespace {

TEST_CASE("the lowering has a kernel for each op that has no expansion") {
  check_complete(loops::kernels(), has_no_expansion);
}

TEST_CASE("the lowering has a backward pass for each primitive") {
  check_complete(gradients::rule_coverage(),
                 [](const OpDef& op) { return op.primitive.has_value(); });
}

TEST_CASE("the lowering has a formula and a derivative for each elementwise primitive on floats") {
  for (const Graph& graph : elementwise_primitives_on_floats())
    CHECK_NOTHROW(lowered(with_gradient(graph), {}));
}

}  // namespace
}  // namespace tgauge::testing
