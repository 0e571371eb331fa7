#include "ir/onnx/importer/graph_reader.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "ir/base/error.h"
#include "ir/base/limits.h"
#include "ir/graph/ordering.h"
#include "ir/graph/printer.h"
#include "ir/onnx/importer/functions.h"
#include "ir/onnx/importer/item.h"
#include "ir/onnx/importer/reliance.h"
#include "ir/onnx/importer/translation.h"
#include "ir/onnx/proto/nodes.h"

namespace tgauge::importer {
namespace {

using proto::is_default_domain;

StepRule find_step(const onnx::NodeProto& node) {
  if (!is_default_domain(node.domain())) return nullptr;
  const StepRule rule = find_control_flow(node.op_type());
  return rule != nullptr ? rule : find_sequence_op(node.op_type());
}

bool has_meaning(const onnx::NodeProto& node) {
  return find_step(node) != nullptr ||
         (can_translate(name_of(node)) && node.op_type().find('.') == std::string::npos);
}

template <class Message>
int64_t default_opset(const Message& owner) {
  int64_t opset = 0;
  for (const onnx::OperatorSetIdProto& entry : owner.opset_import()) {
    if (is_default_domain(entry.domain())) opset = std::max(opset, entry.version());
  }
  return opset;
}

/// Such a node would be read as ONNX's op, and a compiler might run the function.
void refuse_redefined_ops(const onnx::ModelProto& model) {
  if (model.functions().empty()) return;
  proto::each_node(model, [&](const onnx::NodeProto& node) {
    const auto defines_it = [&](const onnx::FunctionProto& function) {
      return function.name() == node.op_type() &&
             (function.domain() == node.domain() ||
              (is_default_domain(function.domain()) && is_default_domain(node.domain())));
    };
    if (has_meaning(node) && std::ranges::any_of(model.functions(), defines_it)) {
      unsupported(
          "a function of the model that redefines the op {} is not supported; inline it with "
          "onnx.inliner",
          in_quotes(node.op_type()));
    }
  });
}

/// Reads the main graph, or one call of a subgraph or a function.
class GraphReader {
 public:
  /// What all readers of a model share.
  struct Whole {
    const onnx::ModelProto& model;
    const Observations& opaque;
    Draft& draft;
    Reliance reliance{draft};
    int64_t nodes_read = 0;
  };

  /// A subgraph also sees the names of `outer`.
  GraphReader(Whole& whole, int opset, int depth = 0, const GraphReader* outer = nullptr)
      : whole_(whole), draft_(whole.draft), opset_(opset), depth_(depth), outer_(outer) {
    require(depth <= limits::kNesting, "subgraphs and functions are nested past the limit of {}",
            limits::kNesting);
  }

  void read_inputs(const std::vector<BoundInput>& inputs) {
    for (const BoundInput& input : inputs) {
      at_place("input " + in_quotes(input.name),
               [&] { define(input.name, draft_.input(input.type, input.data, input.name)); });
    }
  }

  /// An input that is defined already takes the place of its initializer.
  void read_body(const onnx::GraphProto& graph) {
    std::unordered_set<std::string_view> overridden;
    for (const auto& [name, item] : items_) overridden.insert(name);
    for (const onnx::TensorProto& tensor : graph.initializer()) {
      if (overridden.contains(tensor.name())) continue;
      at_place("initializer " + in_quotes(tensor.name()), [&] {
        define(tensor.name(), draft_.constant(tensor, depth_ == 0 ? tensor.name() : ""));
      });
    }
    std::vector<NodeLinks> links;
    for (const onnx::NodeProto& node : graph.node())
      links.push_back({proto::reads_of(node), {node.output().begin(), node.output().end()}});
    for (const size_t position : runnable_order(links)) {
      const int at = static_cast<int>(position);
      const onnx::NodeProto& node = graph.node(at);
      try {
        at_place(describe_node(position, node.op_type(), node.name()),
                 [&] { read_node(node, at); });
      } catch (const UnsupportedError& error) {
        throw UnsupportedNode(error.what(), at);
      }
    }
  }

  ValueId read_output(const onnx::ValueInfoProto& output) {
    require_tensor(output);
    draft_.add_reliance(whole_.reliance.of(output.name()));
    ValueId id = tensor_in(look_up(output.name()));
    check_declared_type(output, draft_.type(id), "the graph gives it");
    // A folded Dropout has left the value under another name.
    if (draft_.graph().value(id).name != output.name()) {
      id = named(id, output.name());
      items_[output.name()] = id;
    }
    return id;
  }

