#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "reference/estimate/kernels.h"
#include "reference/numbers/fast.h"

namespace tgauge::reference {
namespace {

/// A constant factor or a reciprocal may be rounded once for all elements.
constexpr double kSharedInProducts = 0.3;
/// An approximation's error changes sign a few times over its range, so a part doesn't cancel.
constexpr double kSharedInFunctions = 0.2;

/// `function` of the operands, rounded `roundings` times.
template <class Function>
std::optional<Array> rounded(NoisyTask& task, std::initializer_list<Array> operands,
                             Function function, double roundings = 1) {
  const Amount amount{.relative = task.format().unit_roundoff * std::sqrt(roundings),
                      .shared = kSharedInProducts,
                      .spares_exact = true};
  return task.unless_overflowed(in_blocks(task.result.shape, operands, [&](const Block& block) {
    fill_block(block, function);
    if (is_float(task.result.dtype)) task.noise.add(block, amount, task.format());
  }));
}

/// What cancels in a sum, unless both terms are as short as counts and halves of them are.
double cancelled(double a, double b, double sum) {
  constexpr uint64_t kLowBits = (uint64_t{1} << 37U) - 1;
  const bool is_short = ((std::bit_cast<uint64_t>(a) | std::bit_cast<uint64_t>(b)) & kLowBits) == 0;
  const double smaller = std::min(std::abs(a), std::abs(b));
  return std::abs(sum) < std::max(std::abs(a), std::abs(b)) && !is_short ? smaller : 0;
}

/// With reassociation, the terms of a sum may be scaled and rounded before they cancel.
template <int kSign>
std::optional<Array> sum(NoisyTask& task) {
  const bool is_noisy = task.noise && is_float(task.result.dtype);
  const double u = task.format().unit_roundoff;
  const double early = task.contract.allows(Term::Reassociation) ? u : 0;
  return task.unless_overflowed(
      in_blocks(task.result.shape, {task[0], task[1]}, [&](const Block& block) {
        fill_block(block, [](double a, double b) { return a + (kSign * b); });
        if (!is_noisy) return;
        Scratch amounts;
        fill_block(
            {amounts.data(), 0, block.count, {block.operands[0], block.operands[1], block.values}},
            [=](double a, double b, double y) { return early * cancelled(a, b, y); });
        task.noise.add(block, {.relative = u, .each = amounts.data(), .spares_exact = true},
                       task.format());
      }));
}

std::optional<Array> product(NoisyTask& task) {
  return rounded(task, {task[0], task[1]}, [](double a, double b) { return a * b; });
}

std::optional<Array> quotient(NoisyTask& task) {
  if (!is_float(task.result.dtype)) return std::nullopt;
  const double roundings = task.contract.may_use_reciprocal() ? 2 : 1;
  if (roundings == 1 || !task.noise)
    return rounded(task, {task[0], task[1]}, [](double a, double b) { return a / b; });
  // A quotient that is exact may not be so through a reciprocal.
  const Array inverse = in_blocks(task[1].shape(), {task[1]}, [&](const Block& block) {
    fill_block(block, [](double b) { return 1 / b; });
    task.noise.branch(1).round(block, task.format());
  });
  return rounded(task, {task[0], inverse}, [](double a, double b) { return a * b; });
}

/// About |ln |y||, from the exponent alone.
double log_size(double y) {
  const auto exponent = static_cast<int32_t>((std::bit_cast<uint64_t>(y) >> 52U) & 0x7ffU) - 1023;
  return std::abs(exponent * std::numbers::ln2);
}

/// A contract states a function's worst error with a margin, so the noise reaches only a share of
/// it.
void add_function_error(const NoisyTask& task, const FunctionError& error, const Block& block) {
  if (!task.noise) return;
  constexpr double kShare = 0.5;
  constexpr uint64_t kExponentBits = uint64_t{0x7ff} << 52U;
  const double u = task.format().unit_roundoff;
  // Where these two have levelled off, approximations give 1 or its neighbour.
  const double level = task.call.op.is_any({Op::Erf, Op::Tanh}) ? 1 - u : INFINITY;
  Scratch amounts;
  fill_block({amounts.data(), 0, block.count, {block.operands[0], block.values}},
             [=, beyond_rounding = std::max(error.ulps - 1, 0.0)](double x, double y) {
               const double ulp =
                   2 * u * std::bit_cast<double>(std::bit_cast<uint64_t>(y) & kExponentBits);
               const double ulps = beyond_rounding + (error.ulps_per_log * log_size(y));
               const double by_argument =
                   error.per_argument > 0 ? error.per_argument * std::abs(x) : 0;
               const double amount = (ulps * ulp) + (x == 0 ? 0 : error.absolute + by_argument);
               return std::abs(y) > level ? 0 : kShare * amount;
             });
  task.noise.add(block,
                 {.relative = u,
                  .each = amounts.data(),
                  .shared = kSharedInFunctions,
                  .spares_exact = error.ulps == 0},
                 task.format());
}

Array approximated(const NoisyTask& task, Function function, const FunctionError& error) {
  return in_blocks(task.result.shape, {task[0]}, [&](const Block& block) {
    for (int64_t i = 0; i < block.count; ++i)
      block.values[i] = apply(function, block.operands[0][i]);
    add_function_error(task, error, block);
  });
}

std::optional<Array> function(NoisyTask& task) {
  const Function own = function_for(task.primitive()).value();
  return approximated(task, own, task.contract.error(own, task.result.dtype));
}

/// It may be approximated as a whole, or be made of an exponential, a sum and a quotient.
std::optional<Array> sigmoid(NoisyTask& task) {
  FunctionError error = task.contract.error(Function::Sigmoid, task.result.dtype);
  const FunctionError exponential = task.contract.error(Function::Exp, task.result.dtype);
  error.ulps = std::max(error.ulps, exponential.ulps + 1);
  error.ulps_per_log = std::max(error.ulps_per_log, exponential.ulps_per_log);
  return approximated(task, Function::Sigmoid, error);
}

std::optional<Array> raised(NoisyTask& task) {
  if (!is_float(task.result.dtype) || task.call.dtype(1) == DType::F64) return std::nullopt;
  const FunctionError error = task.contract.error(Function::Pow, task.result.dtype);
  return in_blocks(task.result.shape, {task[0], task[1]}, [&](const Block& block) {
    for (int64_t i = 0; i < block.count; ++i) {
      const double base = block.operands[0][i];
      const double exponent = block.operands[1][i];
      block.values[i] = exponent == 2 ? base * base : std::pow(base, exponent);
    }
    add_function_error(task, error, block);
  });
}

/// A NaN is passed on, which leaves unjudged all that follows from it.
template <int kSign>
std::optional<Array> extreme(NoisyTask& task) {
  Array best = task[0];
  for (size_t i = 1; i < task.operands.size(); ++i) {
    best = mapped(task.result.shape, {best, task[i]}, [](double a, double b) {
      return kSign * b > kSign * a || std::isnan(b) ? b : a;
    });
  }
  return best;
}

std::optional<Array> magnitude(NoisyTask& task) {
  return task.unless_overflowed(
      mapped(task.result.shape, {task[0]}, [](double x) { return std::abs(x); }));
}

std::optional<Array> negation(NoisyTask& task) {
  return task.unless_overflowed(mapped(task.result.shape, {task[0]}, [](double x) { return -x; }));
}

Array on_floats(NoisyTask& task, const Array& decisions) {
  return is_float(task.call.dtype()) ? task.decided(decisions) : decisions;
}

/// Rounding makes values equal that noise never would. A lifelike run does that half of the time.
std::optional<Array> equality(NoisyTask& task) {
  const bool is_rounded =
      is_float(task.call.dtype()) && task.noise.is_lifelike() && task.noise.turn() % 2 == 1;
  const double slack = is_rounded ? 2 * float_format(task.call.dtype()).unit_roundoff : 0;
  return on_floats(
      task, mapped(task.result.shape, {task[0], task[1]}, [=](double a, double b) {
        return a == b || std::abs(a - b) < slack * std::min(std::abs(a), std::abs(b)) ? 1.0 : 0.0;
      }));
}

template <class Compare>
std::optional<Array> comparison(NoisyTask& task) {
  return on_floats(task, mapped(task.result.shape, {task[0], task[1]},
                                [](double a, double b) { return Compare()(a, b) ? 1.0 : 0.0; }));
}

std::optional<Array> rounded_down(NoisyTask& task) {
  return task.decided(mapped(task.result.shape, {task[0]}, [](double x) { return std::floor(x); }));
}

std::optional<Array> rounded_to_even(NoisyTask& task) {
  return task.decided(
      mapped(task.result.shape, {task[0]}, [](double x) { return std::nearbyint(x); }));
}

std::optional<Array> conversion(NoisyTask& task) {
  if (is_narrow(task.result.dtype)) return std::nullopt;
  const Shape& shape = task.result.shape;
  if (is_float(task.result.dtype)) return rounded(task, {task[0]}, [](double x) { return x; });
  if (task.result.dtype == DType::Bool)
    return on_floats(task, mapped(shape, {task[0]}, [](double x) { return x != 0 ? 1.0 : 0.0; }));
  return task.unless_overflowed(
      on_floats(task, mapped(shape, {task[0]}, [](double x) { return std::trunc(x); })));
}

std::optional<Array> selection(NoisyTask& task) {
  return mapped(task.result.shape, {task[0], task[1], task[2]},
                [](double condition, double yes, double no) { return condition != 0 ? yes : no; });
}

/// Any value between the bounds is legal. The lifelike runs take one bound, the other, and a mix.
std::optional<Array> unspecified(NoisyTask& task) {
  if (task.operands.size() == 1 || !is_float(task.result.dtype)) return std::nullopt;
  task.history.may_jump = true;
  if (!task.noise.is_lifelike()) return task[0];
  if (const uint64_t turn = task.noise.turn() % 3; turn < 2) return task[1 + turn];
  return in_blocks(task.result.shape, {task[1], task[2]}, [&](const Block& block) {
    for (int64_t i = 0; i < block.count; ++i)
      block.values[i] = block.operands[task.noise.draw(block.begin + i) < 0 ? 0 : 1][i];
  });
}

}  // namespace

NoisyKernels::Part noisy_elementwise() {
  return {"reference/estimate/elementwise.cpp",
          {{{Op::Add}, sum<1>},
           {{Op::Sub}, sum<-1>},
           {{Op::Mul}, product},
           {{Op::Div}, quotient},
           {{Op::Pow}, raised},
           {{Op::Max}, extreme<1>},
           {{Op::Min}, extreme<-1>},
           {{Op::Abs}, magnitude},
           {{Op::Neg}, negation},
           {{Op::Floor}, rounded_down},
           {{Op::Round}, rounded_to_even},
           {{Op::Sqrt, Op::Exp, Op::Log, Op::Sin, Op::Cos, Op::Atan, Op::Asin, Op::Acos, Op::Tanh,
             Op::Erf},
            function},
           {{Op::Sigmoid}, sigmoid},
           {{Op::Equal}, equality},
           {{Op::Less}, comparison<std::less<>>},
           {{Op::LessOrEqual}, comparison<std::less_equal<>>},
           {{Op::Cast}, conversion},
           {{Op::Where}, selection},
           {{Op::Unspecified}, unspecified}}};
}

}  // namespace tgauge::reference
