#pragma once

#include "fuzz/rules/rules.h"

namespace tgauge::rules {

/// Helps a rule make one node of an op that has many operands. ONNX doesn't say what such ops make
/// of a NaN or an infinity, so they get ordinary values in every mode.
class Layer {
 public:
  Layer(Draft& draft, const OpDef& op, const Need& need);

  /// An operand of the first one's dtype.
  Wire weights(const Shape& shape, Domain domain = Domain::Any) const;
  Wire maybe_weights(const Shape& shape) const {
    return choose.chance(0.5) ? weights(shape) : Wire();
  }
  /// Multiples of `step` from `least` to `most` steps.
  Wire steps(const Shape& shape, int64_t least, int64_t most, double step) const;
  Wire integers(DType dtype, const Shape& shape, int64_t least, int64_t most) const;
  /// A number that divides `total`.
  int64_t divisor(int64_t total) const;
  bool has_opset(int opset) const { return draft_.plan().opset >= opset; }

  /// Gives each of these flags or choices any of its values, now and then.
  void vary(const Names& names);
  /// Gives the attribute one of these values, now and then, if the case's opset has it.
  void maybe(const std::string& name, const std::vector<Attr>& values);

  /// Adds the node, with `x` before these operands, and with up to `most_results` results.
  void add(const Wires& others, int64_t most_results = 1) const {
    add_all(others, op_.optional_results ? choose.between(1, most_results) : most_results);
  }
  void add_all(const Wires& others, int64_t results) const;

  Choices& choose;
  Wire x;
  Shape dims;
  Attrs attrs;

 private:
  Draft& draft_;
  const OpDef& op_;
};

inline Need of_rank(int64_t least, int64_t most) { return {.min_rank = least, .max_rank = most}; }
inline Need of_rank(int64_t rank) { return of_rank(rank, rank); }

}  // namespace tgauge::rules
