#include "check/judged_share.h"
#include "cli/commands/commands.h"
#include "cli/destinations.h"
#include "corpus/store/finding_files.h"
#include "reports/json_lines.h"
#include "reports/tuning.h"
#include "targets/builtin/queries.h"
#include "tune/tuner.h"

namespace tgauge::cli {
namespace {

struct Tune {
  std::string path;
  std::string output;
  std::string time = "30s";
  std::optional<uint64_t> seed;
  bool parallel = false;
  double min_decided = kDefaultMinDecided;
  TargetFlags target;
  CaseFlags reading;
  bool json = false;

  void define(Parser& parser) {
    parser.add({"CASE", "", kCaseHelp, true}, path);
    parser.add({"-o,--output", "OUT.json",
                "Where to write the case with its schedule, which may be CASE itself"},
               output);
    parser.add({"--time", "DURATION", "How long to search (default: 30s)"}, time);
    parser.add({"--seed", "N", "Which way the search goes (default: 0)"}, seed);
    parser.add_switch("--parallel", "Let schedules use threads", parallel);
    target.define(parser);
    reading.define(parser);
    define_min_decided(parser, min_decided);
    define_json(parser, json);
  }

  Exit run() const {
    require(target.target.starts_with("cpu"),
            "only the built-in compiler can be tuned; use --target cpu");
    require(target.baseline.empty(), "tune has no use for --baseline; drop it");
    reading.refuse_outputs("tune");
    const std::chrono::milliseconds budget = parse_duration("--time", time);
    Checker checker(target.options());
    Case test_case = reading.load(path);
    refuse_torch(path, test_case, "tune");
    test_case.contract = checker.contract_for(test_case);
    // Now, so that a bad path costs no search.
    const Output destination = output_rewriting(path, output);
    if (!output.empty()) check_case_destination(destination, output);
    // Searches without -o share a folder, and an earlier one's case may be all there is of its bug.
    const fs::path kept =
        output.empty() ? free_name("tgauge-out/tune-wrong.json") : fs::path(output + ".wrong.json");
    if (fs::exists(kept)) destination.check(kept, FileKind::Case);

    const std::atomic<bool>& interrupted = catch_interrupts();
    StatusLine status;
    const std::optional<int> level =
        target.target == "cpu" ? std::nullopt : std::optional(target.target.back() - '0');
    builtin::Sketcher sketcher(test_case, *test_case.contract, parallel);
    const Tuning tuning =
        tune(checker, test_case, [&](builtin::Knobs& knobs) { return sketcher.draw(knobs); },
             {budget, seed.value_or(0), level, min_decided, [&] { return interrupted.load(); },
              [&](const Tuning& so_far) { status.show(tuning_status(so_far)); }});
    status.clear();
    if (!tuning.has_searched) return refuse(test_case, held_to(min_decided, tuning.unscheduled));

    test_case.schedule = tuning.best;
    if (!output.empty()) write_case(destination, test_case, output);
    print(json ? tuning_line(path, output, tuning) : tuning_text(path, output, tuning));
    if (!tuning.first_wrong) return Exit::Clean;
    write_case(destination, tuning.first_wrong->test_case, kept);
    report(kept, tuning.first_wrong->test_case, tuning.first_wrong->outcome);
    return Exit::Finding;
  }

  void report(const std::string& file, const Case& test_case, const Outcome& outcome) const {
    const CheckReport checked{file, target.setup(), test_case.contract->name, outcome, &test_case};
    print(json ? check_line(checked) : check_text(checked, Style(stdout)));
  }

  Exit refuse(const Case& test_case, const Outcome& outcome) const {
    report(path, test_case, outcome);
    if (is_finding(outcome.verdict)) return Exit::Finding;
    fmt::print(stderr,
               "tgauge: too little of the case can be judged to check a schedule; tune a shallower "
               "part, or lower --min-decided\n");
    return Exit::Inconclusive;
  }
};

}  // namespace

void add_tune(Parser& parser) {
  add_command<Tune>(parser, "tune", "Search for a case's fastest legal schedule",
                    "tgauge tune model.onnx --target cpu --time 30s -o tuned.json");
}

}  // namespace tgauge::cli
