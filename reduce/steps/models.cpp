#include <algorithm>

#include "ir/base/error.h"
#include "ir/onnx/proto/message.h"
#include "ir/onnx/proto/nodes.h"
#include "ir/onnx/proto/tensors.h"
#include "reduce/steps/steps.h"
#include "reference/tracing.h"
#include "reference/undefined.h"

namespace tgauge::reduction {
namespace {

using Dim = onnx::TensorShapeProto::Dimension;

/// A traced case's model and runs, which a step edits.
struct Edit {
  explicit Edit(const Case& traced) : runs(traced.runs_so_far()) {
    proto::parse(*traced.onnx_source, model);
    // Old models list their weights as inputs too, and a run has no tensors for those.
    for (const onnx::TensorProto& stored : graph().initializer())
      erase_named(*graph().mutable_input(), stored.name());
    model.set_ir_version(std::max<int64_t>(model.ir_version(), 4));
    graph().clear_value_info();
  }

  template <class Messages>
  static void erase_named(Messages& messages, const std::string& name) {
    const auto found = std::ranges::find(messages, name, &Messages::value_type::name);
    if (found != messages.end()) messages.erase(found);
  }

  onnx::GraphProto& graph() { return *model.mutable_graph(); }
  auto& dims_of(int input) {
    return *graph()
                .mutable_input(input)
                ->mutable_type()
                ->mutable_tensor_type()
                ->mutable_shape()
                ->mutable_dim();
  }

  /// Lets the outputs and the subgraphs' ends have other lengths.
  void open_declarations() {
    const auto open = [](auto& values) {
      for (onnx::ValueInfoProto& value : values) {
        if (!value.type().tensor_type().has_shape()) continue;
        for (Dim& dim :
             *value.mutable_type()->mutable_tensor_type()->mutable_shape()->mutable_dim())
          dim.Clear();
      }
    };
    open(*graph().mutable_output());
    proto::each_list(model, [&](proto::Nodes& nodes) {
      for (onnx::NodeProto& node : nodes) {
        for (onnx::AttributeProto& attr : *node.mutable_attribute()) {
          if (!attr.has_g()) continue;
          open(*attr.mutable_g()->mutable_input());
          open(*attr.mutable_g()->mutable_output());
        }
      }
    });
  }

  void drop_unused() {
    proto::prune(graph());
    std::set<std::string> used;
    for (const onnx::ValueInfoProto& output : graph().output()) used.insert(output.name());
    proto::each_node(model, [&](const onnx::NodeProto& node) {
      for (std::string& name : proto::reads_of(node)) used.insert(std::move(name));
      used.insert(node.op_type());
    });
    for (int i = graph().input_size(); i-- > 0;) {
      if (used.contains(graph().input(i).name())) continue;
      graph().mutable_input()->DeleteSubrange(i, 1);
      for (Run& run : runs) run.inputs.erase(run.inputs.begin() + i);
    }
    for (int i = model.functions_size(); i-- > 0;) {
      if (!used.contains(model.functions(i).name()))
        model.mutable_functions()->DeleteSubrange(i, 1);
    }
  }

