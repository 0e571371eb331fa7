#include <algorithm>

#include "ir/base/error.h"
#include "targets/mlir/emit/nodes.h"
#include "targets/mlir/emit/scalars.h"
#include "targets/mlir/emit/tosa.h"

namespace tgauge::mlir {
namespace {

std::string axis_attribute(int64_t axis) { return fmt::format("axis = {} : i32", axis); }

Ssa emit_slice(const Site& site) {
  Ssa x = site.operands.front();
  Ints starts;
  Ints steps;
  for (const SliceAxis& part : slice_axes(site.call)) {
    const int64_t axis = std::ssize(starts);
    if (part.step < 0) x = tosa(site.out, "reverse", {x}, x.type, axis_attribute(axis));
    starts.push_back(part.step < 0 ? x.shape()[axis] - 1 - part.start : part.start);
    steps.push_back(std::abs(part.step));
  }
  if (std::ranges::count(steps, 1) == std::ssize(steps))
    return slice(site.out, x, starts, site.result.shape);
  return {site.out.define(fmt::format("tensor.extract_slice {}{} {} {} : {} to {}", x.name,
                                      list_text(starts), list_text(site.result.shape),
                                      list_text(steps), spelled(x.type), spelled(site.result))),
          site.result};
}

Ssa emit_concat(const Site& site) {
  Ssas parts = site.operands;
  std::erase_if(parts, [](const Ssa& part) { return part.type.size() == 0; });
  return tosa(site.out, "concat", parts, site.result, axis_attribute(site.call.axis()));
}

/// A position along an axis of `length`, which counts from the end if it is negative.
std::string position(Writer& out, const Scalar& given, int64_t length) {
  const Scalar wide = convert(out, given, DType::I64);
  const Scalar is_negative = apply(out, Op::Less, {wide, out.scalar(DType::I64, 0)});
  const Scalar from_end =
      apply(out, Op::Add, {wide, out.scalar(DType::I64, static_cast<double>(length))});
  return out.define(fmt::format("arith.index_cast {} : i64 to index",
                                select(out, is_negative, from_end, wide).name));
}

/// `indices` broadcast to `result`.
Ssa gather(Writer& out, const Ssa& data, int64_t axis, const Ssa& indices, const Shape& result) {
  return out.map({data.dtype(), result}, {indices}, [&](const Scalars& given) {
    Indices point;
    for (int64_t i = 0; i < data.rank(); ++i) {
      point.push_back(i == axis ? position(out, given.front(), data.shape()[axis])
                                : out.define(fmt::format("linalg.index {} : index", i)));
    }
    return out.extract(data, point);
  });
}

Ssa emit_scatter(const Site& site) {
  Writer& out = site.out;
  const Ssa& indices = site.operands[1];
  const int64_t axis = site.call.axis();
  const std::map<std::string, Op> reductions{
      {"add", Op::Add}, {"mul", Op::Mul}, {"max", Op::Max}, {"min", Op::Min}};
  const auto reduction = reductions.find(site.op().choice("reduction"));
  return out.fold(indices.shape(), site.operands[0], [&](const Indices& from, const Ssa& data) {
    Indices to = from;
    to[axis] = position(out, out.extract(indices, from), data.shape()[axis]);
    Scalar update = out.extract(site.operands[2], from);
    if (reduction != reductions.end())
      update = apply(out, reduction->second, {out.extract(data, to), update});
    return out.insert(update, data, to);
  });
}

/// Which of `length` elements a padding mode puts at `offset` from the first.
int64_t repeated(std::string_view mode, int64_t offset, int64_t length) {
  if (mode == "edge" || length == 1) return std::clamp<int64_t>(offset, 0, length - 1);
  const int64_t period = mode == "wrap" ? length : 2 * (length - 1);
  const int64_t phase = ((offset % period) + period) % period;
  return phase < length ? phase : period - phase;
}

Ssa emit_pad(const Site& site) {
  Writer& out = site.out;
  Ssa x = site.operands.front();
  const std::vector<PadAxis> amounts = pad_axes(site.call);
  const std::string& mode = site.op().choice("mode");
  if (mode == "constant")
    return pad(out, x, amounts, site.call.has(1) ? site.operands[1] : zero_point(out, x.dtype()));

  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    const auto [before, after] = amounts[axis];
    if (before == 0 && after == 0) continue;
    const int64_t cropped = std::max<int64_t>(-before, 0);
    const int64_t kept = x.shape()[axis] - cropped + std::min<int64_t>(after, 0);
    Ints sources = count_up(0, site.result.shape[axis]);
    for (int64_t& source : sources)
      source = cropped + repeated(mode, source - before - cropped, kept);
    Shape shape = x.shape();
    Shape along(x.rank(), 1);
    shape[axis] = along[axis] = std::ssize(sources);
    x = gather(out, x, axis, out.constant(Tensor::from_ints(sources).reshaped(along)), shape);
  }
  return x;
}

Ssa emit_reshape(const Site& site) {
  return reshape(site.out, site.operands.front(), site.result.shape);
}

Ssa emit_transpose(const Site& site) {
  return transpose(site.out, site.operands.front(), permutation(site.call));
}

Ssa emit_repetition(const Site& site) {
  return expand(site.out, site.operands.front(), site.result.shape);
}

Ssa emit_gather(const Site& site) {
  return gather(site.out, site.operands[0], site.call.axis(), site.operands[1], site.result.shape);
}

}  // namespace

Emitters::Part movement_emitters() {
  return {"targets/mlir/emit/movement.cpp",
          {{{Op::Reshape}, always<emit_reshape>},
           {{Op::Transpose}, always<emit_transpose>},
           {{Op::Expand, Op::Tile}, always<emit_repetition>},
           {{Op::Slice}, always<emit_slice>},
           {{Op::Concat}, always<emit_concat>},
           {{Op::Pad}, always<emit_pad>},
           {{Op::GatherElements}, always<emit_gather>},
           {{Op::ScatterElements}, always<emit_scatter>}}};
}

}  // namespace tgauge::mlir