 private:
  void define(std::string_view name, Item item) {
    require(!name.empty(), "a name can't be empty");
    if (!items_.emplace(name, std::move(item)).second) {
      reject("{} is defined twice; give each value its own name", in_quotes(name));
    }
  }

  const Item& look_up(std::string_view name) const {
    for (const GraphReader* scope = this; scope != nullptr; scope = scope->outer_) {
      if (const auto found = scope->items_.find(name); found != scope->items_.end())
        return found->second;
    }
    reject("nothing defines {}; add it as an input, an initializer or a node's output",
           in_quotes(name));
  }

  ValueId named(ValueId id, const std::string& name) {
    return draft_.add(Operation(Op::Identity), {id}, {{name}}).front();
  }

  Items call(const onnx::GraphProto& body, Items arguments, int opset, const GraphReader* outer) {
    require(std::ssize(arguments) <= body.input_size(), "it takes {}, but is given {}",
            counted(body.input_size(), "input"), arguments.size());
    GraphReader inner(whole_, opset, depth_ + 1, outer);
    for (int i = 0; i < std::ssize(arguments); ++i) {
      compare_with_declaration(body.input(i), arguments[i]);
      inner.define(body.input(i).name(), std::move(arguments[i]));
    }
    inner.read_body(body);
    Items results;
    for (const onnx::ValueInfoProto& output : body.output()) {
      results.push_back(inner.look_up(output.name()));
      compare_with_declaration(output, results.back());
    }
    return results;
  }

  /// Runtimes often overlook a subgraph's wrong declaration, but they may rely on it.
  void compare_with_declaration(const onnx::ValueInfoProto& declared, const Item& item) {
    const auto* id = std::get_if<ValueId>(&item);
    if (id == nullptr || !declared.type().has_tensor_type()) return;
    try {
      check_declared_type(declared, draft_.type(*id), "the graph gives it");
    } catch (const InputError& error) {
      draft_.note_flaw(
          fmt::format("{} of a subgraph: {}", in_quotes(declared.name()), error.what()));
    }
  }

  /// Returns `nullopt` for a node that goes into the graph.
  std::optional<Items> carried_out(const onnx::NodeProto& node, Items operands) {
    if (const StepRule rule = find_step(node)) {
      draft_.note_trace();
      return rule({node, std::move(operands), opset_, draft_,
                   [&](const onnx::GraphProto& body, Items given) {
                     return call(body, std::move(given), opset_, this);
                   }});
    }
    if (const onnx::FunctionProto* function = called_function(whole_.model, node)) {
      draft_.note_trace();
      operands.resize(std::max<size_t>(operands.size(), function->input_size()));
      const int64_t own = std::min<int64_t>(default_opset(*function), limits::kNewestOpset);
      return call(body_for(*function, node), std::move(operands),
                  own > 0 ? static_cast<int>(own) : opset_, nullptr);
    }
    if (name_of(node) == "Identity" && operands.size() == 1 && !node.input(0).empty() &&
        !std::holds_alternative<ValueId>(operands[0]))
      return operands;
    return std::nullopt;
  }

  ValueIds added(const onnx::NodeProto& node, const Items& operands, int position) {
    ValueIds ids;
    for (const Item& item : operands) ids.push_back(is_nothing(item) ? kOmitted : tensor_in(item));
    if (depth_ == 0 && whole_.opaque.contains(position))
      return add_opaque(whole_.model, node, ids, whole_.opaque.at(position), draft_);
    if (!has_meaning(node)) unsupported("the op {} is not supported", in_quotes(name_of(node)));
    ModelNode own(node, std::move(ids), opset_);
    // A subgraph's names come again in each trip.
    for (std::string& name : own.naming.results) {
      if (depth_ > 0 && !name.empty()) name += fmt::format("@{}", whole_.nodes_read);
    }
    return translate(std::move(own), draft_);
  }

