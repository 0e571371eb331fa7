#pragma once

#include <string_view>
#include <vector>

#include "ir/graph/builder.h"

namespace tgauge {

/// A value of a graph under construction, with which nodes are written as formulas.
class Wire {
 public:
  /// An omitted operand.
  Wire() = default;
  Wire(Builder& builder, ValueId id) : builder_(&builder), id_(id) {}

  ValueId id() const { return id_; }
  Builder& builder() const { return *builder_; }
  explicit operator bool() const { return id_ != kOmitted; }

  // These return copies, since adding a node moves the graph's own types.
  TensorType type() const { return builder_->graph().type(id_); }
  Shape shape() const { return builder_->graph().type(id_).shape; }
  DType dtype() const { return builder_->graph().type(id_).dtype; }
  int64_t rank() const { return builder_->graph().type(id_).rank(); }

  /// The result of `op` on this value, then `others`.
  Wire then(Op op, const Wires& others = {}, Attrs attrs = {}) const;

  Wire constant(Tensor data) const { return {*builder_, builder_->constant(std::move(data))}; }
  /// A scalar of this value's dtype. One that the dtype can't hold is cast from f64, so that the
  /// reference encloses the true number.
  Wire scalar(double value) const { return numbers({}, {value}); }
  Wire numbers(Shape shape, const Reals& values) const;

  /// A vector of i64.
  Wire integers(const Ints& values) const { return constant(Tensor::from_ints(values)); }
  /// 0, 1, ... in i64, shaped to broadcast along `axis` of a tensor of `rank`.
  Wire positions(int64_t count, int64_t axis = 0, int64_t rank = 1) const;
  Wire zeros(const Shape& shape) const { return scalar(0).expand(shape); }

  // These add no node where nothing changes.
  Wire cast(DType dtype) const;
  Wire reshape(const Shape& shape) const;
  Wire expand(const Shape& shape) const;

  Wire transpose(Ints perm) const;
  Wire slice(int64_t axis, int64_t start, int64_t end) const;
  Wire gather(int64_t axis, const Wire& indices) const {
    return then(Op::Gather, {indices}, {{"axis", axis}});
  }
  /// Puts the axis `from` in the place `to`.
  Wire move_axis(int64_t from, int64_t to) const;
  /// Swaps the last two axes.
  Wire flipped() const { return move_axis(rank() - 1, rank() - 2); }
  Wire matmul(const Wire& right) const { return then(Op::MatMul, {right}); }
  /// An empty list of axes reduces nothing.
  Wire reduce(Op op, Ints axes, bool keep_dims = true) const;
  /// Shapes a vector to broadcast along `axis` of a tensor of `rank`.
  Wire along(int64_t axis, int64_t rank) const;

 private:
  Builder* builder_ = nullptr;
  ValueId id_ = kOmitted;
};

inline Wire operator-(const Wire& a) { return a.then(Op::Neg); }
inline Wire operator+(const Wire& a, const Wire& b) { return a.then(Op::Add, {b}); }
inline Wire operator-(const Wire& a, const Wire& b) { return a.then(Op::Sub, {b}); }
inline Wire operator*(const Wire& a, const Wire& b) { return a.then(Op::Mul, {b}); }
inline Wire operator/(const Wire& a, const Wire& b) { return a.then(Op::Div, {b}); }
inline Wire operator<(const Wire& a, const Wire& b) { return a.then(Op::Less, {b}); }
inline Wire operator+(const Wire& a, double b) { return a + a.scalar(b); }
inline Wire operator-(const Wire& a, double b) { return a - a.scalar(b); }
inline Wire operator*(const Wire& a, double b) { return a * a.scalar(b); }
inline Wire operator/(const Wire& a, double b) { return a / a.scalar(b); }
inline Wire operator/(double a, const Wire& b) { return b.scalar(a) / b; }
inline Wire operator<(const Wire& a, double b) { return a < a.scalar(b); }
inline Wire operator>(const Wire& a, double b) { return a.scalar(b) < a; }
inline Wire operator<=(const Wire& a, const Wire& b) { return a.then(Op::LessOrEqual, {b}); }
inline Wire operator&(const Wire& a, const Wire& b) { return a.then(Op::And, {b}); }
inline Wire operator|(const Wire& a, const Wire& b) { return a.then(Op::Or, {b}); }
inline Wire operator~(const Wire& a) { return a.then(Op::Not); }

inline Wire equal(const Wire& a, const Wire& b) { return a.then(Op::Equal, {b}); }
inline Wire equal(const Wire& a, double b) { return equal(a, a.scalar(b)); }
/// `a + b`, or `a` if `b` is omitted.
inline Wire plus_any(const Wire& a, const Wire& b) { return b ? a + b : a; }
/// Leaves out the parts that are omitted.
Wire concat(Wires parts, int64_t axis);

inline Wire where(const Wire& condition, const Wire& yes, const Wire& no) {
  return condition.then(Op::Where, {yes, no});
}
inline Wire at_least(const Wire& x, double bound) { return x.then(Op::Max, {x.scalar(bound)}); }
inline Wire at_most(const Wire& x, double bound) { return x.then(Op::Min, {x.scalar(bound)}); }
inline Wire clamped(const Wire& x, double least, double most) {
  return at_most(at_least(x, least), most);
}

/// What a composite's `expand` is given: the call, and its operands as wires.
class Expansion : public Call {
 public:
  Expansion(const Call& call, Wires operands) : Call(call), operands_(std::move(operands)) {}

  /// An omitted operand is a false wire.
  Wire operator[](int64_t operand) const { return has(operand) ? operands_[operand] : Wire(); }
  /// The type of the composite's first result.
  TensorType result() const { return op.def().infer(*this).front(); }

 private:
  Wires operands_;
};

/// A composite node spelled out one level deep. The inputs stand for the operands that are given.
Graph expansion_of(const Graph& graph, const Node& node);

/// A graph whose output is what the op's `count` gives for these operands, of which omitted ones
/// are `nullopt`.
Graph count_of(const Operation& op, const std::vector<std::optional<Tensor>>& operands);

}  // namespace tgauge
