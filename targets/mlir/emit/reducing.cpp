#include <algorithm>

#include "ir/base/error.h"
#include "targets/mlir/emit/nodes.h"
#include "targets/mlir/emit/scalars.h"
#include "targets/mlir/emit/tosa.h"

namespace tgauge::mlir {
namespace {

/// Empty where TOSA would read an unsigned integer as signed, or leave an overflow undefined.
std::string_view tosa_reduction(Op combine, DType dtype) {
  if (dtype == DType::Bool) return combine == Op::Max ? "reduce_any" : "reduce_all";
  if (kUnsigned.contains(dtype)) return "";
  if (combine == Op::Max) return "reduce_max";
  if (combine == Op::Min) return "reduce_min";
  if (!is_float(dtype)) return "";
  return combine == Op::Add ? "reduce_sum" : "reduce_product";
}

/// `initial` wherever a reduction over `axes` of `x` leaves an element.
Access accumulator(Writer& out, const Ssa& x, const Ints& axes, const Tensor& initial) {
  Ints kept = count_up(0, x.rank());
  std::erase_if(kept, [&](int64_t axis) { return std::ranges::count(axes, axis) > 0; });
  Shape shape;
  for (const int64_t axis : kept) shape.push_back(x.shape()[axis]);
  return {out.filled(shape, out.scalar(initial)), dims(kept)};
}

Ssa emit_reduction(const Site& site, Op combine) {
  Writer& out = site.out;
  Ssa x = site.operands.front();
  const Ints axes = reduced_axes(site.call);
  const std::string_view name = tosa_reduction(combine, x.dtype());
  if (name.empty() || x.type.size() == 0) {
    const Access total = accumulator(out, x, axes, identity_of(combine, x.dtype()));
    x = out.generic(x.rank(), {{x, dims(count_up(0, x.rank()))}}, {total},
                    [&](const Scalars& terms) { return Scalars{apply(out, combine, terms)}; })
            .front();
  } else {
    for (const int64_t axis : axes) {
      TensorType reduced = x.type;
      reduced.shape[axis] = 1;
      x = tosa(out, name, {x}, reduced, fmt::format("axis = {} : i32", axis));
    }
  }
  return reshape(out, x, site.result.shape);
}

Ssa emit_arg_extreme(const Site& site, Op extreme) {
  Writer& out = site.out;
  const Ssa& x = site.operands.front();
  const int64_t axis = site.call.axis();
  const bool takes_last = site.op().flag("select_last_index");
  if (extreme == Op::Max && !takes_last && !kUnsigned.contains(x.dtype())) {
    Shape shape = x.shape();
    shape.erase(shape.begin() + axis);
    const Ssa found =
        tosa(out, "argmax", {x}, {DType::I32, shape}, fmt::format("axis = {} : i32", axis));
    return reshape(out, cast(out, found, DType::I64), site.result.shape);
  }
  const Ssas found = out.generic(
      x.rank(), {{x, dims(count_up(0, x.rank()))}},
      {accumulator(out, x, {axis}, identity_of(extreme, x.dtype())),
       accumulator(out, x, {axis}, Tensor::scalar(DType::I64, 0))},
      [&](const Scalars& elements) {
        const Scalar& next = elements[0];
        const Scalar& best = elements[1];
        const Scalar wins = apply(out, takes_last ? Op::LessOrEqual : Op::Less,
                                  extreme == Op::Max ? Scalars{best, next} : Scalars{next, best});
        const std::string here = out.define(fmt::format("linalg.index {} : index", axis));
        const Scalar place{out.define(fmt::format("arith.index_cast {} : index to i64", here)),
                           DType::I64};
        return Scalars{select(out, wins, next, best), select(out, wins, place, elements[2])};
      });
  return reshape(out, found[1], site.result.shape);
}

Ssa emit_scan(const Site& site, Op combine) {
  Writer& out = site.out;
  const Ssa& x = site.operands.front();
  const int64_t axis = site.call.axis();
  const bool exclusive = site.op().flag("exclusive");
  Shape steps = x.shape();
  const int64_t last = --steps[axis];
  const auto along = [&](Indices point, int64_t ahead) {
    const bool backward = site.op().flag("reverse");
    point[axis] = out.define(fmt::format("arith.{} {}, {} : index", backward ? "subi" : "addi",
                                         out.index(backward ? last - ahead : ahead), point[axis]));
    return point;
  };
  const Ssa first =
      exclusive ? out.filled(x.shape(), out.scalar(identity_of(combine, x.dtype()))) : x;
  return out.fold(steps, first, [&](const Indices& step, const Ssa& totals) {
    const Indices previous = along(step, 0);
    const Indices next = along(step, 1);
    const Scalars terms{out.extract(totals, previous), out.extract(x, exclusive ? previous : next)};
    return out.insert(apply(out, combine, terms), totals, next);
  });
}

/// A matrix, or a vector as one, for each place in the broadcast `batch`.
Ssa matrices(Writer& out, const Ssa& x, Shape own_batch, Shape batch, const Shape& matrix) {
  const int64_t count = element_count(batch);
  if (element_count(own_batch) == count) return reshape(out, x, {count, matrix[0], matrix[1]});
  own_batch.insert(own_batch.end(), matrix.begin(), matrix.end());
  batch.insert(batch.end(), matrix.begin(), matrix.end());
  return reshape(out, expand(out, reshape(out, x, own_batch), batch),
                 {count, matrix[0], matrix[1]});
}

Ssa emit_matmul(const Site& site) {
  Writer& out = site.out;
  const DType dtype = site.result.dtype;
  const MatMulDims size = matmul_dims(site.call.shape(0), site.call.shape(1));
  if (size.depth == 0) return out.filled(site.result.shape, out.scalar(dtype, 0));
  Ssas factors{
      matrices(out, site.operands[0], size.left_batch, size.batch, {size.rows, size.depth}),
      matrices(out, site.operands[1], size.right_batch, size.batch, {size.depth, size.columns})};
  const Shape shape{element_count(size.batch), size.rows, size.columns};
  Ssa product;
  if (is_float(dtype)) {
    factors.resize(4, zero_point(out, dtype));
    const DType sum = kHalves.contains(dtype) ? DType::F32 : dtype;
    product = cast(out, tosa(out, "matmul", factors, {sum, shape}), dtype);
  } else {
    product = out.filled(shape, out.scalar(dtype, 0));
    product.name = out.define(
        fmt::format("linalg.batch_matmul ins({0} : {1}) outs({2} : {3}) -> {3}", name_list(factors),
                    type_list(factors), product.name, spelled(product.type)));
  }
  return reshape(out, product, site.result.shape);
}

}  // namespace

Emitters::Part reducing_emitters() {
  return {"targets/mlir/emit/reducing.cpp",
          {{{Op::ReduceSum}, always<emit_reduction, Op::Add>},
           {{Op::ReduceProd}, always<emit_reduction, Op::Mul>},
           {{Op::ReduceMax}, always<emit_reduction, Op::Max>},
           {{Op::ReduceMin}, always<emit_reduction, Op::Min>},
           {{Op::ArgMax}, always<emit_arg_extreme, Op::Max>},
           {{Op::ArgMin}, always<emit_arg_extreme, Op::Min>},
           {{Op::CumSum}, always<emit_scan, Op::Add>},
           {{Op::CumProd}, always<emit_scan, Op::Mul>},
           {{Op::MatMul}, always<emit_matmul>}}};
}

}  // namespace tgauge::mlir
