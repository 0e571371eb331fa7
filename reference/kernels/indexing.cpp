#include "reference/kernels/indexing.h"

#include <algorithm>

namespace tgauge::reference {
namespace {

void set_shifted(Ints& positions, const Ints& offsets, int64_t base) {
  positions.resize(offsets.size());
  for (size_t i = 0; i < offsets.size(); ++i) positions[i] = base + offsets[i];
}

/// The input coordinate that a tap reads, or -1 if there is none.
int64_t tapped(const WindowAxis& axis, int64_t output, int64_t tap, bool transposed) {
  int64_t input = (output * axis.stride) + (tap * axis.dilation) - axis.pad_before;
  if (transposed) {
    const int64_t spread = output + axis.pad_before - (tap * axis.dilation);
    input = spread % axis.stride == 0 ? spread / axis.stride : -1;
  }
  return input >= 0 && input < axis.input ? input : -1;
}

/// The taps of the window at one place, for every channel of a group: their offsets from the
/// group's first input element and from the filter's first weight.
Group taps_at(const Window& window, const Ints& place, WindowKind kind) {
  const bool transposed = kind == WindowKind::ConvTranspose;
  const Shape image = window.each(&WindowAxis::input);
  const Shape kernel = window.each(&WindowAxis::kernel);
  const Ints image_strides = strides_of(image);
  const Ints kernel_strides = strides_of(kernel);
  const int64_t channels = window.in_channels / window.groups;
  const int64_t filters_between = transposed ? window.out_channels / window.groups : 1;

  std::vector<Ints> inputs{progression(0, element_count(image), channels)};
  std::vector<Ints> weights{progression(0, element_count(kernel) * filters_between, channels)};
  for (size_t axis = 0; axis < window.axes.size(); ++axis) {
    inputs.emplace_back();
    weights.emplace_back();
    for (int64_t tap = 0; tap < kernel[axis]; ++tap) {
      const int64_t input = tapped(window.axes[axis], place[axis], tap, transposed);
      if (input < 0) continue;
      inputs.back().push_back(input * image_strides[axis]);
      weights.back().push_back(tap * kernel_strides[axis]);
    }
  }
  return {.left = combinations(inputs),
          .right = kind == WindowKind::Pool ? Ints() : combinations(weights)};
}

void visit_windows(const Window& window, WindowKind kind, const GroupVisitor& visit) {
  if (element_count(window.result()) == 0) return;
  const Shape places = window.each(&WindowAxis::output);
  const int64_t place_count = element_count(places);
  const int64_t image = element_count(window.each(&WindowAxis::input));
  const int64_t kernel = element_count(window.each(&WindowAxis::kernel));
  const int64_t group_inputs = window.in_channels / window.groups;
  const int64_t group_outputs = window.out_channels / window.groups;

  Group group;
  for (int64_t place = 0; place < place_count; ++place) {
    const Group taps = taps_at(window, coordinates_of(place, places), kind);
    for (int64_t plane = 0; plane < window.batch * window.out_channels; ++plane) {
      const int64_t channel = plane % window.out_channels;
      const int64_t first_input = channel / group_outputs * group_inputs;
      const int64_t filter = kind == WindowKind::ConvTranspose
                                 ? (first_input * group_outputs) + (channel % group_outputs)
                                 : channel * group_inputs;
      group.output = (plane * place_count) + place;
      set_shifted(group.left, taps.left,
                  ((plane / window.out_channels * window.in_channels) + first_input) * image);
      set_shifted(group.right, taps.right, filter * kernel);
      visit(group);
    }
  }
}

/// Where a coordinate outside [0, length) takes its value from.
int64_t folded_back(int64_t coordinate, int64_t length, std::string_view mode) {
  if (mode == "edge" || length == 1) return std::clamp<int64_t>(coordinate, 0, length - 1);
  const int64_t period = mode == "wrap" ? length : 2 * (length - 1);
  const int64_t phase = ((coordinate % period) + period) % period;
  return phase < length ? phase : period - phase;
}

}  // namespace

Ints strides_of(const Shape& shape) {
  Ints strides(shape.size(), 1);
  for (size_t axis = shape.size(); axis-- > 1;) strides[axis - 1] = strides[axis] * shape[axis];
  return strides;
}

Ints combinations(const std::vector<Ints>& offsets) {
  Ints sums{0};
  for (const Ints& choices : offsets) {
    if (choices.size() == 1 && choices.front() == 0) continue;
    Ints longer(sums.size() * choices.size());
    auto next = longer.begin();
    for (const int64_t sum : sums) {
      for (const int64_t choice : choices) *next++ = sum + choice;
    }
    sums = std::move(longer);
  }
  return sums;
}

Ints progression(int64_t start, int64_t step, int64_t count) {
  Ints values(count);
  for (int64_t i = 0; i < count; ++i) values[i] = start + (i * step);
  return values;
}

Ints broadcast_positions(const Shape& from, const Shape& to) {
  const Ints strides = strides_of(from);
  const size_t added = to.size() - from.size();
  std::vector<Ints> offsets;
  for (size_t axis = 0; axis < to.size(); ++axis) {
    const bool moves = axis >= added && from[axis - added] != 1;
    offsets.push_back(progression(0, moves ? strides[axis - added] : 0, to[axis]));
  }
  return combinations(offsets);
}

Ints slice_positions(const Call& call) {
  const Ints strides = strides_of(call.shape());
  std::vector<Ints> offsets;
  for (const auto& [start, step, count] : slice_axes(call)) {
    const int64_t stride = strides[offsets.size()];
    offsets.push_back(progression(start * stride, step * stride, count));
  }
  return combinations(offsets);
}

Ints pad_positions(const Call& call) {
  const int64_t fill = call.type().size();
  const Ints strides = strides_of(call.shape());
  const std::string& mode = call.op.choice("mode");
  std::vector<Ints> offsets;
  for (const auto& [before, after] : pad_axes(call)) {
    const int64_t stride = strides[offsets.size()];
    const int64_t cropped = std::max<int64_t>(-before, 0);
    const int64_t length = call.shape()[offsets.size()] - cropped + std::min<int64_t>(after, 0);
    Ints& line = offsets.emplace_back();
    for (int64_t i = -std::max<int64_t>(before, 0); i < length + std::max<int64_t>(after, 0); ++i) {
      const bool filled = mode == "constant" && (i < 0 || i >= length);
      line.push_back(filled ? fill : (cropped + folded_back(i, length, mode)) * stride);
    }
  }
  Ints positions = combinations(offsets);
  for (int64_t& position : positions) position = std::min(position, fill);
  return positions;
}

Ints index_bases(const Call& call) {
  Ints strides = strides_of(call.shape());
  strides[call.axis()] = 0;
  std::vector<Ints> offsets;
  for (const int64_t dim : call.shape(1))
    offsets.push_back(progression(0, strides[offsets.size()], dim));
  return combinations(offsets);
}

Ints tap_offsets(const Window& window, bool transposed) {
  constexpr int64_t kOutside = -(int64_t{1} << 40);
  const Shape kernel = window.each(&WindowAxis::kernel);
  const Ints strides = strides_of(window.each(&WindowAxis::input));
  Ints all;
  for (int64_t tap = 0; tap < element_count(kernel); ++tap) {
    std::vector<Ints> offsets;
    for (const int64_t coordinate : coordinates_of(tap, kernel)) {
      const WindowAxis& axis = window.axes[offsets.size()];
      const int64_t stride = strides[offsets.size()];
      Ints& line = offsets.emplace_back(axis.output);
      for (int64_t place = 0; place < axis.output; ++place) {
        const int64_t input = tapped(axis, place, coordinate, transposed);
        line[place] = input < 0 ? kOutside : input * stride;
      }
    }
    const Ints own = combinations(offsets);
    all.insert(all.end(), own.begin(), own.end());
  }
  return all;
}

Grouping reduction_groups(const Shape& shape, const Ints& axes) {
  const Ints strides = strides_of(shape);
  std::vector<Ints> kept;
  std::vector<Ints> reduced;
  for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    (std::ranges::count(axes, axis) > 0 ? reduced : kept)
        .push_back(progression(0, strides[axis], shape[axis]));
  }
  return [bases = combinations(kept), terms = combinations(reduced)](const GroupVisitor& visit) {
    Group group;
    for (const int64_t base : bases) {
      set_shifted(group.left, terms, base);
      visit(group);
      ++group.output;
    }
  };
}

