#include "fuzz/mutation/mutator.h"

#include <set>

#include "ir/graph/verifier.h"
#include "ir/graph/wire.h"
#include "ir/json/case_json.h"
#include "tests/support/catch.h"

namespace tgauge::testing {
namespace {

std::multiset<Op> ops_of(const Graph& graph) {
  std::multiset<Op> ops;
  for (const Node& node : graph.nodes()) ops.insert(node.op.id());
  return ops;
}

TEST_CASE("a mutant is legal, carries its own enclosures, and resembles its parent") {
  const bool has_extensions = GENERATE(false, true);
  const Policy policy{.fused_ops = has_extensions,
                      .narrow_dtypes = has_extensions,
                      .tensor_sizes = {{1, 4, 100}},
                      .tiling_chance = 0,
                      .fused_chance = 0.1,
                      .narrow_chance = 0.3};
  int changed = 0;
  size_t inherited = 0;
  size_t nodes = 0;
  for (uint64_t index = 0; index < 600; ++index) {
    INFO("case " << index);
    const Case parent = generate(policy, 1, index).test_case;
    Choices choose(2, index);
    const Generated mutant = mutation::mutate(policy, parent, choose);
    const Graph& graph = mutant.test_case.graph;
    CHECK_NOTHROW(verify(graph));
    CHECK(first_opset(graph) <= mutant.test_case.opset);
    const Expectations again = fast_expectations(graph, policy.contract);
    REQUIRE(again.size() == mutant.expected.size());
    for (size_t i = 0; i < again.size(); ++i)
      CHECK(again[i].rounded() == mutant.expected[i].rounded());

    changed += case_text({graph}) != case_text({parent.graph}) ? 1 : 0;
    std::vector<Op> common;
    std::ranges::set_intersection(ops_of(graph), ops_of(parent.graph), std::back_inserter(common));
    inherited += common.size();
    nodes += graph.nodes().size();
  }
  CHECK(changed > 540);
  CHECK(inherited > nodes * 2 / 3);
}

TEST_CASE("a mutant stays within limits that its parent doesn't") {
  const Policy narrow{.profile = {.excluded_ops = {"Add", "Mul"}, .dtypes = {DType::F32}},
                      .nodes = 6};
  for (uint64_t index = 0; index < 150; ++index) {
    Choices choose(2, index);
    const Graph graph =
        mutation::mutate(narrow, generate({}, 1, index).test_case, choose).test_case.graph;
    CHECK(narrow.profile.admits(graph));
    CHECK(graph.nodes().size() == 6);
  }
}

TEST_CASE("seeds keep a model's ops at small sizes, and a repeated layer gives few") {
  Builder builder;
  Wire x(builder, builder.input(Tensor::filled({DType::F32, {1, 64, 56, 56}}, 1)));
  for (int layer = 0; layer < 30; ++layer) {
    const Wire filters = x.constant(Tensor::filled({DType::F32, {64, 1, 3, 3}}, 0.125));
    x = x.then(Op::Conv, {filters}, {{"group", 64}, {"pads", Ints{1, 1, 1, 1}}}).then(Op::Tanh);
  }
  const std::vector<Case> seeds =
      mutation::cut_seeds({}, {.graph = std::move(builder).finish({x.id()}), .opset = 13});
  REQUIRE(seeds.size() == 1);
  const Graph& graph = seeds.front().graph;
  CHECK(graph.nodes().size() == 12);
  CHECK(graph.type(graph.inputs().front()).size() < 512);
  CHECK(graph.nodes().front().op.integer("group") == graph.type(graph.inputs().front()).shape[1]);
}

}  // namespace
}  // namespace tgauge::testing
