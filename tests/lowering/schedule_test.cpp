#include "lowering/loops/traversal.h"
#include "tests/lowering/support.h"

namespace tgauge::testing {
namespace {

using enum StepKind;

Graph product(int64_t size = 8) {
  return single_op("MatMul", {ones({size, size}), ones({size, size})});
}
Graph running_sum() { return single_op("CumSum", {ones({3, 8})}, {{"axis", 1}}); }

/// The steps before the last are applied. That one is refused, and changes nothing.
void check_refused(const Graph& graph, Steps steps, const std::string& reason,
                   std::string_view contract = "cpu") {
  const Lowered refused = lowered(graph, steps, contract);
  CHECK_THAT(refused.refusal, mentions(reason));
  steps.pop_back();
  const Lowered before = lowered(graph, steps, contract);
  CHECK(before.refusal.empty());
  CHECK(refused.text == before.text);
}

TEST_CASE("a split keeps its remainder") {
  const Graph graph = single_op("Neg", {ones({5})});
  CHECK_THAT(lowered(graph, {{Split, "v0", {"i0"}, {3}}}).text, mentions(R"(
  for i0o < 1:
    for i0i < 2:
      v0[i0i + 3*i0o + 3] = neg(x0[i0i + 3*i0o + 3])
)"));
  CHECK_THAT(lowered(graph, {{Split, "v0", {"i0"}, {3}, true}}).text, mentions(R"(
  for i0o < 2:
    for i0i < 3:
      if (i0i + 3*i0o) < 5:
)"));
}

TEST_CASE("a product is tiled, unrolled, vectorised and promoted") {
  const Lowered tiled =
      lowered(product(), {{Tile, "v0", {"i0", "i1"}, {2, 4}},
                          {Reorder, "v0", {"r0", "i0i", "i1i"}},
                          {Unroll, "v0", {"i0i"}},
                          {Vectorise, "v0", {"i1i"}},
                          {.kind = Promote, .at = "v0", .loops = {"i1o"}, .value = "v0"}});
  CHECK_THAT(tiled.text, mentions(R"(
  for i0o < 4:
    for i1o < 2:
      local v0.local: f32[2,4] strides [4, 1]
      for i0i < 2, unrolled:
        for i1i < 4, 4 lanes:
          v0.local[i0i, i1i] = 0
      for r0 < 8:
        for i0i < 2, unrolled:
          for i1i < 4, 4 lanes:
            v0.local[i0i, i1i] += x0[i0i + 2*i0o, r0] * x1[r0, i1i + 4*i1o], in any order
)"));
}

TEST_CASE("a float sum is reordered only where the contract allows") {
  const auto total = [](DType dtype) { return single_op("ReduceSum", {ones({4, 8}, dtype)}); };
  for (const Step& step : Steps{{Reorder, "v0", {"r1", "r0"}}, {Vectorise, "v0", {"r1"}}}) {
    check_refused(total(DType::F32), {step}, "the update of v0[0, 0] and the update of v0[0, 0]",
                  "strict");
    CHECK(lowered(total(DType::F32), {step}, "cpu").refusal.empty());
    CHECK(lowered(total(DType::I32), {step}, "strict").refusal.empty());
  }
  // Each element still gets its terms in order.
  CHECK(lowered(product(), {{Reorder, "v0", {"r0", "i0", "i1"}}}, "strict").refusal.empty());
}

TEST_CASE("a refusal names the dependence") {
  check_refused(product(), {{Parallel, "v0", {"r0"}}}, "race between the update of v0[i0, i1] and");
  check_refused(running_sum(), {{Vectorise, "v0", {"r0"}}},
                "the update of v0.total[i0, 0] and the read of v0.total[i0, 0]");
  check_refused(running_sum(), {{Fission, "v0", {"r0"}}},
                "swap the update of v0.total[i0, 0] and the read");
  CHECK(lowered(running_sum(), {{Fission, "v0", {"i0"}}}).refusal.empty());

  const Graph scatter =
      single_op("ScatterElements", {ones({4}), vector_of(DType::I64, {0, 1}), ones({2})},
                {{"reduction", "add"}});
  check_refused(scatter, {{Parallel, "v0", {"r0"}}}, "race between the update of v0[select(");
}

TEST_CASE("fusion stops where a value isn't complete") {
  const Graph shares =
      graph_of({ones({4, 4})}, [](In x) { return x[0] / x[0].reduce(Op::ReduceSum, {1}); });
  CHECK(lowered(shares, {{Fuse, "v0"}}).program.kernels.size() == 1);
  check_refused(shares, {{.kind = Fuse, .at = "v0", .sizes = {2}}},
                "swap the update of v0[i0, 0] and the read of v0[i0, 0]");

  // Only the solver can tell these two apart.
  const auto through = [](Wire (*view)(const Wire&)) {
    return graph_of({ones({4, 4})}, [&](In x) { return view(-x[0]).then(Op::Abs); });
  };
  check_refused(through([](const Wire& x) { return x.transpose({1, 0}); }), {{Fuse, "v0"}},
                "the write of v0[i0, ");
  CHECK(lowered(through([](const Wire& x) { return x.slice(1, 1, 3); }), {{Fuse, "v0"}})
            .refusal.empty());
}

TEST_CASE("an inlined producer stays for whoever else needs it") {
  const Graph chain = graph_of({ones({4, 4})}, [](In x) { return (-x[0]).then(Op::Abs); });
  CHECK_THAT(lowered(chain, {{Inline, "v0"}}).text,
             mentions("v1[i0, i1] = abs(neg(x0[i0, i1]))") && !mentions("alloc v0"));
  const Graph viewed = graph_of({ones({4, 4})}, [](In x) {
    const Wire y = -x[0];
    return y + y.transpose({1, 0});
  });
  CHECK(lowered(viewed, {{Inline, "v0"}}).program.kernels.size() == 2);
  check_refused(product(), {{Inline, "v0"}}, "isn't one formula");
}

TEST_CASE("steps keep within their budgets") {
  const Step promote{.kind = Promote, .at = "v0", .loops = {"i0"}, .value = "x1"};
  CHECK(lowered(product(256), {promote}).refusal.empty());
  check_refused(product(257), {promote}, "more than 256 KiB");
  check_refused(product(), {{Unroll, "v0", {"i0"}}, {Unroll, "v0", {"i1"}}, {Unroll, "v0", {"r0"}}},
                "more than 64 copies");
  check_refused(product(100), {{Parallel, "v0", {"i1"}}}, "threads 100 times");
  check_refused(product(), {{Vectorise, "v0", {"i1"}, {3}}}, "power of two");
  check_refused(product(), {{Tile, "v0", {"i0", "i7"}, {2, 2}}}, "no loop i7");
}

int64_t storages_used(const Graph& graph) {
  return std::ranges::count(used_storages(lowered(graph, {}, "cpu", Stage::Bufferised).program),
                            true);
}

TEST_CASE("results share a storage, but never with a value that is still read") {
  const Tensor x = ones({4, 4});
  CHECK(storages_used(graph_of({x}, [](In in) { return (-in[0]).then(Op::Abs).then(Op::Exp); })) ==
        2);
  CHECK(storages_used(graph_of({x}, [](In in) {
          const Wire kept = -in[0];
          return kept.then(Op::Exp) + kept;
        })) == 3);
  CHECK(storages_used(
            graph_of({x}, [](In in) { return (-in[0]).transpose({1, 0}).then(Op::Abs); })) == 3);
  // No product can be in place, so they take turns in two.
  const Graph products = graph_of({x}, [](In in) {
    Wire y = in[0];
    for (int i = 0; i < 5; ++i) y = y.then(Op::MatMul, {in[0]});
    return y;
  });
  CHECK(storages_used(products) == 3);
}

TEST_CASE("a scatter in place copies nothing") {
  const Graph graph = graph_of({ones({4}), vector_of(DType::I64, {1}), ones({1})}, [](In x) {
    return (-x[0]).then(Op::ScatterElements, {x[1], x[2]});
  });
  CHECK_THAT(lowered(graph, {}).text, mentions("v1[i0] = v0[i0]"));
  CHECK_THAT(lowered(graph, {}, "cpu", Stage::Bufferised).text, !mentions("v1[i0] = v0[i0]"));
}

}  // namespace
}  // namespace tgauge::testing
