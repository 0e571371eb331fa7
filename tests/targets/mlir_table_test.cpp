#include "targets/mlir/emit/nodes.h"
#include "tests/support/tables.h"

namespace tgauge::testing {
namespace {

TEST_CASE("the MLIR emitter has a row for each op that has no expansion") {
  check_complete(mlir::emitters(), has_no_expansion);
}

}  // namespace
}  // namespace tgauge::testing
