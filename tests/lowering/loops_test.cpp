#include "lowering/loops/printer.h"
#include "lowering/loops/verifier.h"
#include "lowering/pipeline.h"
#include "tests/support/cases.h"
#include "tests/support/catch.h"

namespace tgauge::testing {
namespace {

using namespace loops;

Program row_sums(DType dtype, std::string_view contract) {
  const Graph graph = graph_of({Tensor::filled({dtype, {6}}, 1)}, [](const Wires& in) {
    return in[0].reshape({2, 3}).reduce(Op::ReduceSum, {1}, false);
  });
  return lower(graph, {contract_named(contract)});
}

TEST_CASE("a program prints as nested loops") {
  CHECK(to_string(row_sums(DType::F32, "strict")) == R"(input x0: f32[6] strides [1]
view v0: f32[2,3] strides [3, 1] of x0
alloc v1: f32[2] strides [1]

v1 (ReduceSum):
  for i0 < 2:
    v1[i0] = 0
    for r0 < 3:
      v1[i0] += v0[i0, r0]

return v1
)");
}

TEST_CASE("only the contract's freedoms are taken") {
  const Program free = row_sums(DType::F16, "cpu");
  CHECK(free.may_fuse_multiply_add);
  CHECK_THAT(to_string(free), mentions("alloc v1.total: f32[2]"));
  CHECK_THAT(to_string(free), mentions("in any order"));

  const Program strict = row_sums(DType::F16, "strict");
  CHECK_FALSE(strict.may_fuse_multiply_add);
  CHECK_THAT(to_string(strict), !mentions("f32"));
  CHECK_THAT(to_string(strict), !mentions("in any order"));
}

TEST_CASE("the verifier rejects a malformed program") {
  Program program = row_sums(DType::F32, "strict");
  auto& rows = std::get<For>(program.kernels[0].body[0].kind);
  auto& store = std::get<Store>(rows.body[0].kind);
  auto& columns = std::get<For>(rows.body[1].kind);
  std::string complaint;

  SECTION("scope") {
    store.element.indices[0] = counter(columns.id);
    complaint = "outside its loop";
  }
  SECTION("ids") {
    columns.id = rows.id;
    complaint = "share an id";
  }
  SECTION("dtypes") {
    store.value = cast(store.value, DType::F64);
    complaint = "wrong dtype";
  }
  SECTION("rank") {
    store.element.indices.clear();
    complaint = "one index an axis";
  }
  SECTION("locals") {
    program.storages.back().is_local = true;
    complaint = "local buffer is used outside its loop";
  }
  SECTION("vectors") {
    rows.lanes = columns.lanes = 2;
    complaint = "inside another";
  }
  SECTION("writes") {
    store.element.buffer = program.inputs[0];
    complaint = "an input or a constant is written";
  }
  SECTION("views") {
    program.buffers[1].strides[0] = 4;
    complaint = "past its storage";
  }
  CHECK_THROWS_WITH(verify(program), mentions(complaint));
}

}  // namespace
}  // namespace tgauge::testing
