#include <nlohmann/json.hpp>

#include "cli/commands/commands.h"
#include "ir/onnx/model_text.h"
#include "lowering/stage.h"
#include "reports/json_lines.h"
#include "targets/builtin/queries.h"

namespace tgauge::cli {
namespace {

struct Show {
  std::string path;
  builtin::StageChoice choice{"graph"};
  CaseFlags reading;
  ContractFlag contract;
  bool json = false;

  void define(Parser& parser) {
    parser.add({"CASE", "", kCaseHelp, true}, path);
    parser.add({"--stage", "NAME", "One of " + join(kStageNames) + " (default: graph)"},
               choice.stage);
    parser.add({"--arch", "NAME", "Lower for a GPU: sm_80 or sm_90"}, choice.architecture);
    parser.add({"--fault", "NAME", "Plant a fault in the built-in pipeline"}, choice.fault);
    contract.define(parser, "the case's, else cpu or cuda");
    reading.define(parser);
    define_json(parser, json);
  }

  Exit run() const {
    reading.refuse_outputs("show");
    Case test_case = reading.load(path);
    if (choice.stage != "graph") refuse_torch(path, test_case, "--stage");
    // The program in a case file is shown without being run.
    if (test_case.torch != nullptr && program_text(test_case).empty())
      test_case = with_graph_read(path, std::move(test_case));
    const std::string text =
        (test_case.is_traced || test_case.torch != nullptr) && choice.stage == "graph"
            ? program_text(test_case)
            : builtin::show_stage(test_case,
                                  contract.for_case(test_case, choice.default_contract()), choice);
    print(json ? report_line("show", {{"case", path}, {"stage", choice.stage}, {"text", text}})
               : text);
    return Exit::Clean;
  }
};

}  // namespace

void add_show(Parser& parser) {
  add_command<Show>(parser, "show", "Print a case's graph, or a stage of its lowering",
                    "tgauge show case.json --stage loops");
}

}  // namespace tgauge::cli
