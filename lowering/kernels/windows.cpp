#include <utility>

#include "ir/ops/geometry.h"
#include "lowering/kernels/accumulator.h"
#include "lowering/kernels/kernels.h"

namespace tgauge::loops {
namespace {

/// Where one tap of a window reads the input. It counts only if all the conditions hold.
struct Reading {
  Point position;
  Exprs conditions;
};

using Locate = Reading (*)(const Window&, const Point& output, const Point& tap);

Reading sliding(const Window& window, const Point& output, const Point& tap) {
  Reading reading;
  for (size_t i = 0; i < window.axes.size(); ++i) {
    const WindowAxis& axis = window.axes[i];
    const Expr position = output[i] * axis.stride + tap[i] * axis.dilation - axis.pad_before;
    const int64_t reach = ((axis.output - 1) * axis.stride) + axis.span() - axis.pad_before;
    if (axis.pad_before > 0) reading.conditions.push_back(index(0) <= position);
    if (reach > axis.input) reading.conditions.push_back(position < index(axis.input));
    reading.position.push_back(position);
  }
  return reading;
}

/// Solves output = position * stride + tap * dilation - pad_before for the position.
Reading transposed(const Window& window, const Point& output, const Point& tap) {
  Reading reading;
  for (size_t i = 0; i < window.axes.size(); ++i) {
    const WindowAxis& axis = window.axes[i];
    Expr position = output[i] - tap[i] * axis.dilation + axis.pad_before;
    reading.conditions.push_back(index(0) <= position);
    reading.conditions.push_back(position < index(axis.input * axis.stride));
    if (axis.stride > 1) {
      const Expr rest = compute(Opcode::Rem, {position, index(axis.stride)});
      reading.conditions.push_back(compute(Opcode::Equal, {rest, index(0)}));
      position = compute(Opcode::Div, {position, index(axis.stride)});
    }
    reading.position.push_back(position);
  }
  return reading;
}

/// Runs `body` on the input's position if the tap falls on it.
void at_tap(KernelBuilder& kernel, const Reading& reading,
            const std::function<void(const Point& position)>& body) {
  kernel.when_all(reading.conditions, [&] { body(reading.position); });
}

/// The loop "g0" runs over the groups, and "i1" over the channels of one.
void convolve(KernelBuilder& kernel, const Window& window, Locate locate) {
  const int64_t ins = window.in_channels / window.groups;
  const int64_t outs = window.out_channels / window.groups;
  Shape group_result = window.result();
  group_result[1] = outs;
  Shape filter_shape = window.each(&WindowAxis::kernel);
  filter_shape.insert(filter_shape.begin(), ins);
  Accumulator sum(kernel, Opcode::Add);

  const auto one_element = [&](const Expr& group, Point point) {
    const Expr out = std::exchange(point[1], group * outs + point[1]);
    const Point output(point.begin() + 2, point.end());
    sum.start(point);
    kernel.loops("r", filter_shape, [&](const Point& term) {
      const Point tap(term.begin() + 1, term.end());
      const Expr in_channel = group * ins + term[0];
      const Point filter =
          kernel.primitive() == Op::Conv ? Point{point[1], term[0]} : Point{in_channel, out};
      at_tap(kernel, locate(window, output, tap), [&](const Point& position) {
        sum.take_product(point, kernel.load(0, joined({point[0], in_channel}, position)),
                         kernel.load(1, joined(filter, tap)));
      });
    });
    if (kernel.call().has(2)) sum.take_last(point, kernel.load(2, {point[1]}));
    sum.finish(point);
  };
  kernel.loops("g", {window.groups}, [&](const Point& group) {
    kernel.loops("i", group_result, [&](const Point& point) { one_element(group[0], point); });
  });
}

void lower_conv(KernelBuilder& kernel) {
  const Call& call = kernel.call();
  convolve(kernel, conv_window(call.op, call.shape(0), call.shape(1)), sliding);
}

void lower_conv_transpose(KernelBuilder& kernel) {
  const Call& call = kernel.call();
  convolve(kernel, conv_transpose_window(call.op, call.shape(0), call.shape(1)), transposed);
}

void lower_max_pool(KernelBuilder& kernel) {
  const Window window = pool_window(kernel.op(), kernel.call().shape());
  Accumulator largest(kernel, Opcode::Max);
  kernel.loops("i", kernel.result().shape, [&](const Point& point) {
    const Point output(point.begin() + 2, point.end());
    largest.start(point);
    kernel.loops("r", window.each(&WindowAxis::kernel), [&](const Point& tap) {
      at_tap(kernel, sliding(window, output, tap), [&](const Point& position) {
        largest.take(point, kernel.load(0, joined({point[0], point[1]}, position)));
      });
    });
  });
}

}  // namespace

Kernels::Part window_kernels() {
  return {"lowering/kernels/windows.cpp",
          {{{Op::Conv}, lower_conv},
           {{Op::ConvTranspose}, lower_conv_transpose},
           {{Op::MaxPool}, lower_max_pool}}};
}

}  // namespace tgauge::loops
