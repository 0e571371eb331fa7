#include <algorithm>

#include "ir/base/error.h"
#include "ir/case/forms.h"
#include "reference/elements/comparisons.h"
#include "reference/elements/functions.h"
#include "reference/elements/rounded.h"
#include "reference/kernels/kernels.h"
#include "reference/kernels/mapping.h"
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
  const bool largest = task.primitive() == Primitive::Max;
  Enclosed<Real> result = task[0];
  for (size_t i = 1; i < task.operands.size(); ++i) {
    result = zipped(task.result.dtype, result, task[i], [&](const auto& a, const auto& b) {
      return largest ? maximum(a, b) : minimum(a, b);
    });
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
Enclosed<Real> on_floats(const Task<Real>& task) {
  const Enclosed<Real>& x = task[0];
  const auto each = [&](const auto& f) {
    return generated<Real>(task.result, [&](int64_t i) { return f(x.floats[i]); });
  };
  switch (task.primitive()) {
    case Primitive::Neg: {
      Enclosed<Real> result = each(std::negate<>());
      result.region = x.region;
      for (Part<Real>& part : result.region.parts) part = -part;
      return result;
    }
    case Primitive::Abs: return each(absolute<Real>);
    case Primitive::Floor:
      return each([](const Float<Real>& a) {
        return stepped(a, [](const Real& v) { return floor_of(v); });
      });
    case Primitive::Round:
      return each([](const Float<Real>& a) {
        return stepped(a, [](const Real& v) { return round_even(v); });
      });
    case Primitive::Pow: return float_power(task);
    case Primitive::Mod: {
      const Rounding round(task.contract(), task.result.dtype);
      const bool truncated = task.op().flag("fmod");
      return paired(task.result.dtype, x, task[1], [&](int64_t i, int64_t j) {
        return round(modulo_of(x.floats[i], task[1].floats[j], truncated));
      });
    }
    default: return approximate(function_for(task.primitive()), x, task.contract());
  }
}

template <class Real>
Enclosed<Real> on_integers(const Task<Real>& task) {
  const std::vector<Int>& x = task[0].ints;
  const IntArithmetic in_dtype(task.result.dtype, task.setting.traps_overflow);
  const auto each_pair = [&](const auto& f) {
    return paired(task.result.dtype, task[0], task[1],
                  [&](int64_t i, int64_t j) { return f(x[i], task[1].ints[j]); });
  };
  const Primitive op = task.primitive();
  switch (op) {
    case Primitive::Neg:
      return generated<Real>(task.result, [&](int64_t i) { return in_dtype.subtract({}, x[i]); });
    case Primitive::Abs:
      return generated<Real>(task.result, [&](int64_t i) { return in_dtype.absolute(x[i]); });
    case Primitive::Pow: return integer_power(task);
    case Primitive::Mod:
      return each_pair([&, truncated = task.op().flag("fmod")](const Int& a, const Int& b) {
        return in_dtype.modulo(a, b, truncated);
      });
    case Primitive::BitShift:
      return each_pair([&, left = task.op().choice("direction") == "LEFT"](
                           const Int& a, const Int& b) { return in_dtype.shift(a, b, left); });
    case Primitive::BitwiseAnd:
    case Primitive::BitwiseXor:
      return each_pair([&](const Int& a, const Int& b) { return in_dtype.bitwise(op, a, b); });
    default: broken("a primitive has no meaning on integers");
  }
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
Enclosed<Real> elementwise(const Task<Real>& task) {
  const Primitive op = task.primitive();
  switch (op) {
    case Primitive::Add:
    case Primitive::Sub:
    case Primitive::Mul:
    case Primitive::Div: return arithmetic(op, task[0], task[1], task.setting);
    case Primitive::Min:
    case Primitive::Max: return extreme(task);
    case Primitive::Cast: return cast(task[0], task.result.dtype, task.contract());
    case Primitive::Equal:
      return zipped(DType::Bool, task[0], task[1],
                    [](const auto& a, const auto& b) { return equal(a, b); });
    case Primitive::Less:
    case Primitive::LessOrEqual:
      return zipped(DType::Bool, task[0], task[1], [&](const auto& a, const auto& b) {
        return less(a, b, op == Primitive::LessOrEqual);
      });
    default: return task[0].holds_floats() ? on_floats(task) : on_integers(task);
  }
}

template Enclosed<double> approximate(Function, const Enclosed<double>&, const Contract&);
template Enclosed<Precise> approximate(Function, const Enclosed<Precise>&, const Contract&);
template Enclosed<double> elementwise(const Task<double>&);
template Enclosed<Precise> elementwise(const Task<Precise>&);

}  // namespace tgauge::reference
