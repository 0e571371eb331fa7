#include <algorithm>
#include <cmath>

#include "reference/dense/views.h"
#include "reference/estimate/kernels.h"
#include "reference/kernels/indexing.h"

namespace tgauge::reference {
namespace {

/// The elements of `source` at `positions`. A position past its end gives `fill`.
Array picked(const Array& source, const Shape& shape, const Ints& positions, double fill = 0) {
  const Array packed = source.packed();
  return in_blocks(shape, {}, [&, from = packed.data(), size = packed.size()](const Block& block) {
    for (int64_t i = 0; i < block.count; ++i) {
      const int64_t position = positions[block.begin + i];
      block.values[i] = position < size ? from[position] : fill;
    }
  });
}

std::optional<Array> concatenation(NoisyTask& task) {
  const int64_t rows = element_count(task.result.shape, 0, task.call.axis());
  return Array::made(task.result.shape, [&](double* to) {
    for (int64_t row = 0; row < rows; ++row) {
      for (const Array& part : task.operands) {
        const int64_t length = part.size() / rows;
        part.copy(row * length, length, to);
        to += length;
      }
    }
  });
}

std::optional<Array> padding(NoisyTask& task) {
  if (task.result.size() == 0) return std::nullopt;
  return picked(task[0], task.result.shape, pad_positions(task.call),
                task.call.has(1) ? task[1].at(0) : 0);
}

/// The position in the data to which each index of a GatherElements or a ScatterElements points.
Ints addresses(const NoisyTask& task) {
  const int64_t length = task.call.shape()[task.call.axis()];
  const int64_t stride = strides_of(task.call.shape())[task.call.axis()];
  const Array indices = task[1].packed();
  const double* index = indices.data();
  Ints positions = index_bases(task.call);
  for (int64_t& position : positions) position += resolve_index(*index++, length) * stride;
  return positions;
}

std::optional<Array> gathering(NoisyTask& task) {
  return picked(task[0], task.result.shape, addresses(task));
}

/// Only sums of floats, which gradients are full of.
std::optional<Array> scattering(NoisyTask& task) {
  if (task.call.op.choice("reduction") != "add" || !is_float(task.result.dtype))
    return std::nullopt;
  const Array updates = task[2].packed();
  std::vector<double> squares(task.result.size());
  const Array sums = Array::made(task.result.shape, [&](double* totals) {
    task[0].copy(0, task.result.size(), totals);
    const double* update = updates.data();
    for (const int64_t position : addresses(task)) {
      const bool rounds = totals[position] != 0 && *update != 0;
      totals[position] += *update++;
      if (rounds) squares[position] += totals[position] * totals[position];
    }
  });
  return changed(sums, [&, u = task.format().unit_roundoff](const Block& block) {
    Scratch amounts;
    fill_block({amounts.data(), 0, block.count, {&squares[block.begin]}},
               [=](double partial_squares) { return u * std::sqrt(partial_squares); });
    task.noise.add(block, {.each = amounts.data()}, task.format());
  });
}

}  // namespace

NoisyKernels::Part noisy_movement() {
  return {"reference/estimate/movement.cpp",
          {{{Op::Concat}, concatenation},
           {{Op::Pad}, padding},
           {{Op::GatherElements}, gathering},
           {{Op::ScatterElements}, scattering}}};
}

}  // namespace tgauge::reference
