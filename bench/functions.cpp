#include <fmt/format.h>

#include <cmath>

#include "bench/bench.h"
#include "fuzz/generator/choices.h"
#include "ir/graph/builder.h"
#include "reference/numbers/fast.h"
#include "reference/reference.h"
#include "targets/table.h"

namespace tgauge::bench {
namespace {

/// Half are spread evenly up to the function's usual reach, and half over many binades below it.
Tensor arguments(Function function, DType dtype, int64_t count, Random& random) {
  using enum Function;
  const bool is_positive = function == Sqrt || function == Log || function == Pow;
  double reach = function == Exp || function == Sin || function == Cos ? 80 : 12;
  if (function == Asin || function == Acos) reach = 1;
  std::vector<double> values(count);
  for (double& value : values) {
    value = reach * (random.below(2) == 0 ? random.unit() : std::exp2(-24 * random.unit()));
    if (!is_positive && random.below(2) == 0) value = -value;
  }
  return Tensor::from_reals({dtype, {count}}, values);
}

/// The worst error in ulp, the worst absolute one among those above 4 ulp, and how many results
/// the target's contract doesn't permit.
std::string errors_of(Compiler& target, Function function, DType dtype, int64_t count) {
  Random random(1);
  Builder builder;
  ValueIds operands{builder.input(arguments(function, dtype, count, random))};
  if (function == Function::Pow)
    operands.push_back(builder.input(arguments(Function::Asin, dtype, count, random)));
  const ValueId result =
      builder.add(op_named(kFunctionNames[static_cast<size_t>(function)]).id, operands);
  const Case test_case{.graph = std::move(builder).finish({result}), .opset = 22};
  const RunResult run = target.answer(test_case);
  const auto* answer = std::get_if<std::vector<Tensor>>(&run);
  if (answer == nullptr) return "-";

  const Expectation expected =
      precise_expectations(test_case.graph, target.capabilities().default_contract)[0];
  double ulps = 0;
  double absolute = 0;
  int64_t illegal = 0;
  for (int64_t i = 0; i < count; ++i) {
    const double exact = expected.floats[i].exact;
    const double error = std::abs(answer->front().real(i) - exact);
    const double in_ulps = error / reference::ulp_at(std::abs(exact), float_format(dtype));
    illegal += expected.permits(answer->front(), i) ? 0 : 1;
    if (std::abs(exact) > float_format(dtype).max_finite) continue;
    ulps = std::max(ulps, in_ulps);
    if (in_ulps > 4) absolute = std::max(absolute, error);
  }
  return fmt::format("{:.2g}", ulps) + (ulps > 8 ? fmt::format(" ({:.1e})", absolute) : "") +
         (illegal > 0 ? fmt::format(" !{}", illegal) : "");
}

}  // namespace

void functions(const Options& options) {
  const auto count = static_cast<int64_t>(options.scaled(100'000));
  const auto target = make_compiler({.name = options.target.value_or("cpu")});
  fmt::print("{} {}, {} arguments: worst ulp (worst absolute error) !outside its contract\n{:<8}",
             options.target.value_or("cpu"), target->capabilities().version, count, "");
  for (const DType dtype : kFloats.members()) fmt::print("{:>26}", to_string(dtype));
  for (size_t function = 0; function < kFunctionNames.size(); ++function) {
    fmt::print("\n{:<8}", kFunctionNames[function]);
    for (const DType dtype : kFloats.members())
      fmt::print("{:>26}", errors_of(*target, static_cast<Function>(function), dtype, count));
  }
  fmt::print("\n");
}

}  // namespace tgauge::bench
