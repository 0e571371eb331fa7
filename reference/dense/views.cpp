#include "reference/dense/views.h"

#include <fmt/core.h>

#include <cmath>

#include "ir/ops/geometry.h"
#include "reference/dense/blocks.h"
#include "reference/undefined.h"

namespace tgauge::reference {
namespace {

bool holds_all_of(DType wide, DType narrow) {
  if (is_narrow(wide)) return wide == narrow;
  if (!is_float(wide))
    return !is_float(narrow) && lowest(wide) <= lowest(narrow) && highest(wide) >= highest(narrow);
  const FloatFormat& format = float_format(wide);
  if (!is_float(narrow)) return bit_width(narrow) <= format.precision;
  return format.precision >= float_format(narrow).precision &&
         format.max_finite >= float_format(narrow).max_finite;
}

Array gathered(const Array& data, int64_t axis, const Array& indices, const Shape& result) {
  const int64_t length = data.shape()[axis];
  const int64_t inner = element_count(data.shape(), axis + 1, data.rank());
  Ints rows(indices.size());
  for (int64_t i = 0; i < std::ssize(rows); ++i) rows[i] = resolve_index(indices.at(i), length);
  return Array::made(result, [&](double* to) {
    const int64_t count = element_count(data.shape(), 0, axis) * std::ssize(rows);
    in_ranges(count, inner, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        const int64_t row = (i / std::ssize(rows) * length) + rows[i % std::ssize(rows)];
        data.copy(row * inner, inner, to + (i * inner));
      }
    });
  });
}

}  // namespace

bool only_moves(const Call& call) {
  if (call.op.is(Op::Cast)) return holds_all_of(call.op.dtype("to"), call.dtype());
  return call.op.is_any({Op::Reshape, Op::Transpose, Op::Expand, Op::Slice, Op::Gather});
}

Array moved(const Call& call, std::span<const Array> operands, const Shape& result) {
  Array x = operands.front();
  switch (call.op.id()) {
    case Op::Transpose: return x.transposed(permutation(call));
    case Op::Expand: return x.broadcast_to(result);
    case Op::Gather: return gathered(x, call.axis(), operands[1], result);
    case Op::Slice:
      for (int64_t axis = 0; const auto& [start, step, count] : slice_axes(call))
        x = x.sliced(axis++, start, count, step);
      return x;
    default: return x.reshaped(result);
  }
}

bool fits_doubles(const Array& array, DType dtype) {
  return holds_all_of(DType::F64, dtype) ||
         every(array, [](double x) { return std::abs(x) < 0x1p53; });
}

int64_t resolve_index(double index, int64_t length) {
  const auto whole = static_cast<int64_t>(index);
  if (whole < -length || whole >= length)
    throw Undefined(fmt::format("the index {} is out of range for an axis of {}", whole, length),
                    true);
  return whole < 0 ? whole + length : whole;
}

}  // namespace tgauge::reference
