#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "fuzz/generator/plan.h"
#include "fuzz/generator/quality.h"
#include "ir/case/case.h"
#include "ir/graph/wire.h"
#include "reference/reference.h"

namespace tgauge {

/// What a rule needs of an operand.
struct Need {
  DTypeSet dtypes = kAnyDType;
  int64_t min_rank = 0;
  int64_t max_rank = 6;
  Domain domain = Domain::Any;
  /// Needs more than its rank of a shape.
  bool (*fits)(const Shape&) = nullptr;
  bool may_be_empty = false;
  /// Makes a fresh shape fit, where few would by chance.
  void (*adapt)(Choices&, Shape&) = nullptr;
};

/// Where an attempt looks for operands. Later ones give up depth, and then quality, to get the op
/// in.
enum class Tactic : uint8_t { Deep, Shallow, Fresh, Lenient };

/// A graph under construction, with the enclosures of its values. Rules add nodes to it.
class Draft {
 public:
  Draft(Choices& choices, const Policy& policy, Plan plan);

  const Plan& plan() const { return plan_; }
  const Policy& policy() const { return policy_; }
  const Graph& graph() const { return builder_.graph(); }
  int64_t nodes_left() const { return plan_.nodes - std::ssize(graph().nodes()); }
  /// Changes the plan to `more` nodes than there are, and at least one in all.
  void end_after(int64_t more) {
    plan_.nodes = std::max<int64_t>(std::ssize(graph().nodes()) + more, 1);
  }
  /// The dtypes of the values that can be operands, and the case's own.
  DTypeSet live_dtypes() const { return live_dtypes_; }
  /// The most elements that a result may have.
  int64_t room() const { return (2 * plan_.tensor_size) + 32; }
  /// The most scalar operations that a node may take.
  int64_t most_work() const { return 4096 + ((plan_.is_tiled ? 100 : 12) * room()); }
  /// Whether one more node of `op` may come before the one that a rule is making.
  bool may_prepare_with(Op op, DType dtype) const;
  /// The dtypes that `op` may have in this case.
  DTypeSet dtypes_of(const OpDef& op) const {
    return op.origin == OpOrigin::Own || !op.domain.empty() ? plan_.profile.dtypes
                                                            : plan_.profile.dtypes_of(op);
  }

  /// Runs `rule`, and keeps its nodes if they are legal, defined and informative.
  bool attempt(Tactic tactic, const std::function<void()>& rule);

  /// A value of the graph, one made from such a value, or else a new input.
  Wire operand(const OpDef& op, Need need = {});
  /// Makes `id` the next operand, whether it suits or not.
  void continue_from(ValueId id) { forced_operand_ = id; }
  /// A second operand that broadcasts with `x`: itself, another value, or a new one.
  Wire partner(const Wire& x, Domain domain = Domain::Any);
  /// A value of the graph that has just this type, or else a new input or constant.
  Wire exactly(const TensorType& type, Domain domain = Domain::Any);
  /// A new constant, or now and then an input.
  Wire parameter(const TensorType& type, Domain domain = Domain::Any);
  Wire parameter(Tensor data);
  Wire constant(Tensor data) { return wire(builder_.constant(std::move(data))); }
  Wire input(Tensor data) { return wire(builder_.input(std::move(data))); }
  Tensor data(const TensorType& type, Domain domain = Domain::Any);
  /// A new dim of at most `limit`, such as the columns of a product.
  int64_t dim(int64_t limit);
  /// A constant that optimisers treat specially, which broadcasts with `x`.
  Wire notable(const Wire& x, Domain domain = Domain::Any);
  /// A shape that broadcasts to `shape`.
  Shape part_of(const Shape& shape);
  /// One of the axes, sometimes counted from the back.
  int64_t written(int64_t axis, int64_t rank) {
    return plan_.opset >= 11 && choose.chance(0.3) ? axis - rank : axis;
  }
  int64_t any_axis(const Wire& x) { return written(choose.below(x.rank()), x.rank()); }

  /// The position of a flag's or a choice's value among `count`: from the variant, if there is one.
  int64_t option(int64_t count);
  void set_variant(std::optional<uint64_t> variant) { variant_ = variant; }

  Builder& builder() { return builder_; }
  Wire wire(ValueId id) { return {builder_, id}; }
  /// Forgets the values from `first_value` on, which the current attempt has made.
  void take_back(size_t first_value);
  /// Makes a value an output although it has a use, if this case may.
  bool expose(const Wire& x);

  /// A value of the graph for which `wanted` holds, or a false wire.
  Wire existing(const std::function<bool(const TensorType&, const Summary&)>& wanted);

  /// The graph with its unused results as outputs, and their enclosures.
  std::pair<Graph, Expectations> finish() &&;

  Choices& choose;

 private:
  struct Entry {
    ValueId id;
    Summary summary;
    bool used = false;
    /// An output on which nothing is built.
    bool dead_end = false;
  };

  Wire prepared(DTypeSet dtypes, const Need& need);
  Wire fresh(DTypeSet dtypes, const Need& need);
  bool is_allowed(size_t first_node) const;
  bool accept(size_t first_value, size_t first_node);

  const Policy& policy_;
  Plan plan_;
  Builder builder_;
  GrowingEvaluation evaluation_;
  std::vector<Entry> pool_;
  DTypeSet live_dtypes_;
  Tactic tactic_ = Tactic::Deep;
  ValueId forced_operand_ = kOmitted;
  std::optional<uint64_t> variant_;
  ValueIds exposed_;
  std::vector<std::pair<Tensor, Domain>> drawn_;
};

}  // namespace tgauge
