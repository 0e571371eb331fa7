#include "fuzz/support/features.h"

#include "ir/base/error.h"
#include "ir/base/text.h"
#include "ir/graph/builder.h"
#include "ir/graph/gradient.h"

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

}  // namespace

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
