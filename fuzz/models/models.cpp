#include "fuzz/models/models.h"

#include <algorithm>

#include "fuzz/generator/values.h"
#include "fuzz/models/sketch.h"
#include "ir/base/error.h"
#include "ir/onnx/proto/message.h"
#include "ir/ops/disputes.h"
#include "reference/tracing.h"
#include "reference/undefined.h"

namespace tgauge::models {
namespace {

constexpr std::string_view kSymbolicDims = "symbolic dims";
/// How many times more work a run may be than the case that it was made from.
constexpr double kMostGrowth = 16;

struct Row {
  std::string_view name;
  double weight;
  Feature add;
};

constexpr auto kFeatures = std::to_array<Row>({{kSymbolicDims, 3, add_shape_arithmetic},
                                               {"If", 3, add_branch},
                                               {"Loop", 3, add_loop},
                                               {"Scan", 1.5, add_scan},
                                               {"functions", 2, add_function},
                                               {"sequences", 1, add_sequence},
                                               {"computed lengths", 1.5, add_computed_length}});

/// Puts what the feature makes of one node's result in the place of that result. Gives its name, or
/// `last` if no node suits. Taking the same one again nests the features.
std::string apply(Sketch& sketch, Feature feature, const std::string& last) {
  constexpr DTypeSet kUsual{DType::F32, DType::F64, DType::I32, DType::I64};
  proto::Nodes& nodes = *sketch.graph().mutable_node();
  const bool nests = !last.empty() && sketch.choose.chance(0.6);
  Ints positions;
  for (int position = 0; position < nodes.size(); ++position) {
    const auto found = sketch.types.find(nodes[position].output(0));
    if (found != sketch.types.end() && kUsual.contains(found->second.dtype) &&
        found->second.size() > 0 && (!nests || found->first == last))
      positions.push_back(position);
  }
  if (positions.empty()) return last;
  const auto position = static_cast<int>(sketch.choose.one_of(positions));
  std::string name = nodes[position].output(0);
  nodes[position].set_output(0, sketch.fresh_name());
  const Site site{nodes[position].output(0), sketch.types.at(name), nodes[position]};

  Block block(sketch);
  if (const std::string result = feature(sketch, block, site); result == site.name)
    block.add("Identity", {result});
  block.nodes.rbegin()->set_output(0, name);
  const int added = block.nodes.size();
  nodes.MergeFrom(block.nodes);
  std::rotate(nodes.pointer_begin() + position + 1, nodes.pointer_end() - added,
              nodes.pointer_end());
  return name;
}

bool stays_small(const Sketch::Input& input, const Ints& sizes) {
  double growth = 1;
  for (size_t axis = 0; axis < input.labels.size(); ++axis) {
    if (input.labels[axis] >= 0)
      growth *= static_cast<double>(sizes[input.labels[axis]]) /
                static_cast<double>(input.data.shape()[axis]);
  }
  return growth <= kMostGrowth;
}

/// Other values of the same kind, at other sizes.
Run run_at(const Sketch& sketch, const Ints& sizes) {
  Run run;
  for (const auto& [data, choices, labels] : sketch.inputs) {
    Shape shape = data.shape();
    for (size_t axis = 0; axis < shape.size(); ++axis)
      shape[axis] = labels[axis] < 0 ? shape[axis] : sizes[labels[axis]];
    run.inputs.push_back(choices.empty() ? resampled(sketch.choose, data, shape)
                                         : sketch.choose.one_of(choices));
  }
  return run;
}

/// The first run, some with other sizes or values, and often the first again.
std::vector<Run> draw_runs(const Sketch& sketch, const Ints& first_sizes) {
  Choices& choose = sketch.choose;
  std::vector<Run> runs(1);
  for (const Sketch::Input& input : sketch.inputs) runs[0].inputs.push_back(input.data);
  for (int64_t left = choose.between(1, 3); left > 0; --left) {
    Ints sizes = first_sizes;
    for (int64_t& size : sizes)
      size = choose.one_of<int64_t>(
          {size, 1, size + 1, size - 1, std::min(2 * size, size + 9), sizes.front()});
    if (!std::ranges::all_of(sketch.inputs,
                             [&](const auto& input) { return stays_small(input, sizes); }))
      sizes = first_sizes;
    runs.push_back(run_at(sketch, sizes));
  }
  if (choose.chance(0.3)) std::swap(runs[0], runs[1]);
  if (choose.chance(0.4)) runs.push_back(runs.front());
  return runs;
}

/// Returns `nullopt` if the model isn't plainly legal on the last of the runs.
std::optional<ModelRun> traced_run(const Case& plain, const std::string& model,
                                   std::vector<Run> runs) {
  try {
    Case traced = traced_case(plain, model, std::move(runs));
    // Other values may give a branch's result another shape than it declares.
    if (is_flawed(traced)) return std::nullopt;
    // It is raised for a pool whose last window ONNX's opsets disagree on.
    if (traced.opset >
        std::max(plain.opset.value_or(limits::kNewestOpset), first_opset(plain.graph)))
      return std::nullopt;
    if (estimated_work(traced.graph) > kMostGrowth * (estimated_work(plain.graph) + 1000))
      return std::nullopt;
    if (std::ranges::any_of(traced.graph.nodes(), [&](const Node& node) {
          return is_broken_in_onnx(traced.graph.call(node), traced.opset.value_or(0));
        }))
      return std::nullopt;
    Expectations expected = fast_expectations(traced.graph, *plain.contract);
    return ModelRun{std::move(traced), std::move(expected)};
  } catch (const InputError&) {
    return std::nullopt;
  } catch (const UnsupportedError&) {
    return std::nullopt;
  } catch (const Undefined&) {
    return std::nullopt;
  }
}

}  // namespace

std::vector<std::string> all_features() {
  std::vector<std::string> names;
  names.reserve(kFeatures.size());
  for (const Row& row : kFeatures) names.emplace_back(row.name);
  return names;
}

std::vector<ModelRun> dynamic_runs(const Case& plain, const Policy& policy, Choices& choose) {
  const auto allows = [&](std::string_view name) {
    return std::ranges::count(policy.model_features, name) > 0;
  };
  Sketch sketch(plain, choose);
  sketch.is_open = allows(kSymbolicDims) && choose.chance(0.6);
  std::vector<double> weights;
  weights.reserve(kFeatures.size());
  for (const Row& row : kFeatures) weights.push_back(allows(row.name) ? row.weight : 0);
  std::string last;
  for (size_t left = choose.weighted({sketch.is_open ? 2.0 : 0.0, 4, 2, 1}); left > 0; --left)
    last = apply(sketch, kFeatures[choose.weighted(weights)].add, last);
  proto::prune(sketch.graph());
  const Ints sizes = sketch.is_open ? label_dims(sketch) : Ints();

  const std::string model = proto::serialised(sketch.model);
  std::vector<ModelRun> legal;
  for (Run& run : draw_runs(sketch, sizes)) {
    std::vector<Run> so_far =
        legal.empty() ? std::vector<Run>() : legal.back().test_case.runs_so_far();
    so_far.push_back(std::move(run));
    std::optional<ModelRun> own = traced_run(plain, model, std::move(so_far));
    if (own && policy.profile.admits(own->test_case.graph)) legal.push_back(std::move(*own));
  }
  return legal;
}

}  // namespace tgauge::models
