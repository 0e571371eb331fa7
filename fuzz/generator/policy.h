#pragma once

#include <array>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "ir/case/contract.h"
#include "ir/case/profile.h"

namespace tgauge {

enum class InputMode : uint8_t {
  Ordinary,
  /// Small multiples of a power of two, whose sums and products are the same in every order.
  Exact,
  /// NaN, infinities, zeros, subnormals and the largest numbers among ordinary values.
  Special,
};

inline constexpr std::array<std::string_view, 3> kInputModeNames = {"ordinary", "exact", "special"};

inline constexpr int kOldestDrawnOpset = 17;

/// A quantity that is drawn evenly from [least, most], with `weight` against other bands.
struct Band {
  double weight;
  int64_t least;
  int64_t most;
};

/// All that a generated case depends on, apart from its choices.
struct Policy {
  Profile profile;
  /// Ops whose enclosures grow too wide under this contract are drawn again.
  Contract contract = contract_named("portable");
  /// Drawn for each case unless they are set.
  std::optional<int64_t> nodes;
  std::optional<InputMode> mode;
  /// Cases have loop programs among their nodes.
  bool loops = false;
  /// Cases end in the gradients of their outputs.
  bool gradients = false;
  /// What only some compilers take: ONNX Runtime's fused ops, and the narrow dtypes.
  bool fused_ops = false;
  bool narrow_dtypes = false;
  /// The ways in which a case may be made into a dynamic model, by their names in fuzz/models/.
  std::vector<std::string> model_features;

