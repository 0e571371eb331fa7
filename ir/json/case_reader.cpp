#include <nlohmann/json.hpp>
#include <unordered_map>

#include "ir/base/limits.h"
#include "ir/case/torch_program.h"
#include "ir/graph/builder.h"
#include "ir/graph/ordering.h"
#include "ir/graph/rewriter.h"
#include "ir/graph/verifier.h"
#include "ir/json/attr_json.h"
#include "ir/json/case_json.h"
#include "ir/json/contract_json.h"
#include "ir/json/schedule_json.h"
#include "ir/json/tensor_json.h"

namespace tgauge {
namespace {

std::vector<std::string> read_names(const JsonView& list) {
  std::vector<std::string> names;
  for (const JsonView& item : list.items()) names.push_back(item.text());
  return names;
}

/// Reads types first and elements last, so that an oversized case is refused before it takes
/// memory.
class GraphReader {
 public:
  explicit GraphReader(TensorReader& tensors) : tensors_(tensors) {}

  Graph read(const JsonView& root) && {
    for (const JsonView& input : root.items("inputs")) read_leaf(input, Role::Input);
    for (const JsonView& constant : root.items("constants")) read_leaf(constant, Role::Constant);

    const std::vector<JsonView> nodes = root["nodes"].items();
    std::vector<NodeLinks> links;
    for (const JsonView& node : nodes) {
      node.expect_keys({"op", "in", "out", "attrs", "name"});
      links.push_back({read_names(node["in"]), read_names(node["out"])});
    }
    for (const size_t position : runnable_order(links)) read_node(nodes[position], links[position]);

    ValueIds outputs;
    for (const JsonView& output : root["outputs"].items()) {
      const std::string name = output.text();
      outputs.push_back(output.locate([&] { return look_up(name); }));
    }
    if (outputs.empty()) root["outputs"].fail("name at least one value");
    check_limits(builder_.graph());
    return with_elements(std::move(builder_).finish(std::move(outputs)));
  }

 private:
  struct Leaf {
    JsonView json;
    Role role;
    ValueId id;
  };

  Graph with_elements(const Graph& typed) const {
    Rewriter rewriter(typed);
    Builder& builder = rewriter.builder();
    for (const auto& [json, role, id] : leaves_) {
      const Value& value = typed.value(id);
      const Tensor data = tensors_.read_elements(json, value.type);
      rewriter.replace(id, role == Role::Input ? builder.input(data, value.name)
                                               : builder.constant(data, value.name));
    }
    for (const Node& node : typed.nodes()) rewriter.copy(node);
    return std::move(rewriter).finish();
  }

  void define(const std::string& name, ValueId id) {
    if (!ids_.emplace(name, id).second) {
      reject("{} is defined twice; give each value its own name", in_quotes(name));
    }
  }

  ValueId look_up(const std::string& name) const {
    if (const auto found = ids_.find(name); found != ids_.end()) return found->second;
    Names known;
    for (const Value& value : builder_.graph().values()) known.emplace_back(value.name);
    reject("nothing defines {}; {}", in_quotes(name), suggestion(name, known));
  }

  void read_leaf(const JsonView& json, Role role) {
    const ValueId id = builder_.parameter(tensors_.read_type(json));
    const std::string name = json["name"].text();
    if (name.empty()) json["name"].fail("a name can't be empty");
    builder_.rename(id, name);
    leaves_.push_back({json, role, id});
    json.locate([&] { define(name, id); });
  }

  void read_node(const JsonView& json, const NodeLinks& links) {
    if (links.defines.empty()) json["out"].fail("name at least one result");
    auto [def, attrs] = read_op(json, links.defines.size());
    const Naming naming{links.defines, json.find("name") ? json["name"].text() : ""};

    at_place(fmt::format("{} ({})", json.path(), def->name), [&] {
      ValueIds operands;
      for (const std::string& name : links.reads) {
        operands.push_back(name.empty() ? kOmitted : look_up(name));
      }
      const ValueIds results = builder_.add(Operation(*def, std::move(attrs)), operands, naming);
      for (size_t i = 0; i < results.size(); ++i) {
        if (!links.defines[i].empty()) define(links.defines[i], results[i]);
      }
    });
  }

