#include <nlohmann/json.hpp>

#include "cli/commands/commands.h"
#include "ir/json/case_json.h"
#include "reduce/reducer.h"
#include "reports/json_lines.h"

namespace tgauge::cli {
namespace {

struct Reduce {
  std::string path;
  std::string output;
  TargetFlags target;
  CaseFlags reading;
  ProfileFlags limits;
  bool json = false;

  void define(Parser& parser) {
    parser.add({"CASE", "", kCaseHelp, true}, path);
    parser.add({"-o,--output", "OUT.json", "Where to write the reduced case", true}, output);
    target.define(parser);
    reading.define(parser);
    limits.define(parser);
    define_json(parser, json);
  }

  Exit run() const {
    std::error_code ignored;
    require(!fs::equivalent(path, output, ignored) &&
                !fs::equivalent(fs::path(path) / "case.json", output, ignored),
            "-o names the case itself, which is never changed; choose another file");
    require(target.target != "recorded",
            "a smaller case has no recorded outputs; reduce with the compiler as the --target");
    Checker checker(target.options());
    Case failing = reading.load(path);
    failing.contract = checker.contract_for(failing);
    const Profile profile = limits.profile();
    require(profile.admits(failing.graph),
            "{} is outside the limits given, so no smaller case can be inside them",
            printable(path));
    const Outcome outcome = checker.check(failing);
    require(is_finding(outcome.verdict),
            "{} doesn't fail on {}, so there is nothing to reduce; its verdict is {}{}",
            printable(path), printable(target.target), to_string(outcome.verdict),
            outcome.message.empty() ? "" : ": " + outcome.message);

    // Writing now finds a bad path before the work, and writing each step lets an interruption keep
    // the best.
    write_case_file(failing, output);
    const std::atomic<bool>& interrupted = catch_interrupts();
    StatusLine status;
    const auto [best, checks] = reduce(
        failing,
        {.still_fails =
             [&](const Case& candidate) { return checker.fails_like(candidate, outcome); },
         .contract = *failing.contract,
         .profile = profile,
         .cancelled = [&] { return interrupted.load(); },
         .on_progress =
             [&](const Case& smaller) {
               write_case_file(smaller, output);
               status.show("reducing: " + counted(std::ssize(smaller.graph.nodes()), "node"));
             }});
    status.clear();
    report(failing, best, checks, checker.check(best));
    return Exit::Clean;
  }

  void report(const Case& before, const Case& after, int64_t checks, const Outcome& outcome) const {
    const auto nodes = [](const Case& subject) { return std::ssize(subject.graph.nodes()); };
    if (json) {
      return print(report_line("reduce", {{"case", output},
                                          {"nodes_before", nodes(before)},
                                          {"nodes_after", nodes(after)},
                                          {"checks", checks},
                                          {"verdict", to_string(outcome.verdict)},
                                          {"message", outcome.message}}));
    }
    print(fmt::format("reduced {} to {} in {}\n", counted(nodes(before), "node"), nodes(after),
                      counted(checks, "check")));
    print(check_text({output, target.subject(), after.contract->name, outcome, &after.graph},
                     Style(stdout)));
  }
};

}  // namespace

void add_reduce(Parser& parser) {
  add_command<Reduce>(parser, "reduce", "Shrink a failing case while it fails in the same way",
                      "tgauge reduce failing.json --target cpu -o small.json");
}

}  // namespace tgauge::cli
