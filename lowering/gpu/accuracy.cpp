#include "lowering/gpu/accuracy.h"

#include <algorithm>

#include "ir/base/error.h"
#include "ir/routine/walk.h"
#include "lowering/loops/traversal.h"

namespace tgauge::gpu {
namespace {

using namespace loops;

/// libdevice documents up to 2 ulp from the rounded result, which is 2.5 from the exact one.
constexpr double kLibraryUlps = 2.5;

bool is_too_inaccurate(std::string_view name, DType dtype, const Contract& contract) {
  const auto* found = std::ranges::find(kFunctionNames, lowercase(name), lowercase);
  if (found == kFunctionNames.end()) return false;
  const auto function = static_cast<Function>(found - kFunctionNames.begin());
  return function != Function::Sqrt && contract.error(function, dtype).ulps < kLibraryUlps;
}

}  // namespace

void check_accuracy(const Graph& primitives, const Contract& contract) {
  const auto check = [&](std::string_view name, DType dtype) {
    if (dtype == DType::F64 && is_too_inaccurate(name, dtype, contract))
      unsupported("a GPU's {} in f64 is less accurate than the contract asks; use --contract cuda",
                  name);
  };
  for (const Node& node : primitives.nodes()) {
    check(node.op.name(), primitives.type(node.results.front()).dtype);
    for (const Body& body : node.op.bodies()) {
      for_each_expr(body.program->body, [&](const routine::Expr& part) {
        if (part.form == routine::ExprForm::Apply && !part.is(tgauge::Op::Cast))
          check(routine::spelling_of(part.op).text, part.dtype);
      });
    }
  }
}

void widen_functions(Program& program, const Contract& contract) {
  const ExprChange widened = [&](const Expr& expr) {
    const auto* apply = expr.as<Apply>();
    if (apply == nullptr || expr.dtype() != DType::F32 || !is_function(apply->opcode) ||
        !is_too_inaccurate(to_string(apply->opcode), DType::F32, contract)) {
      return expr;
    }
    return cast(compute(apply->opcode, {cast(apply->operands.front(), DType::F64)}), DType::F32);
  };
  for (Kernel& kernel : program.kernels) kernel.body = changed(std::move(kernel.body), widened);
}

}  // namespace tgauge::gpu
