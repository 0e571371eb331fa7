#include "check/depth.h"
#include "cli/commands/checking.h"
#include "cli/commands/commands.h"
#include "cli/destinations.h"
#include "ir/base/error.h"
#include "ir/output/test_folders.h"
#include "reference/dense/threads.h"
#include "reports/json_lines.h"
#include "reports/model/page.h"
#include "triage/evidence.h"

namespace tgauge::cli {
namespace {

struct Check {
  std::vector<std::string> paths;
  CaseChecks checks;
  std::string report_folder;
  std::optional<uint64_t> jobs;

  void define(Parser& parser) {
    parser.add({"CASE", "", kCaseHelp, true}, paths);
    checks.target.define(parser);
    checks.reading.define(parser);
    parser.add_switch(
        "--explain",
        "Name the terms and forms that a pass needs, or the layers that cause its spread",
        checks.explain);
    parser.add_switch("--stages",
                      "Run each stage of the built-in pipeline, and name the first that is wrong",
                      checks.stages);
    parser.add({"--report", "DIR", "Also write a page here, with a picture of error against depth"},
               report_folder);
    parser.add({"--jobs", "N", "Threads for the reference (default: 1)"}, jobs, 1, 1024);
    define_min_decided(parser, checks.min_decided);
    define_json(parser, checks.json);
  }

  fs::path page() const { return fs::path(report_folder) / "report.html"; }
  fs::path part_file() const { return fs::path(report_folder) / "part.json"; }
  fs::path part_folder() const { return fs::path(report_folder) / "part"; }

  void check_report_folder() const {
    require(paths.size() == 1, "--report takes one CASE; check each on its own");
    require(!checks.stages, "--stages and --report don't go together; drop one");
    at_place("--report", [&] {
      const Output output = output_sparing(paths.front());
      output.check(page(), FileKind::Page);
      output.check(part_file(), FileKind::Case);
      check_test_folder(output, part_folder());
    });
  }

  void write_report(CaseChecker& checker, const CheckReport& report) const {
    const Outcome& outcome = report.outcome;
    Output output = output_sparing(report.path);
    StatusLine status;
    const bool is_answered = outcome.estimate || outcome.wrong || outcome.verdict == Verdict::Pass;
    const DepthProfile profile = is_answered ? error_by_depth(checker.checker(), *checker.latest(),
                                                              outcome, progress_bar(status))
                                             : DepthProfile();
    output.write(page(), FileKind::Page, model_page(report, profile));
    output.clear_away(part_file(), FileKind::Case);
    for (const auto& [path, kind] : test_folder_files(part_folder())) output.clear_away(path, kind);
    if (outcome.part) {
      Case part = *outcome.part->test_case;
      part.contract = checker.checker().contract_for(*checker.latest());
      add_case_file(output, part, part_file());
      if (part.torch == nullptr && has_onnx_form(part.graph))
        add_test_folder(output, part, legal_answer(part.graph, *part.contract), part_folder(),
                        TestModel::AsCompiled);
    }
    output.commit();
  }

  Exit run() const {
    const reference::ThreadScope threads(static_cast<int>(jobs.value_or(1)));
    const bool reports = !report_folder.empty();
    if (reports) check_report_folder();
    CaseChecks own = checks;
    own.explain = checks.explain || reports;
    CaseChecker checker(own);
    const Style style(stdout);
    for (const std::string& path : paths) {
      const CheckReport report = checker.check(path);
      print(checks.json ? check_line(report) : check_text(report, style));
      if (!reports || report.outcome.verdict == Verdict::Invalid) continue;
      at_place("--report", [&] { write_report(checker, report); });
      if (!checks.json) print(row("report", page().string()));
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
