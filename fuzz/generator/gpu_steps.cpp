#include "fuzz/generator/gpu_steps.h"

#include <algorithm>

namespace tgauge {
namespace {

using enum StepKind;

class Recipe {
 public:
  Recipe(const Graph& graph, const Node& node, const LikelyNest& nest, Choices& choose)
      : graph_(graph),
        node_(node),
        nest_(nest),
        choose_(choose),
        name_(graph.value(node.results.front()).name) {}

  std::vector<Step> draw() && {
    const bool is_product = node_.op.is(Op::MatMul);
    if (!nest_.inner.empty() && choose_.chance(is_product ? 0.15 : 0.6)) {
      reduce_across_threads();
    } else if (is_product && choose_.chance(0.2)) {
      add(Mma);
    } else if (!nest_.outer.empty() || !nest_.inner.empty()) {
      work_in_tiles(is_product);
    }
    if (choose_.chance(0.3)) add(Threads, {}, {choose_.one_of<int64_t>({32, 64, 96, 256})});
    return std::move(steps_);
  }

 private:
  Step& add(StepKind kind, std::vector<std::string> loops = {}, Ints sizes = {}) {
    return steps_.emplace_back(Step{kind, name_, std::move(loops), std::move(sizes)});
  }

  void reduce_across_threads() {
    const std::string loop =
        choose_.chance(0.7) ? nest_.inner.front() : choose_.one_of(nest_.inner);
    const bool is_atomic = choose_.chance(node_.op.is(Op::ScatterElements) ? 0.9 : 0.3);
    if (!is_atomic) {
      add(Shuffle, {loop});
    } else if (choose_.chance(0.3)) {
      // Each block reduces a part.
      add(Split, {loop}, {choose_.one_of<int64_t>({8, 32, 100})}).masked = true;
      add(Atomic, {loop + "o"});
      add(Shuffle, {loop + "i"});
    } else {
      add(Atomic, {loop});
      if (!nest_.outer.empty()) add(Blocks, {nest_.outer.back()});
    }
  }

  /// Blocks take tiles of the last two axes, and may go through the first inner loop in slabs.
  void work_in_tiles(bool is_product) {
    std::vector<std::string> outside;
    std::vector<std::string> inside;
    const bool is_masked = choose_.chance(0.75);
    const auto split = [&](const std::string& loop, std::initializer_list<int64_t> sizes) {
      add(Split, {loop}, {choose_.one_of(sizes)}).masked = is_masked;
      outside.push_back(loop + "o");
      inside.push_back(loop + "i");
    };
    const std::span<const std::string> tiled =
        std::span(nest_.outer).last(std::min<size_t>(nest_.outer.size(), 2));
    for (const std::string& loop : tiled) split(loop, {16, 4, 8, 16, 32, 64});
    const size_t grid = outside.size();
    if (!nest_.inner.empty() && (grid == 0 || choose_.chance(0.7)))
      split(nest_.inner.front(), {16, 4, 8, 16, 32});
    if (outside.size() > 1) {
      std::vector<std::string> order = outside;
      order.insert(order.end(), inside.begin(), inside.end());
      add(Reorder, std::move(order));
    }
    // Without this, a block goes through some of its tiles in turn.
    const std::string last_of_grid = grid == 0 ? "" : outside[choose_.chance(0.75) ? grid - 1 : 0];
    if (grid > 0) add(Blocks, {last_of_grid});

    for (const ValueId operand : node_.operands) {
      if (operand != kOmitted && choose_.chance(0.8)) stage(operand, outside.back());
    }
    if (grid > 0 && choose_.chance(0.5)) stage(node_.results.front(), outside[grid - 1]);
    if (is_product && choose_.chance(0.85)) add(Mma);
  }

  /// Brings a value's tile into shared memory.
  void stage(ValueId id, const std::string& loop) {
    const Value& value = graph_.value(id);
    if (value.name.empty() || value.type.rank() == 0) return;
    if (choose_.chance(0.35)) {
      add(Promote, {loop}).value = value.name;
      return;
    }
    // The copy engine wants rows that are multiples of 16 bytes.
    const int64_t unit = 16 / byte_size(value.type.dtype);
    if (value.type.rank() > 1 && value.type.shape.back() % unit != 0 && choose_.chance(0.85))
      add(PadRows, {}, {unit}).at = value.name;
    Ints sizes = {choose_.between(1, 4), choose_.one_of<int64_t>({128, 16, 32, 64, 128}),
                  choose_.one_of<int64_t>({128, 64, 256})};
    sizes.resize(choose_.one_of({2, 0, 1, 2, 3}));
    add(Tma, {loop}, std::move(sizes)).value = value.name;
  }

  const Graph& graph_;
  const Node& node_;
  const LikelyNest& nest_;
  Choices& choose_;
  std::string name_;
  std::vector<Step> steps_;
};

}  // namespace

std::vector<Step> draw_gpu_recipe(const Graph& graph, const Node& node, const LikelyNest& nest,
                                  Choices& choose) {
  return Recipe(graph, node, nest, choose).draw();
}

}  // namespace tgauge