  std::vector<Band> node_counts = {{25, 1, 5}, {62, 6, 14}, {12, 15, 30}, {1, 31, 100}};
  /// The elements of a case's fresh tensors.
  std::vector<Band> tensor_sizes = {{42, 4, 24},      {35, 25, 128},       {17, 129, 768},
                                    {5.5, 769, 4096}, {0.7, 4097, 24'000}, {0.07, 24'001, 130'000}};
  std::array<double, kInputModeNames.size()> mode_weights = {68, 20, 12};
  /// The dtype that a case starts from, in the order of `kAllDTypes`.
  std::array<double, kAllDTypes.size()> dtype_weights = {1.5, 4,   2,  8, 5,  4, 1,
                                                         1.5, 1.5, 10, 5, 48, 8};
  /// One that a target lacks gives way to its newest.
  std::vector<int> opsets = {18, 17, 17, 18, 19, 19, 20, 20, 21, 21, 22, 22, 23, 23, 24, 29};

  /// LLVM's levels 2 and 3 take ten to twenty times as long as 0 and 1.
  std::array<double, 4> opt_level_weights = {42, 36, 15, 7};

  /// That a primitive gets schedule steps. Each case draws one.
  std::vector<double> scheduling_chances = {0, 0.15, 0.3, 0.3, 0.6, 1};
  /// In the order of `StepKind`.
  std::array<double, 20> step_weights = {1.5, 0.5, 1,   4, 4,   1,   2, 1.2, 3, 0.7,
                                         0.7, 2.5, 2.5, 2, 0.7, 1.5, 1, 0.3, 2, 2.5};
  /// That a scheduled primitive on a GPU gets one of the recipes of gpu_steps.h.
  double recipe_chance = 0.4;

  /// Each family's share of the nodes, in percent. A rejected op is replaced from its own family,
  /// so the mix doesn't drift towards ops that hide errors.
  std::array<double, 10> family_quotas = {31, 18, 4, 17, 5, 7, 11, 3, 3, 1};
  /// Within a family. Any other op has the weight 1.
  std::map<Op, double> op_weights = {
      {Op::Add, 6},       {Op::Sub, 5},       {Op::Mul, 6},     {Op::Div, 5},
      {Op::Mod, 2},       {Op::Cast, 3},      {Op::Where, 3},   {Op::Exp, 2},
      {Op::Reshape, 2},   {Op::Transpose, 4}, {Op::Slice, 2},   {Op::Concat, 2},
      {Op::Pad, 2},       {Op::MatMul, 4},    {Op::Gemm, 2},    {Op::ReduceSum, 3},
      {Op::ReduceMax, 2}, {Op::Conv, 3},      {Op::Softmax, 3}, {Op::LayerNormalization, 2},
      {Op::Attention, 3}, {Op::Einsum, 3}};

  /// Every so many cases, one has a goal from tour.h. 0 means none.
  uint64_t steered_every = 3;

  // The swarm: each case draws its own ops and features, so that rare ones meet often.

  /// That a case uses only a random part of the ops and patterns.
  double swarm_chance = 0.4;
  /// That a case is made chiefly of one family of patterns, as a real model is: a quantised one has
  /// hardly a node outside a group.
  double theme_chance = 0.2;
  /// For the families of patterns: algebra, layers, products, quantised groups and views.
  std::array<double, 5> pattern_weights = {1, 0.8, 2, 1, 1.2};
  /// The same, as the theme of a case at the sizes where kernels tile.
  std::array<double, 5> tiled_theme_weights = {0.5, 1.5, 5, 2.5, 0.5};
  /// That the next nodes are one of the patterns that optimisers look for.
  std::vector<double> pattern_chances = {0, 0.1, 0.2, 0.6};
  /// That a parameter is a constant and not an input.
  std::vector<double> constant_chances = {0.7, 0.7, 1, 0.2};
  /// That all dims of a fresh tensor are equal, which makes a wrong shape silent.
  double equal_dims_chance = 0.2;
  /// That equal constants become one.
  double sharing_chance = 0.4;
  /// That a case is made of patterns at the sizes where kernels tile, and those sizes.
  double tiling_chance = 0.07;
  std::vector<Band> tiled_sizes = {{3, 256, 2048}, {1, 2049, 8192}};
  /// That a case is made of small patterns side by side, and its nodes then.
  double side_by_side_chance = 0.4;
  Band side_by_side_nodes = {1, 4, 12};
  /// That one of those patterns is a single op with attributes.
  double lone_op_chance = 0.25;
  /// That a pattern's intermediate value may be an output. Outputs switch fusions off, so most
  /// cases have only their sinks.
  double exposing_chance = 0.25;

  /// That one thing about a pattern is changed.
  double variation_chance = 0.65;
  /// That a second thing is.
  double second_variation_chance = 0.2;
  /// That one thing about a single node is changed.
  double node_variation_chance = 0.1;
  /// That a pattern is made again, with the same weights or the same data.
  double sibling_chance = 0.2;
  /// That a fresh tensor has the elements of an earlier one.
  double echo_chance = 0.08;
  /// That a node is made twice from one value.
  double twin_chance = 0.03;
  /// That a fresh operand is a constant, which a compiler folds.
  double constant_operand_chance = 0.04;
  /// That a node repeats the op before it, which makes chains of views and repeated reductions.
  double repeat_chance = 0.08;
  /// That an operand is the newest unused value, which makes the graph deep, and not any value.
  double deepen_chance = 0.7;
  /// That an op whose enclosures were too wide at every try is kept all the same, as an output.
  double wide_chance = 0.2;
  double empty_chance = 0.02;
  /// That a node is a fused op, and that it is a round trip through a narrow dtype.
  double fused_chance = 0.02;
  double narrow_chance = 0.015;
  /// That a case of up to ten nodes becomes a dynamic model. Larger ones cost more, and so get
  /// less.
  double model_chance = 0.2;

  /// With loop programs or gradients, the nodes of a case. Each brings many loops.
  std::vector<Band> heavy_node_counts = {{45, 1, 2}, {45, 3, 6}, {10, 7, 12}};
  /// That a node after the first loop program is another.
  double loop_program_chance = 0.35;

  double weight_of(Op op) const { return op_weights.contains(op) ? op_weights.at(op) : 1; }
};

}  // namespace tgauge