  TensorReader& tensors_;
  Builder builder_;
  std::vector<Leaf> leaves_;
  std::unordered_map<std::string, ValueId> ids_;
};

Origin read_origin(const JsonView& json) {
  json.expect_keys({"seed", "index", "version", "target"});
  Origin origin;
  if (const auto seed = json.find("seed")) origin.seed = seed->unsigned_integer();
  if (const auto index = json.find("index")) origin.index = index->unsigned_integer();
  if (const auto version = json.find("version")) origin.version = version->text();
  if (const auto target = json.find("target")) origin.target = target->text();
  return origin;
}

int read_opset(const JsonView& json, const Graph& graph) {
  const auto opset = static_cast<int>(json.integer(1, limits::kNewestOpset));
  for (const Node& node : graph.nodes()) {
    if (const int needed = first_opset(graph.call(node)); needed > opset) {
      json.fail(fmt::format("a {} node needs opset {}; raise the opset, or leave it out",
                            node.op.name(), needed));
    }
  }
  return opset;
}

void read_model(const JsonView& root, TensorReader& tensors, Case& test_case) {
  const std::optional<JsonView> model = root.find("model");
  const std::vector<JsonView> runs = root.items("earlier_runs");
  if (!model && !runs.empty()) root["earlier_runs"].fail(R"(they need a "model" to run)");
  if (!model) return;
  if (root["format"].integer(1, kCaseFormat) == 1) model->fail(R"(it needs "format": 2)");
  if (std::ssize(runs) >= limits::kRuns)
    root["earlier_runs"].fail(fmt::format("the case passes the limit of {} runs", limits::kRuns));
  test_case.onnx_source = std::make_shared<const std::string>(tensors.read(*model).bytes());
  test_case.is_traced = true;
  for (const JsonView& run : runs) {
    std::vector<Tensor>& inputs = test_case.earlier_runs.emplace_back().inputs;
    for (const JsonView& input : run.items()) inputs.push_back(tensors.read(input));
    if (inputs.size() != test_case.graph.inputs().size())
      run.fail("give one tensor for each input");
  }
}

Case read_torch_program(const JsonView& root, TensorReader& tensors) {
  root.expect_keys({"$schema", "format", "torch", "ops", "traits", "op_count", "path", "values",
                    "contract", "origin", "metadata"});
  if (root["format"].integer(1, kCaseFormat) == 1) root["torch"].fail(R"(it needs "format": 2)");
  TorchProgram program{.source = join(read_names(root["torch"]), "\n")};
  if (program.source.empty()) root["torch"].fail("give the lines of a Python file");
  if (const auto path = root.find("path")) program.path = path->text();
  if (const auto values = root.find("values")) program.values = tensors.read(*values).bytes();
  for (const JsonView& op : root.items("ops")) program.ops.insert(op.text());
  for (const JsonView& trait : root.items("traits")) program.traits.insert(trait.text());
  if (const auto count = root.find("op_count")) program.op_count = count->integer(0);
  return {.torch = std::make_shared<const TorchProgram>(std::move(program))};
}

Case read_graph(const JsonView& root, TensorReader& tensors) {
  root.expect_keys({"$schema", "format", "inputs", "constants", "nodes", "outputs", "schedule",
                    "contract", "opset", "recorded", "origin", "metadata", "model",
                    "earlier_runs"});
  if (!root.find("format")) root.fail(R"(the key "format" is missing; add "format": 1)");
  return {.graph = GraphReader(tensors).read(root)};
}

}  // namespace

Case parse_case(std::string_view text, const fs::path& folder) {
  const Json json = parse_json(text);
  const JsonView root(json);
  root.expect_format(kCaseFormat);
  TensorReader tensors(folder);
  Case test_case =
      root.find("torch") ? read_torch_program(root, tensors) : read_graph(root, tensors);
  if (const auto schedule = root.find("schedule")) test_case.schedule = read_schedule(*schedule);
  if (const auto contract = root.find("contract")) test_case.contract = read_contract(*contract);
  if (const auto opset = root.find("opset")) test_case.opset = read_opset(*opset, test_case.graph);
  if (const auto origin = root.find("origin")) test_case.origin = read_origin(*origin);
  if (const auto metadata = root.find("metadata")) test_case.metadata = json_line(metadata->json());
  if (const auto recorded = root.find("recorded")) {
    test_case.recorded.emplace();
    for (const JsonView& output : recorded->items())
      test_case.recorded->push_back(tensors.read(output));
  }
  read_model(root, tensors, test_case);
  return test_case;
}

Case read_case_file(const fs::path& path) {
  return parse_case(read_file(path, limits::kJsonBytes),
                    path.has_parent_path() ? path.parent_path() : ".");
}

}  // namespace tgauge
