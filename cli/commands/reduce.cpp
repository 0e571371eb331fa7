#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "check/depth.h"
#include "cli/commands/commands.h"
#include "cli/destinations.h"
#include "cli/test_script.h"
#include "corpus/store/finding_folder.h"
#include "corpus/store/store.h"
#include "ir/onnx/model_text.h"
#include "reduce/reducer.h"
#include "reference/dense/threads.h"
#include "reports/json_lines.h"
#include "reports/markdown.h"
#include "reports/model/page.h"
#include "targets/run_error.h"
#include "triage/evidence.h"
#include "triage/investigation.h"

namespace tgauge::cli {
namespace {

struct Reduce {
  std::string path;
  std::string output;
  std::string script;
  std::string report_folder;
  std::optional<uint64_t> jobs;
  TargetFlags target;
  CaseFlags reading;
  ProfileFlags limits;
  bool json = false;

  void define(Parser& parser) {
    parser.add({"CASE", "", kCaseHelp, true}, path);
    parser.add({"-o,--output", "OUT.json", "Where to write the reduced case", true}, output);
    target.define(parser, false);
    parser.add({"--test", "SCRIPT",
                "In place of a target: gets an ONNX test folder, and exits 0 if it still fails"},
               script);
    parser.add({"--report", "DIR", "Also write a bug report and a standalone reproducer here"},
               report_folder);
    parser.add(
        {"--jobs", "N", "Candidates to try at once, and threads for the reference (default: 1)"},
        jobs, 1, 1024);
    reading.define(parser);
    limits.define(parser);
    define_json(parser, json);
  }

  Exit run() const {
    require(target.target.empty() != script.empty(), "give either --target or --test");
    require(script.empty() || (target.baseline + target.fault + report_folder).empty(),
            "--baseline, --fault and --report need a --target; drop them, or drop --test");
    if (!writes_over_its_finding()) check_case_destination(output_sparing(path), output);
    if (!report_folder.empty()) check_report_folder({{"report.md", ""}});
    require(target.target != "recorded",
            "a smaller case has no recorded outputs; reduce with the compiler as the --target");
    reading.refuse_outputs("reduce");
    script.empty() ? reduce_on_target() : reduce_by_script();
    return Exit::Clean;
  }

  /// -o names the case of an earlier report, which is only replaced with the rest of that.
  bool writes_over_its_finding() const {
    const fs::path home = report_folder;
    std::error_code absent;
    return !home.empty() && fs::exists(home / kFindingRecord, absent) &&
           fs::equivalent(output, home / "case.json", absent);
  }

  void check_report_folder(const Evidence& evidence) const {
    const fs::path home =
        fs::weakly_canonical(fs::absolute(report_folder) / "case.json").parent_path();
    const fs::path place = fs::weakly_canonical(fs::absolute(output));
    require(
        place != home && place != home / "original.json" && place != home / kFindingRecord &&
            std::ranges::none_of(evidence, [&](auto& file) { return place == home / file.first; }),
        "--report writes {} too; give -o another path", in_quotes(output));
    at_place("--report", [&] {
      require(!fs::exists(home / kCampaignDatabase),
              "{} is a campaign's folder; name a new folder inside it", in_quotes(report_folder));
      Output destination = output_sparing(path);
      if (!writes_over_its_finding()) destination.permit(output);
      check_finding_folder(std::move(destination), report_folder, evidence);
    });
  }

  void save(const Case& best) const {
    if (!writes_over_its_finding()) write_case(output_sparing(path), best, output);
  }

  /// Each smaller case is written, so that an interruption keeps the best.
  InvestigationOptions start_from(const Case& failing, StatusLine& status) const {
    const Profile profile = limits.profile();
    require(failing.torch != nullptr || profile.admits(failing.graph),
            "{} is outside the limits given, so no smaller case can be inside them",
            printable(path));
    save(failing);
    const std::atomic<bool>& interrupted = catch_interrupts();
    return {profile, [&interrupted] { return interrupted.load(); },
            [&](const Case& smaller) {
              save(smaller);
              status.show("reducing: " + counted(node_count(smaller), "node"));
            }};
  }

  Case load(const RunFiles& run, const Observer& observe) const {
    try {
      return reading.load(path, run, observe).test_case;
    } catch (const RunError& error) {
      refuse_unread(path, error.failure());
    }
  }

