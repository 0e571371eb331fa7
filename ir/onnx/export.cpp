#include "ir/onnx/export.h"

#include <algorithm>
#include <unordered_set>

#include "ir/base/error.h"
#include "ir/base/limits.h"
#include "ir/onnx/exporter/spelling.h"
#include "ir/onnx/proto/message.h"
#include "ir/onnx/proto/nodes.h"
#include "ir/onnx/proto/tensors.h"
#include "ir/onnx/proto/test_folder.h"
#include "ir/output/test_folders.h"

namespace tgauge {
namespace {

constexpr int kUsualOpset = 18;
/// Earlier opsets broadcast by other rules, and runtimes have dropped them.
constexpr int kOldestOpset = 7;

int opset_for(const Case& test_case) {
  const Graph& graph = test_case.graph;
  const bool has_bf16 = std::ranges::any_of(
      graph.values(), [](const Value& value) { return value.type.dtype == DType::BF16; });
  return std::max(
      {test_case.opset.value_or(kUsualOpset), first_opset(graph), has_bf16 ? 13 : kOldestOpset});
}

/// The IR version of the ONNX release that brought the opset, since runtimes refuse newer ones.
/// It is never below 4, which lets an initializer be a constant instead of an input.
int ir_version_for(int opset) {
  constexpr std::array kFirstOpsets = {10, 11, 12, 15, 19, 21, 23, 24, 25, 28};  // of 5, 6, ...
  return 4 + static_cast<int>(std::ranges::upper_bound(kFirstOpsets, opset) - kFirstOpsets.begin());
}

class GraphWriter {
 public:
  GraphWriter(const Graph& graph, int opset, onnx::GraphProto& out)
      : graph_(graph),
        opset_(opset),
        out_(out),
        names_(value_names(graph)),
        taken_(names_.begin(), names_.end()),
        stored_(names_.size()) {}

  void write() && {
    out_.set_name("tensorgauge");
    for (const ValueId id : graph_.inputs())
      proto::declare(*out_.add_input(), name(id), graph_.type(id));
    const std::vector<std::string> outputs = name_outputs();
    for (const Node& node : graph_.nodes()) write_node(node);
    for (size_t i = 0; i < outputs.size(); ++i) write_output(graph_.outputs()[i], outputs[i]);
  }

 private:
  std::string& name(ValueId id) { return names_[index_of(id)]; }

  std::string fresh_name(const std::string& wanted) {
    std::string name = wanted;
    while (!taken_.insert(name).second) name = fmt::format("{}_{}", wanted, ++suffix_);
    return name;
  }

  /// Runtimes want each output to be a node's result, and to have a name of its own. Where it isn't
  /// or hasn't, the name given here differs from the value's, and an Identity will join the two.
  std::vector<std::string> name_outputs() {
    std::vector<std::string> outputs;
    std::unordered_set<ValueId> seen;
    for (const ValueId id : graph_.outputs()) {
      const Role role = graph_.value(id).role;
      const bool keeps_name = seen.insert(id).second && role != Role::Input;
      outputs.push_back(keeps_name ? name(id) : fresh_name(name(id) + "_out"));
      if (keeps_name && role == Role::Constant) name(id) = fresh_name(name(id) + "_value");
    }
    return outputs;
  }

  /// A constant is stored when first used, since an old opset may turn it into an attribute.
  std::string use(ValueId id) {
    if (id == kOmitted) return "";
    if (graph_.constant(id) != nullptr && !stored_[index_of(id)]) {
      stored_[index_of(id)] = true;
      *out_.add_initializer() = proto::encode(graph_.data(id), name(id));
    }
    return name(id);
  }

