#include "reference/dense/products.h"

#include <algorithm>

#include "reference/dense/blas.h"
#include "reference/kernels/indexing.h"

namespace tgauge::reference {
namespace {

/// A task's part of a result. The sizes don't depend on the number of threads, so the bits don't.
constexpr int64_t kTileRows = 512;

int64_t tile_columns(int64_t depth) { return std::max<int64_t>(256, (int64_t{1} << 17) / depth); }

int64_t tiles_along(int64_t length, int64_t tile) { return (length + tile - 1) / tile; }

Array whole(const Factor& factor) {
  return factor.change ? changed(factor.values, factor.change) : factor.values.packed();
}

/// One of the matrices of an operand, of which a vector has just one.
Array matrix_of(Array operand, const Shape& batch, int64_t number, const Shape& shape) {
  const Ints coordinates = coordinates_of(number, batch);
  for (int64_t axis = 0; axis < std::ssize(batch); ++axis)
    operand = operand.sliced(axis, coordinates[axis], 1);
  return operand.reshaped(shape);
}

/// `first` numbers the panel's elements for `change`.
Array panel_of(const Array& part, const BlockWork& change, int64_t first) {
  if (!change) return part.packed();
  return changed(part, [&](Block block) {
    block.begin += first;
    change(block);
  });
}

}  // namespace

Product::Product(const Call& call) {
  const Op op = *call.op.def().primitive;
  if (op == Op::MatMul) {
    const MatMulDims& dims =
        geometry_.emplace<MatMulDims>(matmul_dims(call.shape(0), call.shape(1)));
    shape_ = dims.result;
    depth_ = dims.depth;
    return;
  }
  const bool is_transposed = op == Op::ConvTranspose;
  Window window =
      (is_transposed ? conv_transpose_window : conv_window)(call.op, call.shape(0), call.shape(1));
  shape_ = window.result();
  depth_ = window.in_channels / window.groups * element_count(window.each(&WindowAxis::kernel));
  Ints offsets = tap_offsets(window, is_transposed);
  Ints taps_inside(element_count(window.each(&WindowAxis::output)));
  for (size_t i = 0; i < offsets.size(); ++i)
    taps_inside[i % taps_inside.size()] += offsets[i] >= 0 ? 1 : 0;
  geometry_ =
      Convolution{std::move(window), is_transposed, std::move(offsets), std::move(taps_inside)};
}

int64_t Product::terms_at(int64_t position) const {
  const auto* own = std::get_if<Convolution>(&geometry_);
  if (own == nullptr) return depth_;
  return own->taps_inside[position % std::ssize(own->taps_inside)] * own->window.in_channels /
         own->window.groups;
}

int64_t Product::most_terms() const {
  const auto* own = std::get_if<Convolution>(&geometry_);
  if (own == nullptr || own->taps_inside.empty()) return depth_;
  return terms_at(std::ranges::max_element(own->taps_inside) - own->taps_inside.begin());
}

Array Product::operator()(const Factor& left, const Factor& right) const {
  if (depth_ == 0 || element_count(shape_) == 0) return Array::filled(shape_, 0).packed();
  return Array::made(shape_, [&](double* result) {
    if (const auto* dims = std::get_if<MatMulDims>(&geometry_))
      return multiply_matrices(*dims, left, right, result);
    convolve(std::get<Convolution>(geometry_), left, right, result);
  });
}

void Product::multiply_matrices(const MatMulDims& dims, const Factor& left, const Factor& right,
                                double* result) const {
  // Matrices that all meet the same weights are one tall matrix.
  const bool is_stacked = element_count(dims.right_batch) == 1;
  const int64_t rows = is_stacked ? dims.rows * element_count(dims.batch) : dims.rows;
  const Ints lefts = is_stacked ? Ints{0} : broadcast_positions(dims.left_batch, dims.batch);
  const Ints rights = is_stacked ? Ints{0} : broadcast_positions(dims.right_batch, dims.batch);
  const Array all_left = whole(left);
  const int64_t width = tile_columns(depth_);
  const int64_t across = tiles_along(dims.columns, width);
  const int64_t down = tiles_along(rows, kTileRows);

  in_parallel(std::ssize(lefts) * down * across, [&](int64_t tile) {
    const int64_t matrix = tile / (down * across);
    const int64_t row = tile / across % down * kTileRows;
    const int64_t column = tile % across * width;
    const ProductSize size{std::min(kTileRows, rows - row), depth_,
                           std::min(width, dims.columns - column)};
    const Array part =
        matrix_of(right.values, dims.right_batch, rights[matrix], {depth_, dims.columns})
            .sliced(1, column, size.columns);
    const bool is_transposed = std::abs(part.stride(0)) < std::abs(part.stride(1));
    const Array panel = panel_of(is_transposed ? part.transposed({1, 0}) : part, right.change,
                                 ((rights[matrix] * dims.columns) + column) * depth_);
    multiply(size, {all_left.data() + (((lefts[matrix] * rows) + row) * depth_), depth_},
             {panel.data(), panel.shape()[1], is_transposed},
             result + (((matrix * rows) + row) * dims.columns) + column, dims.columns);
  });
}

Array Product::filters_of(const Convolution& own, const Array& weights) {
  if (!own.is_transposed) return weights;
  const int64_t groups = own.window.groups;
  const Shape& shape = weights.shape();
  return weights
      .reshaped({groups, shape[0] / groups, shape[1], element_count(shape, 2, weights.rank())})
      .transposed({0, 2, 1, 3});
}

void Product::convolve(const Convolution& own, const Factor& image, const Factor& weights,
                       double* result) const {
  const Window& window = own.window;
  const Array filters = whole({filters_of(own, weights.values), weights.change});
  const Array planes = whole(image);
  const int64_t places = std::ssize(own.taps_inside);
  const int64_t taps = std::ssize(own.offsets) / places;
  const int64_t plane_size = element_count(window.each(&WindowAxis::input));
  const int64_t outputs = window.out_channels / window.groups;
  const int64_t width = tile_columns(depth_);
  const int64_t across = tiles_along(places, width);

  in_parallel(window.batch * window.groups * across, [&](int64_t tile) {
    const int64_t group = tile / across;  // Counted through the batch.
    const int64_t place = tile % across * width;
    const int64_t count = std::min(width, places - place);
    const Array columns = Array::made({depth_, count}, [&](double* to) {
      for (int64_t term = 0; term < depth_; ++term, to += count) {
        const double* plane = planes.data() + (((group * depth_) + term) / taps * plane_size);
        const int64_t* offsets = &own.offsets[(term % taps * places) + place];
        for (int64_t i = 0; i < count; ++i) to[i] = offsets[i] < 0 ? 0 : plane[offsets[i]];
      }
    });
    multiply({outputs, depth_, count},
             {filters.data() + (group % window.groups * outputs * depth_), depth_},
             {columns.data(), count}, result + (group * outputs * places) + place, places);
  });
}

std::vector<double> Product::terms(const Array& left, const Array& right, int64_t position) const {
  std::vector<double> products(depth_);
  std::vector<double> others(depth_);
  if (const auto* dims = std::get_if<MatMulDims>(&geometry_)) {
    const int64_t matrix = position / (dims->rows * dims->columns);
    const int64_t row = (broadcast_positions(dims->left_batch, dims->batch)[matrix] * dims->rows) +
                        (position / dims->columns % dims->rows);
    left.copy(row * depth_, depth_, products.data());
    matrix_of(right, dims->right_batch, broadcast_positions(dims->right_batch, dims->batch)[matrix],
              {depth_, dims->columns})
        .sliced(1, position % dims->columns, 1)
        .copy(0, depth_, others.data());
  } else {
    const auto& own = std::get<Convolution>(geometry_);
    const Window& window = own.window;
    const int64_t places = std::ssize(own.taps_inside);
    const int64_t taps = std::ssize(own.offsets) / places;
    const int64_t plane_size = element_count(window.each(&WindowAxis::input));
    const int64_t group = position / places / (window.out_channels / window.groups);
    for (int64_t term = 0; term < depth_; ++term) {
      const int64_t offset = own.offsets[(term % taps * places) + (position % places)];
      if (offset >= 0)
        products[term] = left.at((((group * depth_) + term) / taps * plane_size) + offset);
    }
    filters_of(own, right)
        .copy(position / places % window.out_channels * depth_, depth_, others.data());
  }
  for (int64_t term = 0; term < depth_; ++term) products[term] *= others[term];
  return products;
}

}  // namespace tgauge::reference
