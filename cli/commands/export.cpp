#include "ir/onnx/export.h"

#include <nlohmann/json.hpp>

#include "backends/mlir/target.h"
#include "backends/stages.h"
#include "check/comparison.h"
#include "cli/commands/commands.h"
#include "ir/json/case_json.h"
#include "reports/json_lines.h"

namespace tgauge::cli {
namespace {

struct Export {
  std::string path;
  std::string format;
  std::string output;
  CaseFlags reading;
  ContractFlag contract;
  bool json = false;

  void define(Parser& parser) {
    parser.add({"CASE", "", kCaseHelp, true}, path);
    parser.add({"--format", "F",
                "json, onnx (a test folder with the reference's outputs), mlir or llvm", true},
               format);
    parser.add({"-o,--output", "PATH", "Where to write it", true}, output);
    contract.define(parser, "the case's");
    reading.define(parser);
    define_json(parser, json);
  }

  void write_onnx(const Case& subject) const {
    std::vector<Tensor> expected;
    for (const Expectation& values : expectations_for(subject.graph, contract.for_case(subject)))
      expected.push_back(values.rounded());
    write_test_folder(subject, expected, output);
  }

  Exit run() const {
    const Names formats = {"json", "onnx", "mlir", "llvm"};
    require(std::ranges::count(formats, format) > 0, "--format: {} is unknown; choose from {}",
            in_quotes(format), join(formats));
    std::error_code ignored;
    require(format == "json" || !fs::equivalent(path, output, ignored),
            "-o names the case itself; choose another path");
    Case subject = reading.load(path);
    if (std::optional<Contract> given = contract.given()) subject.contract = std::move(given);
    if (format == "json") write_case_file(subject, output);
    if (format == "onnx") write_onnx(subject);
    if (format == "mlir") write_file(output, mlir_reproducer(subject));
    if (format == "llvm")
      write_file(output, show_stage(subject, contract.for_case(subject, "cpu"), "llvm", ""));
    print(json ? report_line("export", {{"case", path}, {"format", format}, {"path", output}})
               : "wrote " + printable(output) + "\n");
    return Exit::Clean;
  }
};

}  // namespace

void add_export(Parser& parser) {
  add_command<Export>(parser, "export", "Write a case in another format",
                      "tgauge export case.json --format onnx -o test_folder");
}

}  // namespace tgauge::cli