  void write_node(const Node& node) {
    onnx::NodeProto& out = *out_.add_node();
    const exporter::Spelling spelling = exporter::spell(graph_, node, opset_);
    if (spelling.stored) {
      proto::parse(*spelling.stored, out);
    }
    if (spelling.stored || !op_domain(node).empty()) out.set_domain(std::string(op_domain(node)));
    out.set_op_type(std::string(spelling.op_type));
    // ONNX Runtime refuses two nodes of one name.
    if (!node.name.empty() && node_names_.insert(node.name).second) out.set_name(node.name);
    for (const auto& operand : spelling.operands) {
      if (const auto* frozen = std::get_if<exporter::FrozenOperand>(&operand)) {
        const std::string made =
            fresh_name(fmt::format("{}_{}", name(node.results[0]), frozen->name));
        *out_.add_initializer() = proto::encode(frozen->data, made);
        out.add_input(made);
      } else {
        out.add_input(use(std::get<ValueId>(operand)));
      }
    }
    for (const ValueId id : node.results) out.add_output(name(id));
    for (const auto& [key, value] : spelling.attrs) {
      const AttrSpec* spec = node.op.def().find_attr(key);
      *out.add_attribute() = spec != nullptr && spec->is_word_list
                                 ? proto::words_attribute(key, std::get<std::string>(value))
                                 : proto::attribute(key, value);
    }
  }

  void write_output(ValueId id, const std::string& output) {
    if (output != name(id)) {
      onnx::NodeProto& copy = *out_.add_node();
      copy.set_op_type(std::string(def_of(Op::Identity).onnx_name));
      copy.add_input(use(id));
      copy.add_output(output);
    }
    proto::declare(*out_.add_output(), output, graph_.type(id));
  }

  const Graph& graph_;
  int opset_;
  onnx::GraphProto& out_;
  std::vector<std::string> names_;
  std::unordered_set<std::string> taken_;
  std::unordered_set<std::string_view> node_names_;
  std::vector<bool> stored_;
  int suffix_ = 0;
};

onnx::ModelProto model_of(const Case& test_case) {
  const int opset = opset_for(test_case);
  onnx::ModelProto model;
  model.set_ir_version(ir_version_for(opset));
  model.set_producer_name("tensorgauge");
  model.set_producer_version(std::string(product_version()));
  onnx::OperatorSetIdProto& imported = *model.add_opset_import();
  imported.set_domain("");
  imported.set_version(opset);
  std::unordered_set<std::string_view> domains{""};
  for (const Node& node : test_case.graph.nodes()) {
    if (!domains.insert(op_domain(node)).second) continue;
    onnx::OperatorSetIdProto& other = *model.add_opset_import();
    other.set_domain(std::string(op_domain(node)));
    other.set_version(is_opaque(node) ? node.op.integer("version") : 1);
  }
  GraphWriter(test_case.graph, opset, *model.mutable_graph()).write();
  return model;
}

void add_tensor_files(Output& output, const fs::path& folder, size_t run, std::string_view kind,
                      const std::vector<Tensor>& tensors,
                      const google::protobuf::RepeatedPtrField<onnx::ValueInfoProto>& values) {
  for (int i = 0; i < std::ssize(tensors); ++i) {
    output.write(test_folder::tensor_file(folder, kind, i, run), FileKind::TestTensor,
                 tensor_bytes(tensors[i], values[i].name()));
  }
}

}  // namespace

std::string model_bytes(const Case& test_case) { return proto::serialised(model_of(test_case)); }

std::string tensor_bytes(const Tensor& tensor, std::string_view name) {
  return proto::serialised(proto::encode(tensor, name));
}

void add_test_folder(Output& output, const Case& test_case,
                     const std::vector<Tensor>& expected_outputs, const fs::path& folder,
                     TestModel which) {
  invariant(expected_outputs.size() <= test_case.graph.outputs().size(),
            "a test folder was given more outputs than its graph has");
  onnx::ModelProto model;
  if (test_case.is_traced || (which == TestModel::AsCompiled && test_case.onnx_source != nullptr)) {
    proto::parse(*test_case.onnx_source, model);
  } else {
    model = model_of(test_case);
  }
  std::vector<Run> runs =
      test_case.is_traced ? test_case.runs_so_far() : std::vector{test_case.first_run()};
  runs.back().recorded = expected_outputs;
  replace_test_model(output, folder, proto::serialised(model));
  for (size_t run = 0; run < runs.size(); ++run) {
    add_tensor_files(output, folder, run, "input", runs[run].inputs, model.graph().input());
    if (runs[run].recorded)
      add_tensor_files(output, folder, run, "output", *runs[run].recorded, model.graph().output());
  }
}

void write_test_folder(const Case& test_case, const std::vector<Tensor>& expected_outputs,
                       const fs::path& folder) {
  Output output;
  add_test_folder(output, test_case, expected_outputs, folder);
  output.commit();
}

}  // namespace tgauge
