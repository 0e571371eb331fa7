#include "fuzz/support/features.h"

#include "fuzz/models/models.h"
#include "ir/base/error.h"
#include "ir/base/text.h"
#include "ir/graph/builder.h"
#include "ir/graph/gradient.h"
#include "ir/graph/wire.h"

namespace tgauge {
namespace {

Graph of_one(const Operation& op) {
  Builder builder;
  const ValueIds results = builder.add(op, {builder.input(Tensor::scalar(DType::F32, 1))});
  return std::move(builder).finish(results);
}

bool takes(Compiler& compiler, Graph graph) {
  try {
    return compiler.supports({std::move(graph)});
  } catch (const UnsupportedError&) {
    return false;
  }
}

/// Whether the compiler gives an answer at all. It may never have heard of what the graph has.
bool answers(Compiler& compiler, Graph graph, int opset) {
  return std::holds_alternative<std::vector<Tensor>>(
      compiler.answer({.graph = std::move(graph), .opset = opset}));
}

Graph of_matrix(const std::function<Wire(const Wire&)>& formula) {
  Builder builder;
  const ValueId result =
      formula({builder, builder.input(Tensor::filled({DType::F32, {2, 3}}, 1))}).id();
  return std::move(builder).finish({result});
}

/// A compiler takes a feature unless it declines every small model that has it.
bool takes_feature(Compiler& compiler, const Policy& policy, const std::string& feature) {
  constexpr uint64_t kTries = 3;
  const Case plain{.graph = of_matrix([](const Wire& x) { return x + x; }),
                   .contract = policy.contract,
                   .opset = kOldestDrawnOpset};
  for (uint64_t number = 0; number < kTries; ++number) {
    Choices choose(0, number);
    const std::vector<models::ModelRun> runs =
        models::dynamic_runs(plain, {.model_features = {feature}}, choose);
    if (!runs.empty() && compiler.supports(runs.front().test_case)) return true;
  }
  return false;
}

}  // namespace

void add_extensions(Compiler& compiler, Policy& policy) {
  const Profile& profile = policy.profile;
  if (!compiler.capabilities().reads_onnx || policy.loops || policy.gradients ||
      !profile.ops.empty())
    return;
  for (const std::string& feature : models::all_features()) {
    if (takes_feature(compiler, policy, feature)) policy.model_features.push_back(feature);
  }
  policy.fused_ops = answers(
      compiler, of_matrix([](const Wire& x) { return x.then(Op::FusedGelu); }), kOldestDrawnOpset);
  const auto from_nibbles = [](const Wire& x) {
    return x + x.constant(Tensor::filled({DType::I4, {3}}, 1))
                   .then(Op::DequantizeLinear, {x.scalar(2)});
  };
  policy.narrow_dtypes = answers(compiler, of_matrix(from_nibbles), def_of(DType::I4).since);
}

void suit_compiler(const Compiler& compiler, Policy& policy) {
  const Capabilities& capabilities = compiler.capabilities();
  if (!capabilities.has_gaps || !policy.profile.ops.empty()) return;
  // It takes no schedule steps, which need long loops.
  policy.side_by_side_chance = 0.7;
  if (capabilities.reads_onnx) {
    // A quick one spends much of a small case on starting.
    if (capabilities.runs_per_case == 1) policy.side_by_side_nodes = {1, 12, 28};
    return;
  }
  // It gets a layer as hundreds of primitives, which take long to compile and are always the same.
  // Its algebra goes wrong where integers wrap.
  policy.dtype_weights = {2, 10, 5, 10, 5, 7, 2, 4, 2, 6, 4, 35, 5};
  policy.lone_op_chance = 0.05;
  policy.family_quotas = {36, 22, 4, 19, 8, 7, 2.5, 1, 0.3, 0.2};
  policy.pattern_weights = {4, 0.5, 1.5, 0.1, 1.5};
  policy.pattern_chances = {0.1, 0.3, 0.6, 0.8};
  policy.steered_every = 13;
  for (const OpDef* op : all_ops()) {
    if (op->family >= Family::Normalising) policy.op_weights[op->id] = policy.weight_of(op->id) / 8;
  }
}

void check_features(Compiler& compiler, const std::string& name, const Policy& policy) {
  const Attrs copying{{"program", "in x: f32\nout y: f32\ny = x"}};
  require(!policy.loops || takes(compiler, of_one(Operation(Op::Loops, copying))),
          "{} takes no loop programs; drop --loops, or choose a built-in target or mlir",
          in_quotes(name));
  require(!policy.gradients || takes(compiler, with_gradient(of_one(Operation(Op::Neg)))),
          "{} gives no gradients; drop --grad, or choose a built-in target, xla or inductor",
          in_quotes(name));
}

}  // namespace tgauge
