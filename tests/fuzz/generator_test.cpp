#include "fuzz/generator/generator.h"

#include <set>

#include "fuzz/generator/tour.h"
#include "fuzz/patterns/patterns.h"
#include "ir/graph/narrowing.h"
#include "ir/graph/verifier.h"
#include "ir/json/case_json.h"
#include "tests/support/catch.h"

namespace tgauge::testing {
namespace {

TEST_CASE("a case depends on its seed and its index alone") {
  const auto text = [](uint64_t seed, uint64_t index) {
    return case_text(generate({}, seed, index).test_case);
  };
  CHECK(text(1, 7) == text(1, 7));
  CHECK(text(1, 7) != text(2, 7));
  CHECK(text(1, 7) != text(1, 8));
}

TEST_CASE("any bytes give a legal case, and so do none") {
  Random random(1);
  for (size_t length = 0; length < 400; length += 7) {
    std::vector<uint8_t> bytes(length);
    for (uint8_t& byte : bytes) byte = random.below(256);
    Choices choices(bytes);
    CHECK_NOTHROW(verify(generate({}, choices).test_case.graph));
  }
}

TEST_CASE("a lap of the tour meets every pair of ops once") {
  const Policy policy{.profile = {.ops = {"Add", "Exp", "Pad", "MatMul", "Softmax", "Cast"}}};
  std::set<std::pair<const OpDef*, const OpDef*>> pairs;
  for (uint64_t step = 0; step < 36; ++step) {
    const Goal goal = goal_of(policy, 5, step * policy.steered_every).value();
    pairs.emplace(goal.producer, goal.consumer);
  }
  CHECK(pairs.size() == 36);
}

TEST_CASE("every pattern can be built") {
  const Policy policy;
  patterns::Patterns all;
  for (const patterns::Patterns& family : patterns::all())
    all.insert(all.end(), family.begin(), family.end());
  for (const patterns::Pattern& pattern : all) {
    INFO(pattern.name);
    bool built = false;
    for (uint64_t index = 0; index < 40 && !built; ++index) {
      Choices choices(1, index);
      Draft draft(choices, policy,
                  {.opset = 21, .dtype = DType::F32, .nodes = 20, .tensor_size = 64});
      built = draft.attempt(Tactic::Lenient, [&] {
        pattern.build(draft, draft.operand(def_of(pattern.key_op), pattern.need));
      });
    }
    CHECK(built);
  }
}

TEST_CASE("the attributes and optional operands of the op table are drawn") {
  // docs/fuzzing.md says why.
  const std::multimap<std::string_view, std::string> excused = {
      {"Cast", "round_mode"},
      {"Cast", "saturate"},
      {"MaxPool", "storage_order"},
      {"LayerNormalization", "stash_type"},
      {"RMSNormalization", "stash_type"},
      {"GroupNormalization", "stash_type"},
      {"BatchNormalization", "training_mode"},
      {"LSTM", "clip"},
      {"LinearAttention", "v_num_heads"},
      {"MaxUnpool", "output_shape"},
      {"MaxUnpool", "pads"},
      {"Pack", "group_size"},
      {"Pack", "output_type"},
      {"Pack", "radix"},
      {"Unpack", "group_size"},
      {"Unpack", "radix"}};
  std::vector<std::string> missing;
  for (const OpDef* op : all_ops()) {
    std::set<std::string> unseen;
    for (const AttrSpec& spec : op->attrs) unseen.emplace(spec.name);
    for (int i = op->operands.least; i < op->operands.most && op->operands.most != Arity::kAny; ++i)
      unseen.insert(std::to_string(i));
    for (auto [one, end] = excused.equal_range(op->name); one != end; ++one)
      unseen.erase(one->second);
    const Policy policy{.profile = {.ops = {std::string(op->name)}},
                        .nodes = 1,
                        .tensor_sizes = {{1, 12, 48}},
                        .side_by_side_chance = 0,
                        .node_variation_chance = 0.5};
    for (uint64_t index = 0; index < 1500 && !unseen.empty(); ++index) {
      const Graph graph = generate(policy, 1, index).test_case.graph;
      const Node& node = graph.nodes().front();
      for (const auto& [name, value] : node.op.attrs()) unseen.erase(name);
      for (size_t i = 0; i < node.operands.size(); ++i) {
        if (node.has_operand(i)) unseen.erase(std::to_string(i));
      }
    }
    for (const std::string& name : unseen) missing.push_back(std::string(op->name) + " " + name);
  }
  CAPTURE(missing);
  CHECK(missing.empty());
}

TEST_CASE("the graph around one element gives that element") {
  const Policy policy{.mode = InputMode::Ordinary,
                      .narrow_dtypes = GENERATE(false, true),
                      .tensor_sizes = {{1, 8, 200}},
                      .narrow_chance = 0.4};
  Random random(1);
  for (uint64_t index = 0; index < 400; ++index) {
    const Generated made = generate(policy, 3, index);
    const Graph& graph = made.test_case.graph;
    const Expectation& whole = made.expected.back();
    if (whole.size() == 0) continue;
    const int64_t position = random.below(whole.size());
    const Graph around =
        around_element(graph, graph.outputs().back(), coordinates_of(position, whole.type.shape));
    const Expectation one = fast_expectations(around, policy.contract).front();
    INFO("case " << index);
    REQUIRE(one.size() == 1);
    CHECK(one.exact_text(0) == whole.exact_text(position));
  }
}

}  // namespace
}  // namespace tgauge::testing
