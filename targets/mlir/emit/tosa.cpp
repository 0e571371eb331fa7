#include "targets/mlir/emit/tosa.h"

#include <fmt/core.h>

#include <algorithm>

namespace tgauge::mlir {

Ssa tosa(Writer& out, std::string_view name, const Ssas& operands, const TensorType& result,
         std::string_view attributes, const std::vector<Ints>& shapes) {
  std::vector<std::string> names{operands.front().name};
  std::vector<std::string> types{spelled(operands.front().type)};
  for (const Ints& shape : shapes) {
    types.push_back(fmt::format("!tosa.shape<{}>", shape.size()));
    names.push_back(out.define(
        fmt::format("tosa.const_shape {{values = dense<{}> : tensor<{}xindex>}} : () -> {}",
                    shape.empty() ? "" : list_text(shape), shape.size(), types.back())));
  }
  for (const Ssa& operand : std::span(operands).subspan(1)) {
    names.push_back(operand.name);
    types.push_back(spelled(operand.type));
  }
  return {out.define(fmt::format("tosa.{} {}{} : ({}) -> {}", name, join(names),
                                 attributes.empty() ? "" : fmt::format(" {{{}}}", attributes),
                                 join(types), spelled(result))),
          result};
}

std::string array(const Ints& values, std::string_view type) {
  const std::string list = list_text(values);
  return fmt::format("array<{}: {}>", type, list.substr(1, list.size() - 2));
}

Ssa zero_point(Writer& out, DType dtype) { return out.constant(Tensor::filled({dtype, {1}}, 0)); }

Ssa reshape(Writer& out, const Ssa& x, const Shape& shape) {
  return x.shape() == shape ? x : tosa(out, "reshape", {x}, {x.dtype(), shape}, "", {shape});
}

Ssa with_rank(Writer& out, const Ssa& x, int64_t rank) {
  Shape shape = x.shape();
  shape.insert(shape.begin(), rank - x.rank(), 1);
  return reshape(out, x, shape);
}

Ssa expand(Writer& out, const Ssa& x, const Shape& shape) {
  Ssa ranked = with_rank(out, x, std::ssize(shape));
  if (ranked.shape() == shape) return ranked;
  Ints multiples = shape;
  for (size_t axis = 0; axis < shape.size(); ++axis) multiples[axis] /= ranked.shape()[axis];
  return tosa(out, "tile", {ranked}, {x.dtype(), shape}, "", {multiples});
}

Ssa transpose(Writer& out, const Ssa& x, const Ints& perm) {
  if (std::ranges::is_sorted(perm)) return x;
  Shape shape;
  for (const int64_t axis : perm) shape.push_back(x.shape()[axis]);
  return tosa(out, "transpose", {x}, {x.dtype(), shape}, "perms = " + array(perm, "i32"));
}

Ssa slice(Writer& out, const Ssa& x, const Ints& starts, const Shape& sizes) {
  return x.shape() == sizes ? x : tosa(out, "slice", {x}, {x.dtype(), sizes}, "", {starts, sizes});
}

Ssa pad(Writer& out, const Ssa& x, const std::vector<PadAxis>& amounts, const Ssa& value) {
  Ints starts;
  Shape kept;
  Ints padding;
  Shape padded;
  for (const auto [before, after] : amounts) {
    const int64_t length = x.shape()[kept.size()];
    starts.push_back(std::max<int64_t>(-before, 0));
    kept.push_back(length - starts.back() + std::min<int64_t>(after, 0));
    padding.insert(padding.end(), {std::max<int64_t>(before, 0), std::max<int64_t>(after, 0)});
    padded.push_back(before + length + after);
  }
  if (std::ranges::any_of(kept, [](int64_t length) { return length <= 0; }))
    return expand(out, reshape(out, value, {}), padded);
  Ssa cropped = slice(out, x, starts, kept);
  if (kept == padded) return cropped;
  return tosa(out, "pad", {cropped, reshape(out, value, {1})}, {x.dtype(), padded}, "", {padding});
}

Ssa cast(Writer& out, const Ssa& x, DType to) {
  return x.dtype() == to ? x : tosa(out, "cast", {x}, {to, x.shape()});
}

}  // namespace tgauge::mlir
