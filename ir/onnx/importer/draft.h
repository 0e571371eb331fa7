#pragma once

#include <onnx/onnx_pb.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "ir/graph/builder.h"
#include "ir/onnx/import.h"
#include "ir/onnx/importer/conventions.h"

namespace tgauge::importer {

/// A model's graph while it is being read. Its inputs and constants are only types at first, so
/// that an oversized or malformed model is refused before their elements take any memory.
class Draft {
 public:
  using Elements = std::function<Tensor()>;

  /// External data must lie in `folder`. It adds to `doubts`, which must outlive it.
  Draft(Evaluator evaluate, fs::path folder, Conventions conventions, Doubts& doubts)
      : evaluate_(std::move(evaluate)),
        folder_(std::move(folder)),
        conventions_(conventions),
        doubts_(doubts) {}

  const Conventions& conventions() const { return conventions_; }
  Doubts& doubts() { return doubts_; }
  /// For a model that isn't valid, but whose meaning is plain.
  void note_flaw(std::string flaw) { flaw_ = std::move(flaw); }

  ValueId input(const TensorType& type, std::optional<Tensor> data, std::string name);
  ValueId constant(const TensorType& type, Elements elements, std::string name);
  ValueId constant(const Tensor& data, std::string name = {});
  /// `tensor` must outlive the draft.
  ValueId constant(const onnx::TensorProto& tensor, std::string name);

  ValueIds add(Operation op, ValueIds operands, Naming naming);
  ValueId add(Op op, ValueIds operands, Attrs attrs = {}) {
    return add(Operation(op, std::move(attrs)), std::move(operands), {}).front();
  }

  const Graph& graph() const { return builder_.graph(); }
  /// A copy, since adding a node moves the graph's own types.
  TensorType type(ValueId id) const { return graph().type(id); }

  /// The elements of a shape-like value. The inputs that it depends on are thereby frozen.
  Tensor known(ValueId id);

  struct Finished {
    Graph graph;
    ValueIds unbound_inputs;
    /// The inputs that the graph has lost, because only attributes needed them.
    std::vector<NamedTensor> frozen_inputs;
    std::string flaw;
  };

  /// The part that computes `outputs`, with its elements.
  Finished finish(const ValueIds& outputs) &&;

 private:
  /// What the draft knows of a value beyond its type.
  struct Entry {
    Role role = Role::Result;
    /// Empty for a result, and for an input without values.
    Elements elements;
    std::optional<Tensor> known;
  };

  ValueId add_leaf(const TensorType& type, Entry entry, std::string name);
  std::vector<size_t> nodes_to_evaluate(ValueId id) const;
  const Tensor& load(ValueId id);
  void evaluate(const Node& node);

  Evaluator evaluate_;
  fs::path folder_;
  Conventions conventions_;
  Doubts& doubts_;
  std::string flaw_;
  Builder builder_;
  std::vector<Entry> entries_;
  int64_t stored_bytes_ = 0;
  double evaluated_work_ = 0;
};

}  // namespace tgauge::importer
