#include "lowering/gradients/backward.h"

#include <algorithm>

#include "ir/base/error.h"
#include "ir/graph/gradient.h"
#include "ir/graph/rewriter.h"
#include "lowering/gradients/rules.h"

namespace tgauge {
namespace {

using namespace gradients;
using routine::Kind;

/// Past this many nodes in a row a value is stored all the same, or the work would be quadratic.
constexpr int kLongestRecomputation = 32;
/// What is computed again serves the backward pass of so many nodes, and is then let go.
constexpr int kNodesSharingRecomputation = 8;

Store store_of(const Node& gradient) {
  const std::string& name = gradient.op.choice("store");
  if (name == "all") return Store::All;
  return name == "none" ? Store::None : Store::Selective;
}

/// Those that cost about as much as reading their result would.
bool is_cheap(const Node& node) {
  const Family family = node.op.def().family;
  return family == Family::Movement ||
         (family == Family::Elementwise && !function_for(node.op.id()));
}

class Differentiation {
 public:
  Differentiation(const Graph& graph, const Node& gradient, Fault fault)
      : graph_(graph),
        gradient_(gradient),
        wanted_(gradient),
        store_(store_of(gradient)),
        fault_(fault),
        varies_(varying_values(graph, wanted_)),
        chain_lengths_(varies_.size()),
        gradients_(varies_.size()),
        rewriter_(graph),
        builder_(rewriter_.builder()) {}

  Graph run() && {
    rewriter_.keep_inputs();
    for (const Node& node : graph_.nodes()) {
      if (&node == &gradient_) {
        add_backward_pass(node);
      } else {
        !node.op.bodies().empty() && matters(node) ? add_recording(node) : rewriter_.copy(node);
        choose_storage(node);
      }
    }
    return pruned(std::move(rewriter_).finish(), UnusedInputs::Keep);
  }

 private:
  /// A loop program's passes, and its stored values by their numbers in those.
  struct Recording {
    Passes passes;
    std::map<size_t, Wire> tapes;
  };

  bool varies(ValueId id) const { return id != kOmitted && varies_[index_of(id)]; }

  bool matters(const Node& node) const {
    return std::ranges::any_of(node.results, [&](ValueId id) { return varies(id); });
  }

  void choose_storage(const Node& node) {
    if (store_ == Store::All || (store_ == Store::Selective && !is_cheap(node))) return;
    int length = 1;
    for (const ValueId id : node.operands) {
      if (id != kOmitted) length = std::max(length, chain_lengths_[index_of(id)] + 1);
    }
    for (const ValueId id : node.results) {
      if (length <= kLongestRecomputation && std::ranges::count(graph_.outputs(), id) == 0)
        chain_lengths_[index_of(id)] = length;
    }
  }

  void add_recording(const Node& node) {
    const auto varying = [&](Kind kind, const ValueIds& values) {
      const Ids all = node.op.program().tensors_of(kind);
      Ids chosen;
      for (size_t i = 0; i < all.size(); ++i) {
        if (varies(values[i])) chosen.push_back(all[i]);
      }
      return chosen;
    };
    Recording& own = recordings_[&node];
    own.passes = differentiated(node.op.program(), varying(Kind::In, node.operands),
                                varying(Kind::Out, node.results), store_, fault_);
    const ValueIds results = builder_.add(Operation(own.passes.forward), rewriter_[node.operands]);
    const Ids outs = own.passes.forward.tensors_of(Kind::Out);
    rewriter_.replace(node.results, results);
    for (size_t i = 0; i < results.size(); ++i) {
      const bool is_tape = i >= node.results.size();
      const std::string& name = graph_.value(node.results[is_tape ? 0 : i]).name;
      builder_.rename(results[i],
                      is_tape ? name + "." + own.passes.forward.tensors[outs[i]].name : name);
      if (is_tape) own.tapes[outs[i]] = {builder_, results[i]};
    }
  }

  /// A value of the forward pass, as the backward pass gets it.
  Wire value(ValueId id) {
    if (id == kOmitted || chain_lengths_[index_of(id)] == 0) return {builder_, rewriter_[id]};
    if (!recomputed_.contains(id)) {
      const Node& node = *graph_.producer(id);
      ValueIds operands;
      for (const ValueId operand : node.operands) operands.push_back(value(operand).id());
      const ValueIds results = builder_.add(node.op, operands);
      for (size_t i = 0; i < results.size(); ++i) recomputed_[node.results[i]] = results[i];
    }
    return {builder_, recomputed_.at(id)};
  }