  /// Returns the first run that fails, or else the last run.
  std::pair<Case, Outcome> failing_run(Checker& checker, StatusLine& status) const {
    Case whole;
    Outcome outcome;
    for (const RunFiles& run : reading.runs(path)) {
      std::vector<Run> earlier =
          whole.onnx_source != nullptr ? whole.runs_so_far() : std::vector<Run>();
      whole =
          with_graph_read(path, load(run, observer_on(checker.compiler())), &checker.compiler());
      if (!earlier.empty()) whole.earlier_runs = std::move(earlier);
      whole.contract = checker.contract_for(whole);
      outcome = replay(checker, whole,
                       {.effort = Effort::WholeModel,
                        .flakiness = Flakiness::Unknown,
                        .on_progress = progress_bar(status)})
                    .outcome;
      if (is_finding(outcome.verdict)) break;
    }
    return {std::move(whole), std::move(outcome)};
  }

  void reduce_on_target() const {
    const reference::ThreadScope threads(static_cast<int>(jobs.value_or(1)));
    std::vector<Checker> checkers;
    while (checkers.size() < jobs.value_or(1)) checkers.emplace_back(target.options());
    Checker& checker = checkers.front();
    StatusLine status;
    auto [whole, outcome] = failing_run(checker, status);
    require(is_finding(outcome.verdict),
            "{} doesn't fail on {}, so there is nothing to reduce; its verdict is {}{}",
            printable(path), printable(target.target), to_string(outcome.verdict),
            outcome.message.empty() ? "" : ": " + outcome.message);
    Investigation investigation = investigation_of(checkers, whole, outcome);
    // Only now can the target name its reproducers.
    if (!report_folder.empty() && fs::exists(report_folder))
      check_report_folder(
          reproducers_for(investigation.finding(target.setup()), checker.compiler()));
    const InvestigationOptions options = start_from(investigation.test_case(), status);
    investigation.shrink(options);
    if (!options.cancelled()) investigation.refine_blame();
    status.clear();
    Finding finding = investigation.finding(target.setup());
    save(finding.reduced);
    if (!report_folder.empty()) {
      finding.elements = map_elements(finding, checker.compiler());
      FindingFiles evidence = gather_evidence(finding, checker.compiler(), markdown_report);
      if (outcome.estimate && whole.torch == nullptr) {
        evidence.texts["depth.html"] =
            model_page({path, target.setup(), whole.contract->name, outcome},
                       error_by_depth(checker, whole, outcome, progress_bar(status)));
        status.clear();
      }
      write_finding_folder(report_folder, finding, whole, evidence);
    }

    finding.path = output;
    Json details = outcome_json(finding.outcome);
    details.update(unclear_json(unclear_points(finding.reduced, finding.outcome)));
    details.update({{"blame", finding.cause.culprit}, {"flaky", finding.flaky}});
    announce(whole, finding.reduced, investigation.checks(), details);
    if (!json) print(check_text(report_of(finding), Style(stdout)));
  }

  void reduce_by_script() const {
    Case failing;
    Contract contract;
    std::optional<TestScript> test;
    std::optional<std::string> objection;
    for (const RunFiles& run : reading.runs(path)) {
      const Case loaded = load(run, observe_on_onnxruntime);
      refuse_torch(path, loaded, "--test");
      failing = loaded.with_graph(loaded.graph);
      contract = target.contract.for_case(failing);
      if (!target.contract.name.empty()) failing.contract = contract;
      objection =
          test.emplace(script, target.options().target, contract).objection_to(failing, nullptr);
      if (!objection) break;
    }
    require(!objection,
            "{} doesn't fail, so there is nothing to reduce; the script must exit with "
            "0 while the failure is there, but it {}",
            printable(path), objection.value_or(""));

    StatusLine status;
    const InvestigationOptions options = start_from(failing, status);
    const auto [best, checks] = reduce(
        failing, {.test = [&](const Case& candidate, const Expectations* expected,
                              int) { return Trial{!test->objection_to(candidate, expected)}; },
                  .contract = contract,
                  .profile = options.profile,
                  .jobs = static_cast<int>(jobs.value_or(1)),
                  .cancelled = options.cancelled,
                  .on_progress = options.on_progress});
    status.clear();
    announce(failing, best, checks, Json::object());
    if (!json) print(graph_text(best) + "wrote " + printable(output) + "\n");
  }

  void announce(const Case& before, const Case& after, int64_t checks, const Json& details) const {
    Json line = {{"case", output},
                 {"nodes_before", node_count(before)},
                 {"nodes_after", node_count(after)},
                 {"checks", checks},
                 {"interrupted", catch_interrupts().load()}};
    line.update(details);
    print(json ? report_line("reduce", line)
               : fmt::format("reduced {} to {} in {}\n", counted(node_count(before), "node"),
                             node_count(after), counted(checks, "check")));
  }
};

}  // namespace

void add_reduce(Parser& parser) {
  add_command<Reduce>(parser, "reduce", "Shrink a failing case while it fails in the same way",
                      "tgauge reduce model.onnx --target onnxruntime -o small.json --report bug");
}

}  // namespace tgauge::cli
