#include "ir/onnx/export.h"

#include <nlohmann/json.hpp>

#include "backends/mlir/target.h"
#include "backends/stages.h"
#include "check/comparison.h"
#include "check/model.h"
#include "cli/commands/commands.h"
#include "fuzz/findings/evidence.h"
#include "ir/json/case_json.h"
#include "reduce/anonymise.h"
#include "reports/json_lines.h"

namespace tgauge::cli {
namespace {

struct Export {
  std::string path;
  std::string format;
  std::string output;
  std::string architecture;
  CaseFlags reading;
  TargetFlags target;
  bool anonymize = false;
  bool json = false;

  void define(Parser& parser) {
    parser.add({"CASE", "", kCaseHelp, true}, path);
    parser.add({"--format", "F",
                "json, onnx (a test folder with the reference's outputs), mlir, llvm or ptx (with "
                "its launch plan in PATH.json)",
                true},
               format);
    parser.add({"--arch", "NAME", "For ptx and llvm: sm_80 or sm_90"}, architecture);
    parser.add({"-o,--output", "PATH", "Where to write it", true}, output);
    parser.add_switch("--anonymize", "Replace names and weights; --target confirms the failure",
                      anonymize);
    target.define(parser, false);
    reading.define(parser);
    define_json(parser, json);
  }

  Case anonymous_and_failing() const {
    Checker checker(target.options());
    Case subject = reading.load(path, observer_on(checker.target()));
    subject.contract = checker.contract_for(subject);
    const Outcome outcome = check_model(checker, subject);
    require(is_finding(outcome.verdict), "{} doesn't fail on {}; its verdict is {}",
            printable(path), printable(target.target), to_string(outcome.verdict));
    const std::optional<Case> anonymous =
        anonymised(subject, *subject.contract, [&](const Case& candidate) {
          return check_model(checker, candidate).symptom() == outcome.symptom();
        });
    require(anonymous.has_value(),
            "the failure doesn't survive other names and weights, so nothing was written; "
            "`tgauge reduce` may leave little enough to share");
    return *anonymous;
  }

  Case to_export() const {
    if (anonymize && !target.target.empty()) return anonymous_and_failing();
    require(target.target.empty(), "--target is only for confirming --anonymize; drop it");
    require((target.baseline + target.fault + target.timeout + target.memory).empty(),
            "without a --target nothing is run; drop the flags that say how");
    Case subject = reading.load(path);
    if (std::optional<Contract> given = target.contract.given())
      subject.contract = std::move(given);
    if (!anonymize) return subject;
    const std::optional<Case> anonymous =
        anonymised(subject, target.contract.for_case(subject), [](const Case&) { return true; });
    require(anonymous.has_value(), "no other values keep the case defined; reduce it first");
    fmt::print(stderr, "tgauge: without --target, nothing confirms that the failure survives\n");
    return *anonymous;
  }

  Exit run() const {
    const Names formats = {"json", "onnx", "mlir", "llvm", "ptx"};
    const bool is_lowered = format == "llvm" || format == "ptx";
    require(is_lowered || architecture.empty(), "--arch is only for ptx and llvm; drop it");
    require(std::ranges::count(formats, format) > 0, "--format: {} is unknown; choose from {}",
            in_quotes(format), join(formats));
    if (format != "json" || anonymize) reading.refuse_outputs("this export");
    // Rewriting a case file in the standard form loses nothing.
    if (format != "json" || anonymize || !path.ends_with(".json"))
      reading.refuse_overwriting(path, "-o", {output});
    if (format == "json") check_case_destination(output);
    if (format == "ptx") reading.refuse_overwriting(path, "-o", {output + ".json"});
    if (format == "onnx") reading.refuse_overwriting(path, "-o", {fs::path(output) / "model.onnx"});
    const Case subject = to_export();
    const ContractFlag& contract = target.contract;
    if (format == "json") write_case_file(subject, output);
    if (format == "onnx") write_onnx_test(subject, contract.for_case(subject), output);
    if (format == "mlir") write_file(output, mlir_reproducer(subject));
    if (is_lowered) {
      const StageChoice choice{format, "", architecture};
      const Contract terms = contract.for_case(subject, choice.default_contract());
      write_file(output, show_stage(subject, terms, choice));
      if (format == "ptx") write_file(output + ".json", launch_plan(subject, terms, choice));
    }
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