  onnx::ModelProto model;
  std::vector<Run> runs;
};

/// `change` may reject the model. Every run must stay legal and defined.
std::optional<Case> edited(const Search& search, const std::function<void(Edit&)>& change) {
  try {
    Edit edit(search.best());
    change(edit);
    edit.drop_unused();
    for (Run& run : edit.runs) run.recorded.reset();
    Case candidate =
        traced_case(search.best(), proto::serialised(edit.model), std::move(edit.runs));
    for (size_t run = 0; run < candidate.earlier_runs.size(); ++run)
      values_node_by_node(traced_up_to(candidate, run).graph, search.options().contract);
    if (is_flawed(candidate) && !is_flawed(search.best())) return std::nullopt;
    return candidate;
  } catch (const InputError&) {
    return std::nullopt;
  } catch (const UnsupportedError&) {
    return std::nullopt;
  } catch (const Undefined&) {
    return std::nullopt;
  }
}

bool attempt(Search& search, const std::function<void(Edit&)>& change) {
  if (!search.best().is_traced) return false;
  std::optional<Case> candidate = edited(search, change);
  const Values values = search.options().is_too_wide ? Values::Kept : Values::Changed;
  return candidate && (search.attempt(std::move(*candidate), values) || search.settle());
}

int64_t count_in(const Search& search, const std::function<int64_t(Edit&)>& count) {
  if (!search.best().is_traced) return 0;
  Edit edit(search.best());
  return count(edit);
}

/// The elements of the main graph's values in each run, by their names.
std::map<std::string, std::vector<Tensor>> values_in_runs(const Search& search) {
  std::map<std::string, std::vector<Tensor>> values;
  for (size_t run = 0; run <= search.best().earlier_runs.size(); ++run) {
    const Graph graph = traced_up_to(search.best(), run).graph;
    const std::vector<Tensor> own = values_node_by_node(graph, search.options().contract);
    for (size_t id = 0; id < own.size(); ++id) values[graph.values()[id].name].push_back(own[id]);
  }
  std::erase_if(values, [&](const auto& entry) {
    return entry.second.size() != search.best().earlier_runs.size() + 1;
  });
  return values;
}

/// A dim takes the label of an input's dim that is as long in every run.
void add_input(Edit& edit, const std::string& name, const std::vector<Tensor>& values) {
  onnx::ValueInfoProto declared;
  proto::declare(declared, name, values.back().type());
  for (int axis = 0; axis < values.back().type().rank(); ++axis) {
    const auto follows = [&](const auto& length_in) {
      return std::ranges::all_of(count_up(0, std::ssize(values)), [&](int64_t run) {
        return values[run].type().rank() > axis && values[run].shape()[axis] == length_in(run);
      });
    };
    Dim& dim = *declared.mutable_type()->mutable_tensor_type()->mutable_shape()->mutable_dim(axis);
    if (!follows([&](int64_t) { return dim.dim_value(); }))
      dim.set_dim_param(fmt::format("{}_{}", name, axis));
    for (int input = 0; input < edit.graph().input_size(); ++input) {
      for (int other = 0; other < edit.dims_of(input).size(); ++other) {
        if (!edit.dims_of(input)[other].has_dim_value() &&
            follows([&](int64_t run) { return edit.runs[run].inputs[input].shape()[other]; }))
          dim = edit.dims_of(input)[other];
      }
    }
  }
  *edit.graph().add_input() = std::move(declared);
  for (size_t run = 0; run < values.size(); ++run) edit.runs[run].inputs.push_back(values[run]);
}

/// Takes out a range of the main graph's nodes. What they gave the others becomes an input, and if
/// they gave an output, what they took becomes one.
void cut(Edit& edit, const std::map<std::string, std::vector<Tensor>>& values, int begin, int end) {
  onnx::GraphProto& graph = edit.graph();
  const proto::Nodes removed(graph.node().begin() + begin, graph.node().begin() + end);
  graph.mutable_node()->DeleteSubrange(begin, end - begin);
  const int outputs = graph.output_size();
  for (const onnx::NodeProto& node : removed) {
    for (const std::string& name : node.output()) {
      Edit::erase_named(*graph.mutable_output(), name);
      if (values.contains(name)) add_input(edit, name, values.at(name));
    }
  }
  if (graph.output_size() == outputs) return;
  std::set<std::string> taken;
  for (const onnx::NodeProto& node : removed) {
    for (std::string& name : proto::reads_of(node)) taken.insert(std::move(name));
  }
  for (const onnx::NodeProto& node : graph.node()) {
    for (const std::string& name : node.output()) {
      if (taken.contains(name) && values.contains(name) &&
          std::ranges::count(graph.output(), name, &onnx::ValueInfoProto::name) == 0)
        proto::declare_open(*graph.add_output(), name, values.at(name).back().type());
    }
  }
}

void drop_runs_and_outputs(Search& search) {
  remove_in_chunks([&] { return std::ssize(search.best().earlier_runs); },
                   [&](int64_t begin, int64_t end) {
                     attempt(search, [&](Edit& edit) {
                       edit.runs.erase(edit.runs.begin() + begin, edit.runs.begin() + end);
                     });
                   });
  remove_in_chunks([&] { return std::ssize(search.graph().outputs()); },
                   [&](int64_t begin, int64_t end) {
                     attempt(search, [&](Edit& edit) {
                       edit.graph().mutable_output()->DeleteSubrange(static_cast<int>(begin),
                                                                     static_cast<int>(end - begin));
                     });
                   });
}

void cut_nodes_of_model(Search& search) {
  std::optional<std::map<std::string, std::vector<Tensor>>> values;
  int64_t count = count_in(search, [](Edit& edit) { return edit.graph().node_size(); });
  remove_in_chunks([&] { return count; },
                   [&](int64_t begin, int64_t end) {
                     if (!attempt(search, [&](Edit& edit) {
                           if (!values) values = values_in_runs(search);
                           cut(edit, *values, static_cast<int>(begin), static_cast<int>(end));
                         }))
                       return;
                     values.reset();
                     count = count_in(search, [](Edit& edit) { return edit.graph().node_size(); });
                   });
}

/// Makes a node, at any depth, pass one of its operands on. An Identity is then taken out.
void bypass_nodes_of_model(Search& search) {
  const auto with_node = [](Edit& edit, int64_t number,
                            const std::function<void(proto::Nodes&, int)>& change) {
    proto::each_list(edit.model, [&](proto::Nodes& nodes) {
      const int64_t position = std::exchange(number, number - nodes.size());
      if (position >= 0 && number < 0) change(nodes, static_cast<int>(position));
    });
    return -number;
  };
  for (int64_t number = count_in(search, [&](Edit& edit) { return with_node(edit, -1, {}) - 1; });
       number-- > 0;) {
    for (const int operand : {0, 1, 2}) {
      const auto bypass = [&](proto::Nodes& nodes, int position) {
        onnx::NodeProto& node = nodes[position];
        require(operand < node.input_size(), "the node has no such operand");
        const std::string from = node.input(operand);
        const std::string result = node.output(0);
        node = proto::node("Identity", {from}, {result});
        proto::each_list(nodes, [&](proto::Nodes& users) {
          for (onnx::NodeProto& user : users)
            std::ranges::replace(*user.mutable_input(), result, from);
        });
      };
      if (attempt(search, [&](Edit& edit) { with_node(edit, number, bypass); })) break;
    }
  }
}

Tensor cropped(const Tensor& tensor, const Shape& shape) {
  Ints positions(element_count(shape));
  for (int64_t i = 0; i < std::ssize(positions); ++i) {
    const Ints at = coordinates_of(i, shape);
    for (size_t axis = 0; axis < shape.size(); ++axis)
      positions[i] = (positions[i] * tensor.shape()[axis]) + at[axis];
  }
  return tensor.picked(shape, positions);
}

bool is_same_dim(const Dim& a, const Dim& b) {
  return a.has_dim_value() == b.has_dim_value() && a.dim_value() == b.dim_value() &&
         a.dim_param() == b.dim_param();
}

/// Crops the dims that are like one dim of an input: in one run, or in all if that is `nullopt`.
/// Those are then fixed.
void shorten(Edit& edit, int input, int axis, std::optional<size_t> only, int64_t length) {
  const Dim like = edit.dims_of(input)[axis];
  require(!only || !like.has_dim_value(), "a fixed dim is the same in all runs");
  for (int i = 0; i < edit.graph().input_size(); ++i) {
    for (int other = 0; other < edit.dims_of(i).size(); ++other) {
      if (!is_same_dim(edit.dims_of(i)[other], like)) continue;
      if (!only) edit.dims_of(i)[other].set_dim_value(length);
      for (size_t run = only.value_or(0); run <= only.value_or(edit.runs.size() - 1); ++run) {
        Shape shape = edit.runs[run].inputs[i].shape();
        require(length >= 1 && length <= std::exchange(shape[other], length), "the dim would grow");
        edit.runs[run].inputs[i] = cropped(edit.runs[run].inputs[i], shape);
      }
    }
  }
  for (onnx::TensorProto& stored : *edit.graph().mutable_initializer()) {
    Shape shape(stored.dims().begin(), stored.dims().end());
    if (!like.has_dim_value() || stored.data_type() == onnx_code(DType::I64)) continue;
    std::ranges::replace(shape, like.dim_value(), length);
    stored = proto::encode(cropped(proto::decode(stored, {}), shape), stored.name());
  }
  edit.open_declarations();
}

void shrink_dims_of_model(Search& search) {
  const auto axes = [&](int input) {
    return count_in(search, [&](Edit& edit) {
      return input < edit.graph().input_size() ? edit.dims_of(input).size() : 0;
    });
  };
  for (int input = 0; input < std::ssize(search.graph().inputs()); ++input) {
    for (int axis = 0; axis < axes(input); ++axis) {
      for (size_t place = 0; place <= search.best().earlier_runs.size() + 1; ++place) {
        const std::optional<size_t> only = place == 0 ? std::nullopt : std::optional(place - 1);
        const int64_t length = search.best()
                                   .runs_so_far()[only.value_or(search.best().earlier_runs.size())]
                                   .inputs[input]
                                   .shape()[axis];
        for (const int64_t shorter :
             std::set{int64_t{1}, int64_t{2}, length / 2, length - 1, only ? 1 : length}) {
          if (attempt(search, [&](Edit& edit) { shorten(edit, input, axis, only, shorter); }))
            break;
        }
      }
    }
  }
}

void simplify_inputs_of_model(Search& search) {
  for (size_t run = 0; run <= search.best().earlier_runs.size(); ++run) {
    for (size_t input = 0; input < search.graph().inputs().size(); ++input) {
      // Zeros, ones, and then 1, 2, 3...
      for (const auto [first, step] : {std::pair(0, 0), std::pair(1, 0), std::pair(1, 1)}) {
        const auto count_up_in = [&](Edit& edit) {
          Tensor& data = edit.runs[run].inputs[input];
          Reals values(data.size());
          for (int64_t i = 0; i < data.size(); ++i)
            values[i] = static_cast<double>(first + (step * i % 100));
          data = Tensor::from_reals(data.type(), values);
        };
        if (attempt(search, count_up_in)) break;
      }
    }
  }
}

}  // namespace

void shrink_model(Search& search) {
  for (int64_t before = -1; before != search.improvements();) {
    before = search.improvements();
    for (const auto step : {drop_runs_and_outputs, cut_nodes_of_model, bypass_nodes_of_model,
                            shrink_dims_of_model, simplify_inputs_of_model}) {
      if (!search.best().is_traced) return;
      if (search.attempt([&] { return search.graph(); }, Values::Kept) || search.settle()) return;
      step(search);
    }
  }
}

}  // namespace tgauge::reduction
