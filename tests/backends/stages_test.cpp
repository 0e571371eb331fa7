#include "lowering/stage.h"
#include "targets/builtin/queries.h"
#include "tests/support/cases.h"
#include "tests/support/catch.h"

namespace tgauge::testing {
namespace {

TEST_CASE("each stage can be shown") {
  const Case test_case{graph_of({Tensor::filled({DType::F32, {8, 64}}, 1)}, [](const Wires& in) {
    return (in[0].scalar(0) - in[0]).then(Op::Relu);
  })};
  const auto shown = [&](std::string_view stage, std::string_view fault = "") {
    return builtin::show_stage(test_case, contract_named("cpu"),
                               {std::string(stage), std::string(fault)});
  };
  for (const std::string_view stage : kStageNames)
    CHECK_THAT(shown(stage), mentions(stage == "ptx" ? ".entry" : "x0"));
  CHECK_THAT(shown("graph"), mentions("Relu("));
  CHECK_THAT(shown("primitives"), mentions("Sub(") && !mentions("Relu("));
  CHECK_THAT(shown("simplified"), mentions("Neg("));
  CHECK_THAT(shown("simplified", "sub-from-zero"), !mentions("Neg("));
  CHECK_THAT(shown("loops"), mentions("for i1 < 64:"));
  CHECK_THAT(shown("llvm"), mentions("define void @tgauge_run") && mentions("fneg float"));
  CHECK_THAT(shown("llvm-opt"), mentions("fneg <"));
  CHECK_THROWS_WITH(shown("lvm"), mentions("did you mean \"llvm\""));
}

}  // namespace
}  // namespace tgauge::testing
