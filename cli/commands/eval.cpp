#include <nlohmann/json.hpp>

#include "cli/commands/commands.h"
#include "reports/json_lines.h"

namespace tgauge::cli {
namespace {

constexpr int64_t kElementsShown = 32;

Json element_json(const Expectation& output, int64_t position) {
  Json json = {{"exact", output.exact_text(position)},
               {"permitted", output.permitted_text(position)},
               {"decided", output.is_decided(position)}};
  if (!is_float(output.type.dtype)) {
    const auto number = [](Wide value) {
      return value < 0 ? Json(static_cast<int64_t>(value)) : Json(static_cast<uint64_t>(value));
    };
    json["lo"] = number(output.ints[position].lo);
    json["hi"] = number(output.ints[position].hi);
  } else if (const auto& finite = output.floats[position].finite; !finite.empty()) {
    json["lo"] = finite.lo;
    json["hi"] = finite.hi;
  }
  return json;
}

std::string output_line(const std::string& name, const Expectation& output,
                        const Contract& contract, size_t run) {
  Json elements = Json::array();
  for (int64_t i = 0; i < output.size(); ++i) elements.push_back(element_json(output, i));
  return report_line("eval", {{"output", name},
                              {"dtype", to_string(output.type.dtype)},
                              {"shape", output.type.shape},
                              {"contract", contract.name},
                              {"run", run},
                              {"elements", elements}});
}

std::string output_text(const std::string& name, const Expectation& output,
                        const Contract& contract, int64_t shown) {
  std::string text =
      fmt::format("{}: {} under {}, {} of {} decided\n", printable(name), to_string(output.type),
                  printable(contract.name), output.count_decided(), output.size());
  for (int64_t i = 0; i < std::min(output.size(), shown); ++i) {
    text += fmt::format("  {}  exact {}  permitted {}{}\n",
                        list_text(coordinates_of(i, output.type.shape)), output.exact_text(i),
                        output.permitted_text(i), output.is_decided(i) ? "" : "  (undecided)");
  }
  if (output.size() > shown)
    text += fmt::format("  ... {} more; --all shows them\n", output.size() - shown);
  return text;
}

struct Eval {
  std::string path;
  CaseFlags reading;
  ContractFlag contract;
  std::optional<uint64_t> precision;
  bool all = false;
  bool json = false;

  void define(Parser& parser) {
    parser.add({"CASE", "", kCaseHelp, true}, path);
    parser.add({"--precision", "BITS", "The reference's working precision (default: 128)"},
               precision, kLeastPrecision, kMostPrecision);
    contract.define(parser, "the case's, else portable");
    parser.add_switch("--all", "Show every element of a large output", all);
    reading.define(parser);
    define_json(parser, json);
  }

  Exit run() const {
    reading.refuse_outputs("eval");
    for (const RunFiles& run : reading.runs(path)) {
      if (!json && run.count > 1) print(fmt::format("run {}\n", run.number));
      show(with_graph_read(path, reading.load(path, run).test_case), run.number);
    }
    return Exit::Clean;
  }

  void show(const Case& test_case, size_t run) const {
    const Contract terms = contract.for_case(test_case);
    const Expectations outputs = precise_expectations(
        test_case.graph, terms, {static_cast<int>(precision.value_or(kDefaultPrecision)), true});
    const std::vector<std::string> names = value_names(test_case.graph);
    for (size_t i = 0; i < outputs.size(); ++i) {
      const std::string& name = names[index_of(test_case.graph.outputs()[i])];
      print(json ? output_line(name, outputs[i], terms, run)
                 : output_text(name, outputs[i], terms, all ? INT64_MAX : kElementsShown));
    }
  }
};

}  // namespace

void add_eval(Parser& parser) {
  add_command<Eval>(parser, "eval", "Print a case's exact values and permitted ranges",
                    "tgauge eval case.json --precision 256 --contract strict");
}

}  // namespace tgauge::cli
