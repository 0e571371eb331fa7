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

/// Visits the taps that fall on the input, in row-major order.
void for_each_tap(KernelBuilder& kernel, const Window& window, Locate locate, const Point& output,
                  const std::function<void(const Point& tap, const Point& position)>& body) {
  kernel.loops(window.each(&WindowAxis::kernel), [&](const Point& tap) {
    const Reading reading = locate(window, output, tap);
    kernel.when_all(reading.conditions, [&] { body(tap, reading.position); });
  });
}

void convolve(KernelBuilder& kernel, const Window& window, Locate locate) {
  const int64_t ins = window.in_channels / window.groups;
  const int64_t outs = window.out_channels / window.groups;
  Shape grouped = window.each(&WindowAxis::output);
  grouped.insert(grouped.begin(), {window.batch, window.groups, outs});

  kernel.loops(grouped, [&](const Point& point) {
    const Expr& image = point[0];
    const Expr& group = point[1];
    const Expr& out = point[2];
    const Expr out_channel = group * outs + out;
    const Point output(point.begin() + 3, point.end());

    Accumulator sum(kernel, Opcode::Add);
    kernel.loop(ins, [&](const Expr& in) {
      const Expr in_channel = group * ins + in;
      const Point filter =
          kernel.op().is(Primitive::Conv) ? Point{out_channel, in} : Point{in_channel, out};
      for_each_tap(kernel, window, locate, output, [&](const Point& tap, const Point& position) {
        sum.take_product(kernel.load(0, joined({image, in_channel}, position)),
                         kernel.load(1, joined(filter, tap)));
      });
    });
    if (kernel.call().has(2)) sum.take(kernel.load(2, {out_channel}));
    kernel.store(joined({image, out_channel}, output), sum.value());
  });
}

}  // namespace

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
  kernel.fill([&](const Point& point) {
    const Point output(point.begin() + 2, point.end());
    Accumulator largest(kernel, Opcode::Max);
    for_each_tap(kernel, window, sliding, output, [&](const Point&, const Point& position) {
      largest.take(kernel.load(0, joined({point[0], point[1]}, position)));
    });
    return largest.value();
  });
}

}  // namespace tgauge::loops
