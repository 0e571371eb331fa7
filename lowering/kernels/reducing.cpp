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

}  // namespace

void lower_reduction(KernelBuilder& kernel, Opcode combine) {
  const ReducedAxes reduced(kernel.call());
  kernel.fill([&](const Point& point) {
    Accumulator total(kernel, combine);
    kernel.loops(reduced.shape(), [&](const Point& term) {
      total.take(kernel.load(0, reduced.source(point, term)));
    });
    return total.value();
  });
}

void lower_arg_extreme(KernelBuilder& kernel, Opcode extreme) {
  const ReducedAxes reduced(kernel.call());
  const Opcode loses = kernel.op().flag("select_last_index") ? Opcode::LessOrEqual : Opcode::Less;
  kernel.fill([&](const Point& point) {
    const Expr best = kernel.local(identity_of(extreme, kernel.call().dtype()));
    Expr best_position = kernel.local(index(0));
    kernel.loops(reduced.shape(), [&](const Point& term) {
      const Expr x = kernel.local(kernel.load(0, reduced.source(point, term)));
      const Expr better = compute(loses, extreme == Opcode::Max ? Exprs{best, x} : Exprs{x, best});
      kernel.when_all({better}, [&] {
        kernel.assign(best, x);
        kernel.assign(best_position, term.front());
      });
    });
    return best_position;
  });
}

void lower_cumsum(KernelBuilder& kernel) {
  const int64_t axis = kernel.call().axis();
  const bool exclusive = kernel.op().flag("exclusive");
  Shape lines = kernel.result().shape;
  const int64_t length = std::exchange(lines[axis], 1);
  kernel.loops(lines, [&](Point point) {
    Accumulator sum(kernel, Opcode::Add);
    kernel.loop(length, [&](const Expr& step) {
      point[axis] = kernel.op().flag("reverse") ? index(length - 1) - step : step;
      if (exclusive) kernel.store(point, sum.value());
      sum.take(kernel.load(0, point));
      if (!exclusive) kernel.store(point, sum.value());
    });
  });
}

void lower_matmul(KernelBuilder& kernel) {
  const Call& call = kernel.call();
  const MatMulDims dims = matmul_dims(call.shape(0), call.shape(1));
  kernel.fill([&](const Point& point) {
    const Point batch(point.begin(), point.begin() + std::ssize(dims.batch));
    Point left = unbroadcast(batch, dims.left_batch);
    const Point right = unbroadcast(batch, dims.right_batch);
    // A vector operand gives the result no row, or no column.
    if (call.rank(0) > 1) left.push_back(point[batch.size()]);
    const Point column = call.rank(1) > 1 ? Point{point.back()} : Point{};

    Accumulator sum(kernel, Opcode::Add);
    kernel.loop(dims.depth, [&](const Expr& k) {
      sum.take_product(kernel.load(0, joined(left, {k})),
                       kernel.load(1, joined(joined(right, {k}), column)));
    });
    return sum.value();
  });
}

}  // namespace tgauge::loops
