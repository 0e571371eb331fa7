#include "targets/outside/reproducer.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>
#include <sstream>

#include "ir/base/error.h"
#include "ir/json/document.h"
#include "ir/onnx/model_text.h"
#include "targets/outside/python_files.h"

namespace tgauge {
namespace {

/// A larger graph would be no help as a comment.
constexpr int64_t kMostNodesShown = 50;

std::string commented(const std::string& text) {
  std::istringstream lines(text);
  std::string comment;
  for (std::string line; std::getline(lines, line);) comment += "# " + printable(line) + "\n";
  return comment;
}

std::string text_of(std::string_view path) {
  const auto found = std::ranges::find(python_files(), path, &PythonFile::path);
  invariant(found != python_files().end(), "a Python file is not built in");
  return std::string(found->text);
}

std::string inlined(std::string_view path, const std::string& margin, std::set<std::string>& seen) {
  constexpr std::string_view kOwnImport = "from peers.";
  std::istringstream lines(text_of(path));
  std::string source;
  for (std::string line; std::getline(lines, line);) {
    const size_t start = line.find_first_not_of(' ');
    if (start == std::string::npos || !line.substr(start).starts_with(kOwnImport)) {
      source += (line.empty() ? "" : margin) + line + "\n";
      continue;
    }
    const size_t name = start + kOwnImport.size();
    const std::string module =
        fmt::format("adapters/peers/{}.py", line.substr(name, line.find(' ', name) - name));
    if (seen.insert(module).second) source += inlined(module, margin + line.substr(0, start), seen);
  }
  return source;
}

/// It holds no true, false or null, so its JSON is Python too.
Json case_json(const Harness& harness, const Case& test_case, const Outcome& outcome) {
  const Graph& graph = test_case.graph;
  const std::vector<std::string> names = value_names(graph);
  const auto inputs_of = [&](const Run& run) {
    Json inputs = Json::array();
    for (const Tensor& data : run.inputs) {
      inputs.push_back({{"name", names[index_of(graph.inputs()[inputs.size()])]},
                        {"dtype", numpy_name(data.dtype())},
                        {"shape", data.shape()},
                        {"hex", to_hex(data.bytes())}});
    }
    return inputs;
  };
  Json json = {{"inputs", inputs_of(test_case.first_run())}};
  for (const Run& run : test_case.earlier_runs) json["earlier_runs"].push_back(inputs_of(run));
  json.update(failure_json(graph, outcome));
  json["seconds"] = std::chrono::duration<double>(harness.timeout).count();
  json["model"] = to_hex(harness.model);
  return json;
}

}  // namespace

Json failure_json(const Graph& graph, const Outcome& outcome) {
  Json json = {{"outputs", Json::array()}};
  for (const TensorType& type : graph.types(graph.outputs()))
    json["outputs"].push_back(Json::array({numpy_name(type.dtype), type.shape}));
  if (const auto& wrong = outcome.wrong) {
    json["element"] = {
        {"output", wrong->output}, {"index", wrong->index}, {"permitted", wrong->permitted}};
  }
  return json;
}

std::string python_literal(const std::string& text) { return json_line(text); }

std::string standalone_source(std::string_view path) {
  std::set<std::string> seen;
  return inlined(path, "", seen);
}

std::string reproducer_script(const Harness& harness, const Case& test_case,
                              const Outcome& outcome) {
  std::string script = "#!/usr/bin/env python3\n# Exits with 0 once this failure is gone.\n#\n";
  if (node_count(test_case) <= kMostNodesShown)
    script += commented(program_text(test_case)) + "#\n";
  script += commented(outcome.message.substr(0, outcome.message.find('\n')));
  script +=
      fmt::format("\n{}\n\n{}\n\nCASE = {{\n", harness.source, standalone_source("reproducer.py"));
  const Json json = case_json(harness, test_case, outcome);
  for (const auto& [key, value] : json.items())
    script += fmt::format("    \"{}\": {},\n", key, json_line(value));
  return script + fmt::format("}}\n\nreproduce({}, CASE)\n", harness.compiler);
}

}  // namespace tgauge