  void add_to_gradient(ValueId id, const Wire& part) {
    if (!part || !varies(id)) return;
    Wire& sum = gradients_[index_of(id)];
    sum = sum ? sum + part : part;
  }

  Wire gradient_or_zeros(ValueId id) {
    if (const Wire& found = gradients_[index_of(id)]) return found;
    const TensorType& type = graph_.type(id);
    return Wire(builder_, builder_.constant(Tensor::scalar(type.dtype, 0))).expand(type.shape);
  }

  void pull_back_primitive(const Node& node) {
    const Wire gradient = gradients_[index_of(node.results.front())];
    if (!gradient) return;
    const Call call = graph_.call(node);
    Forward forward{call, {}, value(node.results.front()), {}, fault_};
    for (const ValueId id : node.operands) {
      forward.operands.push_back(value(id));
      forward.varies.push_back(varies(id));
    }
    const Wires parts = pull_back(forward, gradient);
    for (size_t k = 0; k < parts.size(); ++k) add_to_gradient(node.operands[k], parts[k]);
  }

  void pull_back_routine(const Node& node) {
    auto [passes, given] = std::move(recordings_.at(&node));
    const Ids ins = passes.forward.tensors_of(Kind::In);
    const Ids outs = passes.forward.tensors_of(Kind::Out);
    ValueIds varying;
    for (size_t i = 0; i < ins.size(); ++i) {
      given[ins[i]] = value(node.operands[i]);
      if (varies(node.operands[i])) varying.push_back(node.operands[i]);
    }
    for (size_t i = 0; i < node.results.size(); ++i) {
      given[outs[i]] = value(node.results[i]);
      if (passes.seeds.contains(outs[i]))
        given[passes.seeds.at(outs[i])] = gradient_or_zeros(node.results[i]);
    }
    const Wires parts = add_backward(passes.backward, given);
    for (size_t i = 0; i < parts.size(); ++i) add_to_gradient(varying[i], parts[i]);
  }

  void name_since(size_t first, ValueId served) {
    const std::vector<Value>& values = builder_.graph().values();
    for (size_t id = first; id < values.size(); ++id) {
      if (values[id].role != Role::Result) continue;
      builder_.rename(static_cast<ValueId>(id),
                      fmt::format("{}.back.{}", graph_.value(served).name, id - first));
    }
  }

  void add_backward_pass(const Node& gradient) {
    const size_t first_of_pass = builder_.graph().values().size();
    for (size_t i = 0; i < wanted_.values.size(); ++i)
      add_to_gradient(wanted_.values[i], {builder_, rewriter_[wanted_.seeds[i]]});
    int done = 0;
    for (size_t position = &gradient - graph_.nodes().data(); position-- > 0;) {
      const Node& node = graph_.nodes()[position];
      if (!matters(node)) continue;
      if (done++ % kNodesSharingRecomputation == 0) recomputed_.clear();
      const size_t first = builder_.graph().values().size();
      recordings_.contains(&node) ? pull_back_routine(node) : pull_back_primitive(node);
      name_since(first, node.results.front());
    }
    for (size_t i = 0; i < wanted_.inputs.size(); ++i) {
      const ValueId found = gradient_or_zeros(wanted_.inputs[i]).id();
      if (index_of(found) >= first_of_pass && builder_.graph().producer(found) != nullptr)
        builder_.rename(found, graph_.value(gradient.results[i]).name);
      rewriter_.replace(gradient.results[i], found);
    }
  }

  const Graph& graph_;
  const Node& gradient_;
  GradientOperands wanted_;
  Store store_;
  Fault fault_;
  // By the id in the old graph.
  std::vector<bool> varies_;
  /// How many nodes in a row it takes to compute it again. It is 0 for one that is stored.
  std::vector<int> chain_lengths_;
  Wires gradients_;
  std::map<ValueId, ValueId> recomputed_;
  std::map<const Node*, Recording> recordings_;
  Rewriter rewriter_;
  Builder& builder_;
};

}  // namespace

Graph differentiated(const Graph& graph, const LoweringOptions& options) {
  if (!options.enables(kDifferentiation)) unsupported("a gradient needs the stage `gradients`");
  options.note(kDifferentiation);
  return Differentiation(graph, *gradient_node(graph), options.fault).run();
}

}  // namespace tgauge
