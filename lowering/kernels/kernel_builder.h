#pragma once

#include <functional>

#include "ir/graph/graph.h"
#include "lowering/loops/program.h"
#include "lowering/options.h"

namespace tgauge::loops {

/// One index for each axis of a tensor.
using Point = Exprs;

constexpr BufferId buffer_of(ValueId id) { return static_cast<BufferId>(id); }

/// `front`, then `back`.
Point joined(Point front, const Point& back);

/// The element of a tensor of `shape` that broadcasting puts at `point`.
Point unbroadcast(const Point& point, const Shape& shape);

/// Writes the kernel of one node. Statements go into the innermost loop or branch that is open.
class KernelBuilder {
 public:
  KernelBuilder(const Graph& graph, NodeId node, const LoweringOptions& options);

  const Call& call() const { return call_; }
  const Operation& op() const { return node_.op; }
  Primitive primitive() const { return *op().def().primitive; }
  const TensorType& result() const { return graph_.type(node_.results.front()); }
  const LoweringOptions& options() const { return options_; }

  /// A constant whose elements are all the same becomes a literal.
  Expr load(int64_t operand, Point point) const;
  Expr load_result(Point point) const;
  void store(Point point, Expr value);

  /// A new local that starts as `value`.
  Expr local(Expr value);
  void assign(const Expr& local, Expr value);

  /// Makes no loop for an extent of 0 or 1.
  void loop(int64_t extent, const std::function<void(const Expr&)>& body);
  /// Visits the points of `shape` in row-major order.
  void loops(const Shape& shape, const std::function<void(const Point&)>& body);
  /// Makes no branch if there are no conditions.
  void when_all(const Exprs& conditions, const std::function<void()>& body);

  /// Stores `element(point)` at every point of the result.
  void fill(const std::function<Expr(const Point&)>& element);

  Kernel finish() && { return std::move(kernel_); }

 private:
  Block block_of(const std::function<void()>& body);

  const Graph& graph_;
  NodeId id_;
  const Node& node_;
  Call call_;
  const LoweringOptions& options_;
  /// Its body is the block that is being written.
  Kernel kernel_;
  uint32_t next_loop_ = 0;
};

}  // namespace tgauge::loops
