#include "fuzz/generator/values.h"

#include <algorithm>
#include <cmath>

namespace tgauge {
namespace {

enum class Signs : uint8_t { Mixed, Positive, Negative };

/// Any finite numbers of a narrow dtype.
Tensor draw_narrow(Choices& choose, const TensorType& type) {
  const Tensor bits = draw_integers(choose, {DType::U8, type.shape}, 0, 255);
  std::vector<double> values = Tensor(type, std::string(bits.bytes())).reals();
  for (double& value : values) value = std::isfinite(value) ? value : 1;
  return Tensor::from_reals(type, values);
}

Signs draw_signs(Choices& choose, DType dtype, Domain domain) {
  if (domain == Domain::Positive || kUnsigned.contains(dtype)) return Signs::Positive;
  // Sums of mixed signs cancel, which leaves little to judge in a short significand.
  return static_cast<Signs>(kHalves.contains(dtype) ? choose.weighted({4, 5, 1})
                                                    : choose.weighted({7, 2, 1}));
}

bool is_negative(Random& random, Signs signs) {
  return signs == Signs::Mixed ? random.below(2) == 0 : signs == Signs::Negative;
}

double special_float(Random& random, const FloatFormat& format) {
  const std::array sizes = {double{NAN},
                            double{INFINITY},
                            double{INFINITY},
                            0.0,
                            0.0,
                            format.min_normal,
                            format.min_normal / 4,
                            format.min_subnormal,
                            format.max_finite,
                            std::sqrt(format.max_finite) * 2};
  const double size = sizes[random.below(sizes.size())];
  return random.below(2) == 0 && !std::isnan(size) ? -size : size;
}

Tensor draw_floats(Choices& choose, const TensorType& type, InputMode mode, Domain domain) {
  const Signs signs = draw_signs(choose, type.dtype, domain);
  // A few levels make ties, and land on the edges of Floor, Round and comparisons.
  const bool on_grid =
      mode == InputMode::Exact || choose.chance(kHalves.contains(type.dtype) ? 0.4 : 0.15);
  const auto levels = choose.one_of<int64_t>({4, 2, 8, 8});
  const double step = domain == Domain::WithinOne ? 1.0 / static_cast<double>(levels)
                                                  : choose.one_of({1.0, 0.5, 0.25});
  const double scale =
      domain == Domain::WithinOne ? 1 : choose.one_of({1.0, 2.0, 2.0, 2.0, 4.0, 0.25, 16.0});
  const bool avoids_zero = domain == Domain::Positive || domain == Domain::NonZero;
  const double least = avoids_zero || signs != Signs::Mixed ? 0.125 : 0;
  const double special_share = mode == InputMode::Special ? choose.one_of({0.25, 0.0, 0.1}) : 0;

  Random random = choose.spawn();
  std::vector<double> values(type.size());
  for (double& value : values) {
    value = on_grid ? step * static_cast<double>(avoids_zero ? 1 + random.below(levels)
                                                             : random.below(levels + 1))
                    : scale * (least + ((1 - least) * random.unit()));
    if (is_negative(random, signs)) value = -value;
    if (special_share > 0 && random.unit() < special_share)
      value = special_float(random, float_format(type.dtype));
  }
  return Tensor::from_reals(type, values);
}

/// A value next to a place where some narrower type, or a double, runs out.
Wide near_edge(Random& random, DType dtype) {
  constexpr std::array kEdges = {7, 8, 15, 16, 24, 31, 32, 53, 63, 64};
  const auto usable =
      std::ranges::count_if(kEdges, [&](int bits) { return bits <= bit_width(dtype); });
  return (Wide{1} << kEdges[random.below(usable)]) + random.below(5) - 2;
}

Tensor draw_any_integers(Choices& choose, const TensorType& type, Domain domain) {
  const Signs signs = draw_signs(choose, type.dtype, domain);
  const size_t style = choose.weighted({5, 2, 1, 2});
  Random random = choose.spawn();
  std::vector<Wide> values(type.size());
  for (Wide& value : values) {
    value = random.below(style == 1 ? 128 : 10);
    if (style == 2) value = static_cast<Wide>(random.next()) % (highest(type.dtype) + 1);
    if (style == 3 && random.below(2) == 0) value = near_edge(random, type.dtype);
    if (value == 0 && domain != Domain::Any) value = 1;
    value = std::clamp(is_negative(random, signs) ? -value : value, lowest(type.dtype),
                       highest(type.dtype));
  }
  return Tensor::from_integers(type, values);
}

/// Real data has padding and backgrounds: whole rows and windows of one value, where a variance is
/// zero and every maximum is a tie.
Tensor with_flat_stretch(Choices& choose, const Tensor& data) {
  Ints positions = count_up(0, data.size());
  const int64_t length = choose.between(data.size() / 3, 2 * data.size() / 3);
  const int64_t start = choose.chance(0.5) ? data.size() - length : 0;
  std::fill_n(positions.begin() + start, length, start);
  return data.picked(data.shape(), positions);
}

}  // namespace

int64_t draw_dim(Choices& choose, int64_t limit) {
  int64_t dim = 1;
  switch (choose.weighted({3, 10, 5, 2})) {
    case 1: dim = choose.between(2, 5); break;
    case 2:
      dim = choose.one_of<int64_t>({8, 8, 8, 16, 16, 32, 64, 128});
      dim += choose.between(-1, 1);
      break;
    case 3: dim = choose.between(6, 24); break;
    default: break;
  }
  return dim <= limit ? dim : choose.between(1, std::clamp<int64_t>(limit, 1, 5));
}

Shape draw_shape(Choices& choose, int64_t rank, int64_t size) {
  Shape shape;
  for (int64_t axis = 0; axis + 1 < rank; ++axis) {
    // Equal dims make a wrong shape silent.
    const bool repeats = !shape.empty() && shape.back() <= size && choose.chance(0.2);
    shape.push_back(repeats ? shape.back() : draw_dim(choose, (size + 1) / 2));
    size /= shape.back();
  }
  if (rank > 0) shape.push_back(std::max<int64_t>(size, 1));
  choose.shuffle(shape);
  return shape;
}

Shape draw_cube(Choices& choose, int64_t rank, int64_t size) {
  if (rank == 0) return {};
  const int64_t ones = rank > 2 && choose.chance(0.3) ? 1 : 0;
  Shape shape(rank - ones, 2);
  while (element_count(Shape(shape.size(), shape[0] + 1)) <= size && shape.size() > 1)
    std::ranges::fill(shape, shape[0] + 1);
  if (rank == 1) shape[0] = size;
  shape.insert(shape.begin(), ones, 1);
  return shape;
}

int64_t draw_small_dim(Choices& choose, int64_t limit) {
  return std::min(choose.one_of<int64_t>({2, 2, 2, 3, 3, 3, 4, 4, 1}), std::max<int64_t>(limit, 1));
}

Shape draw_small_shape(Choices& choose, int64_t rank, int64_t size) {
  Shape shape(rank);
  const int64_t common = draw_small_dim(choose, size);
  const double repeat_chance = choose.one_of({0.0, 0.5, 1.0});
  for (int64_t& dim : shape)
    size /= dim =
        common <= size && choose.chance(repeat_chance) ? common : draw_small_dim(choose, size);
  return shape;
}

int64_t draw_tile_dim(Choices& choose, int64_t limit) {
  auto tile = choose.one_of<int64_t>({8, 16, 16, 32, 32, 64, 64, 128, 256});
  while (tile > limit && tile > 1) tile /= 2;
  const auto remainder = choose.one_of<int64_t>({0, 0, 0, 1, -1, 3, tile / 2});
  return std::clamp<int64_t>(tile + remainder, 1, std::max<int64_t>(limit, 1));
}

Shape draw_tiles(Choices& choose, int64_t rank, int64_t size) {
  if (rank < 2) return Shape(rank, size);
  Shape shape(rank, 1);
  const bool is_image = rank > 3 || (rank == 3 && choose.chance(0.4));
  size /= shape[is_image ? 1 : rank - 1] = draw_tile_dim(choose, size / (is_image ? 12 : 4));
  if (is_image) {
    const Shape sides = draw_shape(choose, rank - 2, size);
    std::ranges::copy(sides, shape.begin() + 2);
  } else {
    // A single row has kernels of its own.
    size /= shape[rank - 2] = choose.chance(0.2) ? 1 : draw_tile_dim(choose, size);
    if (rank == 3) shape[0] = draw_dim(choose, size);
  }
  return shape;
}

Ints draw_permutation(Choices& choose, int64_t rank) {
  Ints perm = count_up(0, rank);
  if (rank > 3 && choose.chance(0.4)) {
    std::rotate(perm.begin() + 1, choose.chance(0.5) ? perm.begin() + 2 : perm.end() - 1,
                perm.end());
  } else {
    choose.shuffle(perm);
  }
  return perm;
}

Shape draw_factors(Choices& choose, int64_t rank, int64_t size) {
  Shape shape(rank, 1);
  if (size == 0) shape[choose.below(rank)] = 0;
  for (int64_t factor = 2; size > 1; ++factor) {
    if (factor * factor > size) factor = size;
    for (; size % factor == 0; size /= factor) shape[choose.below(rank)] *= factor;
  }
  return shape;
}

Tensor draw_tensor(Choices& choose, const TensorType& type, InputMode mode, Domain domain) {
  if (type.dtype == DType::Bool) return draw_integers(choose, type, 0, 1);
  if (kNarrow.contains(type.dtype)) return draw_narrow(choose, type);
  const Tensor data = is_float(type.dtype) ? draw_floats(choose, type, mode, domain)
                                           : draw_any_integers(choose, type, domain);
  return type.rank() > 1 && data.size() > 3 && choose.chance(0.15) ? with_flat_stretch(choose, data)
                                                                   : data;
}

Tensor thinned_out(Choices& choose, const Tensor& data) {
  Random random = choose.spawn();
  std::vector<double> values = data.reals();
  // A double can't hold the largest integers.
  for (double& value : values)
    value = random.below(8) == 0 && !(std::abs(value) > 0x1p53) ? value : 0;
  return Tensor::from_reals(data.type(), values);
}

Tensor resampled(Choices& choose, const Tensor& data, const Shape& shape) {
  Random random = choose.spawn();
  Ints positions(element_count(shape));
  for (int64_t& position : positions) position = random.below(data.size());
  return data.picked(shape, positions);
}

Tensor draw_integers(Choices& choose, const TensorType& type, int64_t least, int64_t most) {
  Random random = choose.spawn();
  std::vector<Wide> values(type.size());
  for (Wide& value : values) value = least + random.below(most - least + 1);
  return Tensor::from_integers(type, values);
}

double draw_notable(Choices& choose, DType dtype, Domain domain) {
  if (dtype == DType::Bool) return static_cast<double>(choose.below(2));
  double value = 0;
  switch (choose.weighted({domain == Domain::Any ? 3.0 : 0.0, 3, 4, 2})) {
    case 0: return 0;
    case 1: value = 1; break;
    case 2:
      value = is_float(dtype) ? choose.one_of({2.0, 0.5, 4.0, 0.125})
                              : choose.one_of({2.0, 4.0, 8.0, 32.0});
      break;
    default:
      value =
          is_float(dtype)
              ? choose.one_of({3.0, 0.1, 1 + (2 * float_format(dtype).unit_roundoff), 0.999, 1e-3})
              : choose.one_of({3.0, 7.0, 10.0, 127.0});
  }
  const bool may_be_negative = domain != Domain::Positive && !kUnsigned.contains(dtype);
  return may_be_negative && choose.chance(0.25) ? -value : value;
}

}  // namespace tgauge
