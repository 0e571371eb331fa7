#include <unistd.h>

#include "check/model.h"
#include "check/stages.h"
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
    parser.add_switch("--explain", "Say which of the contract's terms a passing result needs",
                      checks.explain);
    parser.add_switch("--stages",
                      "Run each stage of the built-in pipeline, and name the first that is wrong",
                      checks.stages);
    define_min_decided(parser, checks.min_decided);
    define_json(parser, checks.json);
  }

  Exit run() const { return checks.check_all(paths); }
};

/// Checks one case. `subject` stays empty if it can't be read.
Outcome load_and_check(const CaseChecks& checks, Checker& checker, const std::string& path,
                       std::optional<Case>& subject) {
  try {
    subject = checks.reading.load(path, observer_on(checker.target()));
    StatusLine status;
    return at_place(printable(path), [&] {
      if (checks.stages) return check_stages(checker, *subject);
      return check_model(checker, *subject, {checks.explain, window_progress(status)});
    });
  } catch (const InputError& error) {
    return {Verdict::Invalid, error.what()};
  } catch (const UnsupportedError& error) {
    return {Verdict::Unsupported, error.what()};
  } catch (const std::bad_alloc&) {
    return {Verdict::Invalid, kOutOfMemory};
  } catch (const std::logic_error& error) {
    broken(fmt::format("{} (in {})", error.what(), in_quotes(path)));
  }
}

}  // namespace

Exit CaseChecks::check_all(const std::vector<std::string>& paths) const {
  Checker checker(target.options());
  require(!stages || !checker.target().stages().empty(),
          "--stages needs a built-in target, such as cpu or loops");
  require(!stages || !explain, "--stages and --explain don't go together; drop one");
  const Style style(stdout);
  std::string replay_flags = reading.replay_flags();
  if (!target.contract.name.empty())
    replay_flags += " --contract " + shell_word(target.contract.name);

  Tally tally;
  for (const std::string& path : paths) {
    std::optional<Case> subject;
    CheckReport report{path,    target.subject(), "", load_and_check(*this, checker, path, subject),
                       nullptr, replay_flags};
    if (subject) {
      report.contract = checker.contract_for(*subject).name;
      report.graph = &subject->graph;
    }
    print(json ? check_line(report) : check_text(report, style));
    // A script that keeps only standard error still learns why it got exit status 2.
    if (report.outcome.verdict == Verdict::Invalid && isatty(STDOUT_FILENO) == 0) {
      fmt::print(stderr, "tgauge: {}\n", report.outcome.message);
    }
    tally.add({}, report.outcome);
  }
  if (!json && paths.size() > 1)
    print(fmt::format("{}: {}\n", counted(tally.cases, "case"), verdict_counts(tally)));

  if (tally.failures() > 0) return Exit::Finding;
  if (tally.count(Verdict::Invalid) > 0) return Exit::BadInput;
  return tally.judged_share() < min_decided ? Exit::Inconclusive : Exit::Clean;
}

void add_check(Parser& parser) {
  add_command<Check>(parser, "check", "Run cases on a target, and judge its answers",
                     "tgauge check model.onnx --target cpu");
}

}  // namespace tgauge::cli
