#include "targets/mlir/emit/scalars.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "ir/base/error.h"

namespace tgauge::mlir {
namespace {

struct Spelling {
  Op primitive;
  std::string_view for_floats;
  std::string_view for_signed;
  /// Booleans too. Left out where the sign doesn't matter.
  std::string_view for_unsigned;
};

constexpr auto kSpellings = std::to_array<Spelling>({
    {Op::Add, "arith.addf", "arith.addi"},
    {Op::Sub, "arith.subf", "arith.subi"},
    {Op::Mul, "arith.mulf", "arith.muli"},
    {Op::Div, "arith.divf", "arith.divsi", "arith.divui"},
    {Op::Mod, "arith.remf", "arith.remsi", "arith.remui"},
    {Op::Pow, "math.powf", "math.ipowi"},
    {Op::Min, "arith.minimumf", "arith.minsi", "arith.minui"},
    {Op::Max, "arith.maximumf", "arith.maxsi", "arith.maxui"},
    {Op::Abs, "math.absf", "math.absi"},
    {Op::Round, "math.roundeven"},
    {Op::Sqrt, "math.sqrt"},
    {Op::Floor, "math.floor"},
    {Op::Exp, "math.exp"},
    {Op::Log, "math.log"},
    {Op::Sin, "math.sin"},
    {Op::Cos, "math.cos"},
    {Op::Tanh, "math.tanh"},
    {Op::Erf, "math.erf"},
    {Op::Atan, "math.atan"},
    {Op::Asin, "math.asin"},
    {Op::Acos, "math.acos"},
    {Op::Equal, "arith.cmpf oeq,", "arith.cmpi eq,"},
    {Op::Less, "arith.cmpf olt,", "arith.cmpi slt,", "arith.cmpi ult,"},
    {Op::LessOrEqual, "arith.cmpf ole,", "arith.cmpi sle,", "arith.cmpi ule,"},
});

Scalar operation(Writer& out, std::string_view name, const Scalars& operands, DType result) {
  Names names;
  for (const Scalar& operand : operands) names.push_back(operand.name);
  return {out.define(fmt::format("{} {} : {}", name, join(names), spelled(operands.back().dtype))),
          result};
}

std::string_view conversion(DType from, DType to) {
  const bool widens = bit_width(to) > bit_width(from);
  if (is_float(from) && is_float(to)) return widens ? "extf" : "truncf";
  if (is_float(from)) return is_signed(to) ? "fptosi" : "fptoui";
  if (is_float(to)) return is_signed(from) ? "sitofp" : "uitofp";
  if (!widens) return "trunci";
  return is_signed(from) ? "extsi" : "extui";
}

Scalar remainder(Writer& out, const Scalar& dividend, Scalar divisor, bool takes_divisors_sign) {
  const DType dtype = dividend.dtype;
  if (is_signed(dtype)) {
    // The lowest integer over -1 traps, though its remainder is 0 like any other's.
    const Scalar is_minus_one = apply(out, Op::Equal, {divisor, out.scalar(dtype, -1)});
    divisor = select(out, is_minus_one, out.scalar(dtype, 1), divisor);
  }
  Scalar rest = apply(out, Op::Mod, {dividend, divisor});
  if (!takes_divisors_sign || kUnsigned.contains(dtype)) return rest;
  const Scalar zero = out.scalar(dtype, 0);
  const Scalar is_positive = apply(out, Op::Less, {zero, rest});
  const Scalar is_negative = apply(out, Op::Less, {rest, zero});
  const Scalar differs =
      select(out, apply(out, Op::Less, {divisor, zero}), is_positive, is_negative);
  return select(out, differs, apply(out, Op::Add, {rest, divisor}), rest);
}

Scalar power(Writer& out, const Scalar& base, Scalar exponent) {
  if (base.dtype == exponent.dtype) return apply(out, Op::Pow, {base, exponent});
  const DType wide = is_float(base.dtype) ? DType::F64 : DType::I64;
  // Only 0, 1 and -1 have so high a power that these bounds matter, and they keep its parity.
  if (wide == DType::I64 && is_float(exponent.dtype)) {
    exponent =
        apply(out, Op::Min, {convert(out, exponent, DType::F64), out.scalar(DType::F64, 0x1p62)});
  } else if (wide == DType::I64 && exponent.dtype == DType::U64) {
    const Scalar odd =
        operation(out, "arith.andi", {exponent, out.scalar(DType::U64, 1)}, DType::U64);
    exponent =
        apply(out, Op::Min, {exponent, apply(out, Op::Add, {out.scalar(DType::U64, 64), odd})});
  }
  const Scalar result =
      apply(out, Op::Pow, {convert(out, base, wide), convert(out, exponent, wide)});
  return convert(out, result, base.dtype);
}

}  // namespace

Scalar apply(Writer& out, Op primitive, const Scalars& operands) {
  const auto* const row = std::ranges::find(kSpellings, primitive, &Spelling::primitive);
  invariant(row != kSpellings.end(), "a primitive has no spelling in MLIR");
  const DType dtype = operands.front().dtype;
  std::string_view name =
      is_signed(dtype) || row->for_unsigned.empty() ? row->for_signed : row->for_unsigned;
  if (is_float(dtype)) name = row->for_floats;
  return operation(out, name, operands, name.starts_with("arith.cmp") ? DType::Bool : dtype);
}

Scalar select(Writer& out, const Scalar& condition, const Scalar& yes, const Scalar& no) {
  return operation(out, "arith.select", {condition, yes, no}, yes.dtype);
}

Scalar convert(Writer& out, const Scalar& x, DType to) {
  if (spelled(x.dtype) == spelled(to)) return {x.name, to};
  if (to == DType::Bool) {
    return operation(out, is_float(x.dtype) ? "arith.cmpf une," : "arith.cmpi ne,",
                     {x, out.scalar(x.dtype, 0)}, to);
  }
  if (kHalves.contains(x.dtype) && kHalves.contains(to))
    return convert(out, convert(out, x, DType::F32), to);
  return {out.define(fmt::format("arith.{} {} : {} to {}", conversion(x.dtype, to), x.name,
                                 spelled(x.dtype), spelled(to))),
          to};
}

Scalar elementwise(Writer& out, const Operation& op, const Scalars& operands) {
  Scalar x = operands.front();
  if (op.is(Op::Cast)) return convert(out, x, op.dtype("to"));
  if (op.is(Op::Mod)) return remainder(out, x, operands[1], !op.flag("fmod"));
  if (op.is(Op::Pow)) return power(out, x, operands[1]);
  if (op.is(Op::Neg)) return apply(out, Op::Sub, {out.scalar(x.dtype, 0), x});
  if (op.is(Op::Abs) && kUnsigned.contains(x.dtype)) return x;
  if (op.is(Op::Min) || op.is(Op::Max)) {
    for (size_t i = 1; i < operands.size(); ++i)
      x = apply(out, op.is(Op::Min) ? Op::Min : Op::Max, {x, operands[i]});
    return x;
  }
  if (std::ranges::count(kSpellings, op.id(), &Spelling::primitive) == 0)
    unsupported("{} of {} has no translation to MLIR", op.name(), to_string(x.dtype));
  return apply(out, op.id(), operands);
}

Tensor identity_of(Op combine, DType dtype) {
  if (combine == Op::Add || combine == Op::Mul)
    return Tensor::scalar(dtype, combine == Op::Mul ? 1 : 0);
  if (is_float(dtype)) return Tensor::scalar(dtype, combine == Op::Max ? -INFINITY : INFINITY);
  return Tensor::from_integers({dtype, {}},
                               std::array{combine == Op::Max ? lowest(dtype) : highest(dtype)});
}

}  // namespace tgauge::mlir
