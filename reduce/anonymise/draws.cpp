#include "reduce/anonymise/draws.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "ir/base/finite_range.h"
#include "ir/ops/groups.h"

namespace tgauge::anonymising {
namespace {

/// The power of two at or beyond `value`.
double coarse(double value) {
  return value == 0 ? 0 : std::copysign(std::exp2(std::ceil(std::log2(std::abs(value)))), value);
}

Tensor redrawn_reals(const Tensor& data, Random& random) {
  std::vector<double> values = data.reals();
  auto [least, most] = finite_range(values);
  if (least == 0 && most == 0) most = 1;
  const double largest = float_format(data.dtype()).max_finite;
  least = std::clamp(least < 0 ? coarse(least) : coarse(least / 2), -largest, largest);
  most = std::clamp(most > 0 ? coarse(most) : coarse(most / 2), -largest, largest);
  for (double& value : values) {
    const double share = static_cast<double>(random() >> 11U) * 0x1p-53;
    if (std::isfinite(value)) value = (least * (1 - share)) + (most * share);
    if (std::isnan(value)) value = NAN;  // Without its payload.
  }
  return Tensor::from_reals(data.type(), values);
}

/// The range is rounded towards 0, so that indices stay in bounds and sums don't overflow.
Tensor redrawn_integers(const Tensor& data, Random& random) {
  Wide least = highest(data.dtype());
  Wide most = lowest(data.dtype());
  for (int64_t i = 0; i < data.size(); ++i) {
    least = std::min(least, data.integer(i));
    most = std::max(most, data.integer(i));
  }
  const auto inward = [](Wide size) -> Wide { return std::bit_floor(static_cast<uint64_t>(size)); };
  // A divisor stays clear of 0.
  least = least < 0 ? -inward(-least) : std::min<Wide>(least, 1);
  most = most > 0 ? inward(most) : std::max<Wide>(most, -1);
  if (least == most) least < 0 ? --least : ++most;
  // Quantised values fill their dtype, and its ends are where they saturate.
  if (byte_size(data.dtype()) == 1 && most > highest(data.dtype()) / 2)
    most = highest(data.dtype());
  if (data.dtype() == DType::Bool) least = 0;

  std::vector<Wide> values(data.size());
  for (Wide& value : values) value = least + (Wide{random()} % (most - least + 1));
  return Tensor::from_integers(data.type(), values);
}

}  // namespace

Tensor redrawn(const Tensor& data, Random& random) {
  if (data.size() == 0) return data;
  return is_float(data.dtype()) ? redrawn_reals(data, random) : redrawn_integers(data, random);
}

Tensor drawn_indices(const Graph& graph, const Node& node, Random& random) {
  const Shape& data = graph.type(node.operands[0]).shape;
  const Tensor& old = graph.data(node.operands[1]);
  const Shape& shape = old.shape();
  const bool takes_tuples = node.op.is_any({Op::GatherND, Op::ScatterND});
  const bool are_distinct = is_scatter(node.op.def()) && node.op.choice("reduction") == "none";
  const bool counts_from_back = finite_range(old.reals()).first < 0;

  int64_t first_axis = node.op.is(Op::GatherND) ? node.op.integer("batch_dims") : 0;
  if (!takes_tuples) first_axis = graph.call(node).axis();
  const int64_t width = takes_tuples ? shape.back() : 1;
  const int64_t places = element_count(data, first_axis, first_axis + width);
  if (places == 0) return redrawn(old, random);

  const uint64_t start = random() % places;
  std::vector<Wide> values(old.size());
  for (int64_t row = 0; row * width < old.size(); ++row) {
    // Neighbours along the scattered axis get neighbouring places.
    const int64_t turn = takes_tuples || !are_distinct
                             ? row
                             : row / element_count(shape, first_axis + 1, std::ssize(shape));
    auto place = static_cast<int64_t>((are_distinct ? start + turn : random()) % places);
    for (int64_t column = width - 1; column >= 0; --column) {
      const int64_t dim = data[first_axis + column];
      values[(row * width) + column] =
          (place % dim) - (counts_from_back && random() % 2 == 0 ? dim : 0);
      place /= dim;
    }
  }
  return Tensor::from_integers(old.type(), values);
}

}  // namespace tgauge::anonymising
