#include <algorithm>

#include "ir/base/error.h"
#include "ir/case/forms.h"
#include "reference/elements/comparisons.h"
#include "reference/elements/functions.h"
#include "reference/elements/rounded.h"
#include "reference/kernels/kernels.h"
#include "reference/kernels/mapping.h"
#include "reference/kernels/narrow.h"
#include "reference/undefined.h"

namespace tgauge::reference {
namespace {

template <class Real>
Enclosed<Real> extreme_of_several(const Task<Real>& task, bool largest) {
  std::vector<Broadcast> places;
  places.reserve(task.operands.size());
  for (const Enclosed<Real>* x : task.operands)
    places.emplace_back(x->type.shape, task.result.shape);
  return generated<Real>(task.result, [&](int64_t i) {
    Extreme<Real> extreme(largest, task[0].floats[places[0][i]]);
    for (size_t k = 1; k < places.size(); ++k) extreme.add(task[k].floats[places[k][i]]);
    return extreme.result();
  });
}

template <class Real>
Enclosed<Real> extreme(const Task<Real>& task) {
  const bool largest = task.primitive() == Op::Max;
  if (task.operands.size() == 1) return task[0];
  Enclosed<Real> result;
  for (size_t i = 1; i < task.operands.size(); ++i) {
    result = zipped(
        task.result.dtype, i == 1 ? task[0] : result, task[i],
        [&](const auto& a, const auto& b) { return largest ? maximum(a, b) : minimum(a, b); });
  }
  // A chain of pairs may pass a NaN on and then drop it, with all that came before.
  if (task.operands.size() > 2 && result.has_specials() &&
      !task.contract().allows(Form::ForgetfulExtremes))
    return extreme_of_several(task, largest);
  return result;
}

template <class Real>
Enclosed<Real> integer_power(const Task<Real>& task) {
  for (const Float<Real>& x : task[1].floats) {
    if (x.specials.any() || !x.finite.is_point()) {
      throw Undefined("an integer has an exponent that may not be whole", false);
    }
    if (floor_of(x.finite.lo) != x.finite.lo) {
      unsupported("Pow of an integer with a fractional exponent is not supported");
    }
  }
  const Enclosed<Real> exponent =
      task[1].holds_floats() ? cast(task[1], DType::I64, task.contract()) : task[1];
  const IntArithmetic in_dtype(task.result.dtype, true);
  return paired(task.result.dtype, task[0], exponent, [&](int64_t i, int64_t j) {
    return in_dtype.power(task[0].ints[i], exponent.ints[j]);
  });
}

template <class Real>
Enclosed<Real> float_power(const Task<Real>& task) {
  const DType dtype = task.result.dtype;
  // ONNX doesn't say whether the exponent is first converted to the base's dtype.
  Enclosed<Real> exponent = cast(task[1], dtype, task.contract());
  if (task.call.dtype(1) != dtype) exponent.include(cast(task[1], DType::F64, task.contract()));
  const Rounded<Real> in(task.contract(), dtype);
  return paired(dtype, task[0], exponent, [&](int64_t i, int64_t j) {
    return in.power(task[0].floats[i], exponent.floats[j]);
  });
}

template <class Real>
IntArithmetic integers_of(const Task<Real>& task) {
  return {task.result.dtype, task.setting.traps_overflow};
}

template <class Real, class Change>
Enclosed<Real> each_float(const Task<Real>& task, const Change& change) {
  const std::vector<Float<Real>>& x = task[0].floats;
  return generated<Real>(task.result, [&](int64_t i) { return change(x[i]); });
}

template <class Real, class Combine>
Enclosed<Real> each_integer_pair(const Task<Real>& task, const Combine& combine) {
  const IntArithmetic in_dtype = integers_of(task);
  return paired(task.result.dtype, task[0], task[1], [&](int64_t i, int64_t j) {
    return combine(in_dtype, task[0].ints[i], task[1].ints[j]);
  });
}

template <class Real>
Enclosed<Real> negation(const Task<Real>& task) {
  const Enclosed<Real>& x = task[0];
  if (!x.holds_floats()) {
    const IntArithmetic in_dtype = integers_of(task);
    return generated<Real>(task.result,
                           [&](int64_t i) { return in_dtype.subtract({}, x.ints[i]); });
  }
  Enclosed<Real> result = each_float(task, std::negate<>());
  result.region = x.region;
  for (Part<Real>& part : result.region.parts) part = -part;
  return result;
}

template <class Real>
Enclosed<Real> magnitude(const Task<Real>& task) {
  if (task[0].holds_floats()) return each_float(task, absolute<Real>);
  const IntArithmetic in_dtype = integers_of(task);
  return generated<Real>(task.result,
                         [&](int64_t i) { return in_dtype.absolute(task[0].ints[i]); });
}

template <class Real>
Enclosed<Real> rounded_down(const Task<Real>& task) {
  return each_float(task, [](const Float<Real>& a) {
    return stepped(a, [](const Real& v) { return floor_of(v); });
  });
}

template <class Real>
Enclosed<Real> rounded_to_even(const Task<Real>& task) {
  return each_float(task, [](const Float<Real>& a) {
    return stepped(a, [](const Real& v) { return round_even(v); });
  });
}

template <class Real>
Enclosed<Real> modulo(const Task<Real>& task) {
  const bool truncated = task.op().flag("fmod");
  if (!task[0].holds_floats()) {
    return each_integer_pair(task, [&](const IntArithmetic& in_dtype, const Int& a, const Int& b) {
      return in_dtype.modulo(a, b, truncated);
    });
  }
  const Rounding round(task.contract(), task.result.dtype);
  return paired(task.result.dtype, task[0], task[1], [&](int64_t i, int64_t j) {
    return round(modulo_of(task[0].floats[i], task[1].floats[j], truncated));
  });
}

template <class Real>
Enclosed<Real> shift(const Task<Real>& task) {
  const bool left = task.op().choice("direction") == "LEFT";
  return each_integer_pair(task, [&](const IntArithmetic& in_dtype, const Int& a, const Int& b) {
    return in_dtype.shift(a, b, left);
  });
}

template <class Real>
Enclosed<Real> bitwise(const Task<Real>& task) {
  const Op op = task.primitive();
  return each_integer_pair(task, [&](const IntArithmetic& in_dtype, const Int& a, const Int& b) {
    return in_dtype.bitwise(op, a, b);
  });
}

template <class Real>
Enclosed<Real> equality(const Task<Real>& task) {
  return zipped(DType::Bool, task[0], task[1],
                [](const auto& a, const auto& b) { return equal(a, b); });
}

template <class Real>
Enclosed<Real> order(const Task<Real>& task) {
  const bool or_equal = task.op().is(Op::LessOrEqual);
  return zipped(DType::Bool, task[0], task[1],
                [&](const auto& a, const auto& b) { return less(a, b, or_equal); });
}

}  // namespace

template <class Real>
Enclosed<Real> approximate(Function function, const Enclosed<Real>& x, const Contract& contract) {
  const Rounded<Real> in(contract, x.type.dtype);
  // A kernel that builds 2^n as 2 * 2^(n - 1) has no exponent for the lowest binade.
  const bool underflows_early = function == Function::Exp && x.type.dtype != DType::F64 &&
                                contract.allows(Form::EarlyUnderflow);
  return generated<Real>(x.type, [&](int64_t i) {
    Float<Real> y = in.function(function, x.floats[i]);
    if (underflows_early && y.finite.lo < 2 * kF32Format.min_normal) y.include(Float<Real>::of(0));
    return y;
  });
}

template <class Real>
Kernels<Real>::Part elementwise_kernels() {
  using In = const Task<Real>&;
  return {
      "reference/kernels/elementwise.cpp",
      {{{Op::Add, Op::Sub, Op::Mul, Op::Div},
        [](In x) { return arithmetic(x.primitive(), x[0], x[1], x.setting); }},
       {{Op::Mod}, modulo<Real>},
       {{Op::Pow}, [](In x) { return x[0].holds_floats() ? float_power(x) : integer_power(x); }},
       {{Op::Min, Op::Max}, extreme<Real>},
       {{Op::Abs}, magnitude<Real>},
       {{Op::Neg}, negation<Real>},
       {{Op::Floor}, rounded_down<Real>},
       {{Op::Round}, rounded_to_even<Real>},
       {{Op::Sqrt, Op::Exp, Op::Log, Op::Sin, Op::Cos, Op::Atan, Op::Asin, Op::Acos, Op::Tanh,
         Op::Erf},
        [](In x) { return approximate(function_for(x.primitive()).value(), x[0], x.contract()); }},
       {{Op::Equal}, equality<Real>},
       {{Op::Less, Op::LessOrEqual}, order<Real>},
       {{Op::BitwiseAnd, Op::BitwiseXor}, bitwise<Real>},
       {{Op::BitShift}, shift<Real>},
       {{Op::BitCast}, bit_cast<Real>},
       {{Op::Cast}, [](In x) {
          return is_narrow(x.result.dtype) ? narrowing_cast(x)
                                           : cast(x[0], x.result.dtype, x.contract());
        }}}};
}

template Enclosed<double> approximate(Function, const Enclosed<double>&, const Contract&);
template Enclosed<Precise> approximate(Function, const Enclosed<Precise>&, const Contract&);
template Kernels<double>::Part elementwise_kernels<double>();
template Kernels<Precise>::Part elementwise_kernels<Precise>();

}  // namespace tgauge::reference
