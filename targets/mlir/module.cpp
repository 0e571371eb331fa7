#include "targets/mlir/module.h"

#include <fmt/core.h>

#include <charconv>
#include <sstream>

#include "targets/mlir/emit/nodes.h"

namespace tgauge::mlir {
namespace {

constexpr size_t kMostBytesPerLine = 48;

void print_element(Writer& out, const Scalar& element) {
  const std::string type = spelled(element.dtype);
  const std::string integer = fmt::format("i{}", bit_width(element.dtype));
  std::string bits = element.name;
  if (is_float(element.dtype)) {
    out.line(fmt::format("vector.print {} : {} punctuation <comma>", element.name, type));
    bits = out.define(fmt::format("arith.bitcast {} : {} to {}", element.name, type, integer));
  }
  out.line(fmt::format("vector.print {} : {}", bits, integer));
}

std::string main_function(const Graph& graph, const Ssas& parameters, Ssas results) {
  Writer out;
  std::vector<std::string> arguments;
  for (const ValueId id : graph.inputs())
    arguments.push_back(out.define("arith.constant " + dense(graph.data(id))));
  for (size_t i = 0; i < results.size(); ++i) results[i].name = fmt::format("%output{}", i);
  out.line(fmt::format("{} = call @model({}) : ({}) -> ({})", name_list(results), join(arguments),
                       type_list(parameters), type_list(results)));
  for (const Ssa& result : results) {
    out.visit(result.shape(),
              [&](const Indices& point) { print_element(out, out.extract(result, point)); });
  }
  return fmt::format("func.func @main() {{\n{}  return\n}}\n", out.text());
}

std::optional<int64_t> bits_in(std::string_view line) {
  line.remove_prefix(line.rfind(' ') + 1);
  int64_t bits = 0;
  const auto [end, error] = std::from_chars(line.begin(), line.end(), bits);
  return error == std::errc() && end == line.end() ? std::optional(bits) : std::nullopt;
}

}  // namespace

std::string module_text(const Graph& graph) {
  Ssas parameters;
  std::vector<std::string> declarations;
  for (const ValueId id : graph.inputs()) {
    parameters.push_back({fmt::format("%input{}", parameters.size()), graph.type(id)});
    declarations.push_back(parameters.back().name + ": " + spelled(graph.type(id)));
  }
  Writer out;
  const Ssas results = emit_graph(out, graph, parameters);
  return fmt::format("func.func @model({0}) -> ({1}) {{\n{2}  return {3} : {1}\n}}\n\n{4}",
                     join(declarations), type_list(results), out.text(), name_list(results),
                     main_function(graph, parameters, results));
}

size_t most_printed(const Graph& graph) {
  size_t bytes = 0;
  for (const ValueId id : graph.outputs()) bytes += kMostBytesPerLine * graph.type(id).size();
  return bytes;
}

std::optional<std::vector<Tensor>> read_outputs(const Graph& graph, const std::string& printed) {
  std::istringstream lines(printed);
  std::string line;
  std::vector<Tensor> outputs;
  for (const TensorType& type : graph.types(graph.outputs())) {
    std::string bytes;
    for (int64_t i = 0; i < type.size(); ++i) {
      const std::optional<int64_t> bits = std::getline(lines, line) ? bits_in(line) : std::nullopt;
      if (!bits) return std::nullopt;
      bytes.append(reinterpret_cast<const char*>(&*bits), byte_size(type.dtype));
    }
    outputs.emplace_back(type, std::move(bytes));
  }
  if (std::getline(lines, line)) return std::nullopt;
  return outputs;
}

}  // namespace tgauge::mlir
