#include <utility>

#include "ir/ops/geometry.h"
#include "lowering/kernels/accumulator.h"
#include "lowering/kernels/kernels.h"

namespace tgauge::loops {
namespace {

/// Splits the axes of a reduction's operand into those that stay and those that go.
class ReducedAxes {
 public:
  explicit ReducedAxes(const Call& call)
      : axes_(reduced_axes(call)), keep_dims_(call.op.flag("keepdims")) {
    for (const int64_t axis : axes_) shape_.push_back(call.shape()[axis]);
  }

  /// The dims that go.
  const Shape& shape() const { return shape_; }

  /// The operand's element number `term` among those that make the result's element `point`.
  Point source(Point point, const Point& term) const {
    for (size_t i = 0; i < axes_.size(); ++i) {
      if (keep_dims_) {
        point[axes_[i]] = term[i];
      } else {
        point.insert(point.begin() + axes_[i], term[i]);
      }
    }
    return point;
  }

 private:
  Ints axes_;
  bool keep_dims_;
  Shape shape_;
};

template <Opcode kCombine>
void lower_reduction(KernelBuilder& kernel) {
  const ReducedAxes reduced(kernel.call());
  Accumulator total(kernel, kCombine);
  kernel.loops("i", kernel.result().shape, [&](const Point& point) {
    total.start(point);
    kernel.loops("r", reduced.shape(), [&](const Point& term) {
      total.take(point, kernel.load(0, reduced.source(point, term)));
    });
    total.finish(point);
  });
}

template <Opcode kExtreme>
void lower_arg_extreme(KernelBuilder& kernel) {
  const ReducedAxes reduced(kernel.call());
  const Opcode loses = kernel.op().flag("select_last_index") ? Opcode::LessOrEqual : Opcode::Less;
  const DType dtype = kernel.call().dtype();
  const BufferId extremes = kernel.temporary(kTotalSuffix, {dtype, kernel.result().shape});
  kernel.loops("i", kernel.result().shape, [&](const Point& point) {
    kernel.add({{extremes, point}, identity_of(kExtreme, dtype)});
    kernel.store(point, index(0));
    kernel.loops("r", reduced.shape(), [&](const Point& term) {
      const Expr best = kernel.load(extremes, point);
      const Expr x = kernel.load(0, reduced.source(point, term));
      const Expr better = compute(loses, kExtreme == Opcode::Max ? Exprs{best, x} : Exprs{x, best});
      kernel.when_all({better}, [&] {
        kernel.add({{extremes, point}, x});
        kernel.store(point, term.front());
      });
    });
  });
}

template <Opcode kCombine>
void lower_scan(KernelBuilder& kernel) {
  const int64_t axis = kernel.call().axis();
  const bool exclusive = kernel.op().flag("exclusive");
  Shape lines = kernel.result().shape;
  const int64_t length = std::exchange(lines[axis], 1);
  Accumulator total(kernel, kCombine, lines);
  kernel.loops("i", lines, [&](const Point& line) {
    total.start(line);
    kernel.loops("r", {length}, [&](const Point& step) {
      Point point = line;
      point[axis] = kernel.op().flag("reverse") ? index(length - 1) - step[0] : step[0];
      if (exclusive) kernel.store(point, total.value(line));
      total.take(line, kernel.load(0, point));
      if (!exclusive) kernel.store(point, total.value(line));
    });
  });
}

void lower_matmul(KernelBuilder& kernel) {
  const Call& call = kernel.call();
  const MatMulDims dims = matmul_dims(call.shape(0), call.shape(1));
  Accumulator sum(kernel, Opcode::Add);
  kernel.loops("i", kernel.result().shape, [&](const Point& point) {
    const Point batch(point.begin(), point.begin() + std::ssize(dims.batch));
    Point left = unbroadcast(batch, dims.left_batch);
    const Point right = unbroadcast(batch, dims.right_batch);
    // A vector operand gives the result no row, or no column.
    if (call.rank(0) > 1) left.push_back(point[batch.size()]);
    const Point column = call.rank(1) > 1 ? Point{point.back()} : Point{};

    sum.start(point);
    kernel.loops("r", {dims.depth}, [&](const Point& k) {
      sum.take_product(point, kernel.load(0, joined(left, k)),
                       kernel.load(1, joined(joined(right, k), column)));
    });
    sum.finish(point);
  });
}

}  // namespace

Kernels::Part reducing_kernels() {
  return {"lowering/kernels/reducing.cpp",
          {{{Op::ReduceSum}, lower_reduction<Opcode::Add>},
           {{Op::ReduceProd}, lower_reduction<Opcode::Mul>},
           {{Op::ReduceMax}, lower_reduction<Opcode::Max>},
           {{Op::ReduceMin}, lower_reduction<Opcode::Min>},
           {{Op::ArgMax}, lower_arg_extreme<Opcode::Max>},
           {{Op::ArgMin}, lower_arg_extreme<Opcode::Min>},
           {{Op::CumSum}, lower_scan<Opcode::Add>},
           {{Op::CumProd}, lower_scan<Opcode::Mul>},
           {{Op::MatMul}, lower_matmul}}};
}

}  // namespace tgauge::loops
