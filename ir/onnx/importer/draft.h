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

  /// External data must lie in `folder`. It adds to `doubts`. That and `options` must outlive it.
  Draft(const ImportOptions& options, fs::path folder, Conventions conventions, Doubts& doubts)
      : options_(options), folder_(std::move(folder)), conventions_(conventions), doubts_(doubts) {}

  const Conventions& conventions() const { return conventions_; }
  Doubts& doubts() { return doubts_; }
  /// For a model that isn't valid, but whose meaning is plain.
  void note_flaw(std::string flaw) { flaw_ = std::move(flaw); }

  ValueId input(const TensorType& type, std::optional<Tensor> data, std::string name);
  ValueId constant(const TensorType& type, Elements elements, std::string name);
  ValueId constant(const Tensor& data, std::string name = {});
  ValueId constant(const onnx::TensorProto& tensor, std::string name);

  ValueIds add(Operation op, ValueIds operands, Naming naming);
  ValueId add(Op op, ValueIds operands, Attrs attrs = {}) {
    return add(Operation(op, std::move(attrs)), std::move(operands), {}).front();
  }

  const Graph& graph() const { return builder_.graph(); }
  /// A copy, since adding a node moves the graph's own types.
  TensorType type(ValueId id) const { return graph().type(id); }

  /// The elements of a shape-like value. The inputs that it depends on are thereby frozen, unless
  /// the model measures its data to get it. Then it is followed.
  Tensor known(ValueId id);
  /// The elements of a value that decides what the graph is, such as a condition.
  Tensor followed(ValueId id);
  /// The elements of any value. Inputs that have none are filled.
  Tensor value_of(ValueId id);
  /// Whether rounding could give a compiler another value. False also where that is costly to tell.
  bool may_tip(ValueId id);
  std::vector<Tensor> evaluate(const Graph& graph) const;

  /// The graph leaves out some of what the model says.
  void note_trace() { is_traced_ = true; }
  /// ONNX leaves open what the model gives from here on, and the graph is one reading of it.
  void assume_anything();
  /// The values that the graph takes for granted so far.
  const ValueIds& assumed() const { return assumed_; }
  /// The model's next output rests on those at these positions.
  void add_reliance(std::vector<size_t> positions) { reliance_.push_back(std::move(positions)); }
  /// Of the values that it has worked out so far.
  int64_t computed_bytes() const { return computed_bytes_; }
  /// Refuses a model whose loops pass the limit.
  void count_trip();

  struct Finished {
    Graph graph;
    ValueIds unbound_inputs;
    /// The inputs that the graph has lost, because only attributes needed them.
    std::vector<NamedTensor> frozen_inputs;
    std::string flaw;
    bool is_traced = false;
    std::shared_ptr<const Assumptions> assumptions;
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
    bool depends_on_input = false;
    /// Floats were computed on the way to it.
    bool is_rounded = false;
    /// A reduction or a selection lies on the way to it.
    bool is_measured = false;
  };

  ValueId add_leaf(const TensorType& type, Entry entry, std::string name);
  std::vector<size_t> nodes_to_evaluate(ValueId id, bool may_fill);
  Tensor computed(ValueId id, const std::vector<size_t>& nodes);
  /// The part that computes these values, whose leaves have all been loaded.
  Graph cone(const ValueIds& outputs);
  const Tensor& load(ValueId id);
  void evaluate(const Node& node);

  const ImportOptions& options_;
  fs::path folder_;
  Conventions conventions_;
  Doubts& doubts_;
  std::string flaw_;
  Builder builder_;
  std::vector<Entry> entries_;
  int64_t stored_bytes_ = 0;
  double evaluated_work_ = 0;
  double followed_work_ = 0;
  bool is_traced_ = false;
  ValueIds assumed_;
  std::vector<std::vector<size_t>> reliance_;
  int64_t computed_bytes_ = 0;
  int64_t trips_ = 0;
  int doubts_left_ = 64;
};

}  // namespace tgauge::importer
