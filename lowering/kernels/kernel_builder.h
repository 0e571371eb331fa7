#pragma once

#include <functional>

#include "ir/graph/graph.h"
#include "lowering/loops/program.h"
#include "lowering/options.h"

namespace tgauge::loops {

/// One index for each axis of a tensor.
using Point = Exprs;

/// `front`, then `back`.
Point joined(Point front, const Point& back);

/// The element of a tensor of `shape` that broadcasting puts at `point`.
Point unbroadcast(const Point& point, const Shape& shape);

/// Writes the kernel of one node. Statements go into the innermost loop or branch that is open.
class KernelBuilder {
 public:
  /// `buffers` has the buffer of each value, by id.
  KernelBuilder(const Graph& graph, const Node& node, const std::vector<BufferId>& buffers,
                Program& program, const LoweringOptions& options);

  const Call& call() const { return call_; }
  const Operation& op() const { return node_.op; }
  Op primitive() const { return *op().def().primitive; }
  const TensorType& result() const { return graph_.type(node_.results.front()); }
  BufferId result_buffer() const { return buffers_[index_of(node_.results.front())]; }
  std::vector<BufferId> operand_buffers() const { return buffers_of(node_.operands); }
  std::vector<BufferId> result_buffers() const { return buffers_of(node_.results); }
  Program& program() { return program_; }
  const LoweringOptions& options() const { return options_; }

  /// A buffer for values on the way, named after the result.
  BufferId temporary(std::string_view suffix, const TensorType& type);

  /// A constant whose elements are all the same becomes a literal.
  Expr load(int64_t operand, Point point) const;
  Expr load(BufferId buffer, Point point) const { return program_.load(buffer, std::move(point)); }
  void add(Store store) { block_.push_back({std::move(store)}); }
  void store(Point point, Expr value) {
    add({{result_buffer(), std::move(point)}, std::move(value)});
  }

  /// Visits the points of `shape` in row-major order. Loops over the result's axes have the prefix
  /// "i", and others "r".
  void loops(std::string_view prefix, const Shape& shape,
             const std::function<void(const Point&)>& body);
  /// Makes no branch if there are no conditions.
  void when_all(const Exprs& conditions, const std::function<void()>& body);

  /// Stores `element(point)` at every point of the result.
  void fill(const std::function<Expr(const Point&)>& element);

  /// Adds loops that are a user's own.
  void add_loop_program(Block statements);

  Kernel finish() &&;

 private:
  std::vector<BufferId> buffers_of(const ValueIds& ids) const;
  Block block_of(const std::function<void()>& body);

  const Graph& graph_;
  const Node& node_;
  Call call_;
  const std::vector<BufferId>& buffers_;
  Program& program_;
  const LoweringOptions& options_;
  /// The one that is being written.
  Block block_;
  bool holds_loop_program_ = false;
};

}  // namespace tgauge::loops