  void read_node(const onnx::NodeProto& node, int position) {
    require(++whole_.nodes_read <= 4 * limits::kNodes,
            "the model unrolls to more than the limit of {} nodes; use fewer steps",
            limits::kNodes);
    Items operands;
    for (const std::string& name : node.input())
      operands.push_back(name.empty() ? Item() : look_up(name));
    Items results;
    if (std::optional<Items> own = carried_out(node, operands)) {
      results = std::move(*own);
      require(std::ssize(results) >= node.output_size(), "it has only {}",
              counted(std::ssize(results), "output"));
      results.resize(node.output_size());
      if (depth_ == 0) whole_.reliance.note(node, operands, results);
      for (int i = 0; i < node.output_size() && depth_ == 0; ++i) {
        if (const auto* id = std::get_if<ValueId>(&results[i]))
          results[i] = named(*id, node.output(i));
      }
    } else {
      for (const ValueId id : added(node, operands, position)) results.emplace_back(id);
      if (depth_ == 0) whole_.reliance.note(node, operands, {});
    }
    for (int i = 0; i < std::ssize(results); ++i) {
      if (!node.output(i).empty()) define(node.output(i), std::move(results[i]));
    }
  }

  Whole& whole_;
  Draft& draft_;
  int opset_;
  int depth_;
  const GraphReader* outer_;
  std::unordered_map<std::string_view, Item> items_;
};

}  // namespace

bool is_lacked(const onnx::ModelProto& model, const onnx::NodeProto& node) {
  return !has_meaning(node) && called_function(model, node) == nullptr;
}

void refuse_lacked_ops(const onnx::ModelProto& model) {
  constexpr size_t kMostNamed = 8;
  const onnx::GraphProto& graph = model.graph();
  std::vector<std::string> lacked;
  std::string first;
  for (int position = 0; position < graph.node_size() && lacked.size() < kMostNamed; ++position) {
    const onnx::NodeProto& node = graph.node(position);
    if (!is_lacked(model, node)) continue;
    require(!node.op_type().empty(), "node {} has no op; export the model again", position);
    if (lacked.empty()) first = describe_node(position, node.op_type(), node.name());
    const std::string name =
        in_quotes(node.op_type()) +
        (is_default_domain(node.domain()) ? "" : " of the domain " + in_quotes(node.domain()));
    if (std::ranges::count(lacked, name) == 0) lacked.push_back(name);
  }
  if (lacked.size() == 1) unsupported("{}: the op {} is not supported", first, lacked.front());
  if (!lacked.empty()) unsupported("{}: the ops {} are not supported", first, join(lacked));
}

int supported_opset(const onnx::ModelProto& model) {
  const onnx::GraphProto& graph = model.graph();
  require(model.has_graph(), "it holds no graph, so it is truncated or not an ONNX model");
  require(graph.node_size() <= limits::kNodes,
          "the graph has {} nodes, above the limit of {}; split it", graph.node_size(),
          limits::kNodes);
  if (graph.sparse_initializer_size() > 0) {
    unsupported("initializer {}: a sparse tensor is not supported",
                in_quotes(graph.sparse_initializer(0).values().name()));
  }

  // Models name their opset from IR version 3 on.
  int64_t opset = std::max<int64_t>(default_opset(model),
                                    model.ir_version() == 1 || model.ir_version() == 2 ? 1 : 0);
  // A model of another domain alone needs none.
  if (opset == 0) refuse_lacked_ops(model);
  if (opset == 0 && graph.node_size() > 0 &&
      std::ranges::none_of(graph.node(), is_default_domain, &onnx::NodeProto::domain))
    opset = 1;
  require(opset > 0, "it names no ONNX opset, and may be truncated; export it again");
  if (opset > limits::kNewestOpset) {
    unsupported(
        "opset {} is not supported, since its ops may have changed; export the model at opset {} "
        "or below",
        opset, limits::kNewestOpset);
  }
  refuse_redefined_ops(model);
  return static_cast<int>(opset);
}

ValueIds read_graph(const onnx::ModelProto& model, int opset, const std::vector<BoundInput>& inputs,
                    const Observations& opaque, Draft& draft) {
  const onnx::GraphProto& graph = model.graph();
  GraphReader::Whole whole{model, opaque, draft};
  GraphReader reader(whole, opset);
  reader.read_inputs(inputs);
  reader.read_body(graph);
  require(graph.output_size() > 0, "the graph has no outputs; declare at least one");
  ValueIds outputs;
  for (const onnx::ValueInfoProto& output : graph.output()) {
    at_place("output " + in_quotes(output.name()),
             [&] { outputs.push_back(reader.read_output(output)); });
  }
  return outputs;
}

}  // namespace tgauge::importer
