#include "reference/elements/conversions.h"
#include "reference/kernels/kernels.h"
#include "reference/kernels/mapping.h"

namespace tgauge::reference {

template <class Real>
Enclosed<Real> cast(const Enclosed<Real>& x, DType to, const Contract& contract) {
  if (to == x.type.dtype) return x;
  const TensorType type{to, x.type.shape};
  if (is_float(to)) {
    const Rounding round(contract, to);
    return generated<Real>(type, [&](int64_t i) {
      return round(x.holds_floats() ? x.floats[i] : from_integer<Real>(x.ints[i]));
    });
  }
  const IntArithmetic in_dtype(to, false);
  return generated<Real>(type, [&](int64_t i) {
    return x.holds_floats() ? to_integer_dtype(x.floats[i], to) : in_dtype.convert(x.ints[i]);
  });
}

template Enclosed<double> cast(const Enclosed<double>&, DType, const Contract&);
template Enclosed<Precise> cast(const Enclosed<Precise>&, DType, const Contract&);

}  // namespace tgauge::reference