Grouping scan_groups(const Shape& shape, int64_t axis, bool exclusive, bool reverse) {
  return [=](const GroupVisitor& visit) {
    Group group;
    reduction_groups(shape, {axis})([&](const Group& whole) {
      Ints line = whole.left;
      if (reverse) std::ranges::reverse(line);
      for (size_t i = 0; i < line.size(); ++i) {
        group.output = line[i];
        group.continues = i > 0;
        group.left.clear();
        if (!exclusive || i > 0) group.left.push_back(line[exclusive ? i - 1 : i]);
        visit(group);
      }
    });
  };
}

Grouping matmul_groups(const MatMulDims& dims) {
  return [=](const GroupVisitor& visit) {
    const Ints lefts = broadcast_positions(dims.left_batch, dims.batch);
    const Ints rights = broadcast_positions(dims.right_batch, dims.batch);
    const Ints along_row = progression(0, 1, dims.depth);
    const Ints down_column = progression(0, dims.columns, dims.depth);
    Group group;
    // Columns go outside, so that the scattered elements of one stay in the cache.
    for (int64_t matrix = 0; matrix < std::ssize(lefts); ++matrix) {
      for (int64_t column = 0; column < dims.columns; ++column) {
        set_shifted(group.right, down_column,
                    (rights[matrix] * dims.depth * dims.columns) + column);
        for (int64_t row = 0; row < dims.rows; ++row) {
          set_shifted(group.left, along_row, ((lefts[matrix] * dims.rows) + row) * dims.depth);
          group.output = (((matrix * dims.rows) + row) * dims.columns) + column;
          visit(group);
        }
      }
    }
  };
}

Grouping window_groups(const Window& window, WindowKind kind) {
  return [=](const GroupVisitor& visit) { visit_windows(window, kind, visit); };
}

Grouping scatter_groups(int64_t size, const Ints& targets) {
  return [size, &targets](const GroupVisitor& visit) {
    Ints order = count_up(0, std::ssize(targets));
    std::ranges::sort(order, {},
                      [&](int64_t update) { return std::pair(targets[update], update); });
    auto update = order.begin();
    Group group;
    for (; group.output < size; ++group.output) {
      group.left.assign(1, group.output);
      for (; update != order.end() && targets[*update] == group.output; ++update) {
        group.left.push_back(size + *update);
      }
      visit(group);
    }
  };
}

}  // namespace tgauge::reference
