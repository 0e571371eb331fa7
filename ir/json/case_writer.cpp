#include <algorithm>
#include <nlohmann/json.hpp>

#include <sstream>
#include "ir/base/file_changes.h"
#include "ir/case/torch_program.h"
#include "ir/json/attr_json.h"
#include "ir/json/case_json.h"
#include "ir/json/contract_json.h"
#include "ir/json/schedule_json.h"
#include "ir/json/tensor_json.h"
#include "ir/output/data_files.h"
#include "ir/output/output.h"

namespace tgauge {
namespace {

using Lines = std::vector<std::string>;

std::string one_a_line(const Lines& lines) {
  return lines.empty() ? "[]" : "[\n    " + join(lines, ",\n    ") + "\n  ]";
}

Lines quoted_lines(const std::string& text) {
  Lines lines;
  std::istringstream program(text + "\n");
  for (std::string line; std::getline(program, line);) lines.push_back(json_line(line));
  return lines;
}

std::string program_json(const std::string& text) {
  return "[\n      " + join(quoted_lines(text), ",\n      ") + "\n    ]";
}

/// Bytes that aren't UTF-8 are replaced in JSON, which could make two names one.
Lines distinct_json_names(const Graph& graph) {
  Lines names = value_names(graph);
  for (size_t id = 0; id < names.size(); ++id) {
    const bool replaced = json_line(names[id]).find("\uFFFD") != std::string::npos &&
                          names[id].find("\uFFFD") == std::string::npos;
    if (replaced) names[id] += fmt::format("#{}", id);
  }
  return names;
}

class CaseWriter {
 public:
  CaseWriter(const Case& test_case, TensorWriter& tensors)
      : case_(test_case), tensors_(tensors), names_(distinct_json_names(test_case.graph)) {
    invariant(test_case.later_runs.empty(), "a case file holds one run");
  }

  std::string write() && {
    put("format", std::to_string(case_.is_traced || case_.torch != nullptr ? kCaseFormat : 1));
    case_.torch != nullptr ? put_program(*case_.torch) : put_graph(case_.graph);
    put_optional_keys();
    return "{\n  " + join(members_, ",\n  ") + "\n}\n";
  }

 private:
  void put(std::string_view key, const std::string& value) {
    members_.push_back(fmt::format("\"{}\": {}", key, value));
  }

  void put_bytes(std::string_view key, const std::string& bytes) {
    put(key, tensors_.write("", Tensor({DType::U8, {std::ssize(bytes)}}, bytes)));
  }

  void put_graph(const Graph& graph) {
    put("inputs", leaves(graph.inputs()));
    put("constants", leaves(graph.constants()));
    Lines nodes;
    for (const Node& node : graph.nodes()) nodes.push_back(node_line(node));
    put("nodes", one_a_line(nodes));
    put("outputs", name_list(graph.outputs()));
  }

  void put_program(const TorchProgram& program) {
    put("torch", one_a_line(quoted_lines(program.source)));
    put("ops", json_line(program.ops));
    put("traits", json_line(program.traits));
    put("op_count", std::to_string(program.op_count));
    if (!program.path.empty()) put("path", json_line(program.path));
    if (!program.values.empty()) put_bytes("values", program.values);
  }

  void put_optional_keys() {
    // A rewrite may have brought in a node that the case's first opset lacks.
    if (case_.opset) put("opset", std::to_string(std::max(*case_.opset, first_opset(case_.graph))));
    if (case_.schedule != Schedule{}) put("schedule", schedule_text(case_.schedule));
    if (case_.contract) put("contract", json_line(contract_json(*case_.contract)));
    if (case_.recorded) {
      Lines lines;
      for (const Tensor& output : *case_.recorded) lines.push_back(tensors_.write("", output));
      put("recorded", one_a_line(lines));
    }
    if (const auto& origin = case_.origin) {
      Json json = {{"seed", origin->seed}, {"index", origin->index}, {"version", origin->version}};
      if (!origin->target.empty()) json["target"] = origin->target;
      put("origin", json_line(json));
    }
    if (case_.is_traced) put_model();
    if (!case_.metadata.empty()) put("metadata", case_.metadata);
  }

  void put_model() {
    put_bytes("model", *case_.onnx_source);
    Lines runs;
    for (const Run& run : case_.earlier_runs) {
      Lines inputs;
      for (const Tensor& input : run.inputs) inputs.push_back(tensors_.write("", input));
      runs.push_back("[" + join(inputs) + "]");
    }
    put("earlier_runs", one_a_line(runs));
  }

  std::string leaves(const ValueIds& ids) {
    Lines lines;
    for (const ValueId id : ids)
      lines.push_back(tensors_.write(names_[index_of(id)], case_.graph.data(id)));
    return one_a_line(lines);
  }

  std::string name_list(const ValueIds& ids) const {
    Json list = Json::array();
    for (const ValueId id : ids) list.push_back(id == kOmitted ? "" : names_[index_of(id)]);
    return json_line(list);
  }

  std::string node_line(const Node& node) const {
    std::string line = fmt::format(R"({{"op": "{}", "in": {}, "out": {})", node.op.name(),
                                   name_list(node.operands), name_list(node.results));
    Lines attrs;
    for (const auto& [key, value] : node.op.attrs()) {
      attrs.push_back(fmt::format(
          "\"{}\": {}", key,
          node.op.body(key) != nullptr ? program_json(node.op.choice(key)) : attr_json(value)));
    }
    if (!attrs.empty()) line += ", \"attrs\": {" + join(attrs) + "}";
    if (!node.name.empty()) line += ", \"name\": " + json_line(node.name);
    return line + "}";
  }

  const Case& case_;
  TensorWriter& tensors_;
  Lines names_;
  Lines members_;
};

}  // namespace

std::string case_text(const Case& test_case, Reader reader) {
  TensorWriter tensors({}, reader);
  return CaseWriter(test_case, tensors).write();
}

void add_case_file(Output& output, const Case& test_case, const fs::path& path) {
  if (is_stream(path)) return output.write(path, FileKind::Case, case_text(test_case));
  const std::vector<fs::path> earlier = data_files_of(path);
  // A data file that only another case names is Tensorgauge's own too, but not this case's.
  const auto is_free = [&](const fs::path& file) {
    return !fs::exists(fs::symlink_status(file)) ||
           (std::ranges::count(earlier, file) > 0 && output.may_replace(file, FileKind::CaseData));
  };
  output.check(path, FileKind::Case);
  fs::path data_file = data_file_for(path, 1);
  for (int choice = 2; !is_free(data_file); ++choice) data_file = data_file_for(path, choice);

  TensorWriter tensors(data_file.filename());
  std::string text = CaseWriter(test_case, tensors).write();
  if (!tensors.data().empty()) output.write(data_file, FileKind::CaseData, tensors.data());
  output.write(path, FileKind::Case, std::move(text));
  for (const fs::path& file : earlier) output.clear_away(file, FileKind::CaseData);
}

void write_case_file(const Case& test_case, const fs::path& path) {
  Output output;
  add_case_file(output, test_case, path);
  output.commit();
}

}  // namespace tgauge
