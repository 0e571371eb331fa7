#include "cli/commands/checking.h"
#include "cli/commands/commands.h"
#include "reports/json_lines.h"

namespace tgauge::cli {
namespace {

struct Check {
  std::vector<std::string> paths;
  CaseChecks checks;

  void define(Parser& parser) {
    parser.add({"CASE", "", kCaseHelp, true}, paths);
    checks.target.define(parser);
    checks.reading.define(parser);
    parser.add_switch("--explain",
                      "Say which of the contract's terms and forms a passing result needs",
                      checks.explain);
    parser.add_switch("--stages",
                      "Run each stage of the built-in pipeline, and name the first that is wrong",
                      checks.stages);
    define_min_decided(parser, checks.min_decided);
    define_json(parser, checks.json);
  }

  Exit run() const {
    CaseChecker checker(checks);
    const Style style(stdout);
    for (const std::string& path : paths) {
      const CheckReport report = checker.check(path);
      print(checks.json ? check_line(report) : check_text(report, style));
    }
    const Tally& tally = checker.tally();
    const bool is_judged = tally.count(Verdict::Pass) == tally.cases || checks.min_decided == 0;
    const Exit status = checker.status(tally.failures() > 0, is_judged);
    if (!checks.json && paths.size() > 1) {
      print(fmt::format("{}{}: {}\n", status == Exit::Inconclusive ? "inconclusive, " : "",
                        counted(tally.cases, "case"), verdict_counts(tally)));
    }
    return status;
  }
};

}  // namespace

void add_check(Parser& parser) {
  add_command<Check>(parser, "check", "Run cases on a target, and judge its answers",
                     "tgauge check model.onnx --target cpu");
}

}  // namespace tgauge::cli
