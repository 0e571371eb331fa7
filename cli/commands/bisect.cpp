#include <cstdlib>

#include "cli/commands/checking.h"
#include "cli/commands/commands.h"
#include "ir/base/error.h"
#include "reports/releases.h"
#include "targets/table.h"

namespace tgauge::cli {
namespace {

std::string interpreter_of(const std::string& environment) {
  std::error_code ignored;
  const fs::path given = fs::absolute(environment);
  const fs::path python = fs::is_directory(given, ignored) ? given / "bin/python" : given;
  require(fs::exists(python, ignored),
          "there is no Python in {}; name a virtual environment's folder, or an interpreter",
          in_quotes(environment));
  return python;
}

struct Bisect {
  std::string path;
  std::vector<std::string> environments;
  CaseChecks checks;

  void define(Parser& parser) {
    parser.add({"CASE", "", kCaseHelp, true}, path);
    parser.add({"ENV", "", "Python environments, each with a release of the target", true},
               environments);
    checks.target.define(parser);
    checks.reading.define(parser);
    define_json(parser, checks.json);
  }

  ReleaseResult result_in(const std::string& environment) const {
    setenv("TGAUGE_PYTHON", interpreter_of(environment).c_str(), 1);
    CaseChecker checker = at_place(printable(environment), [&] { return CaseChecker(checks); });
    const std::string& version = checker.checker().capabilities().version;
    require(!version.empty(), "the target reports no version; give your adapter a VERSION");
    return {environment, version, checker.check(path).outcome};
  }

  Exit run() const {
    require(runs_in_python(checks.target.target),
            "{} is no target that runs in Python, so every environment would give the same",
            in_quotes(checks.target.target));
    for (const std::string& environment : environments) interpreter_of(environment);

    // Starting a release, to learn its version, costs more than checking it. So all are checked.
    StatusLine status;
    std::vector<ReleaseResult> releases;
    for (const std::string& environment : environments) {
      status.show("checking " + printable(environment));
      releases.push_back(result_in(environment));
      const Outcome& outcome = releases.back().outcome;
      require(outcome.verdict != Verdict::Invalid, "{}", outcome.message);
    }
    status.clear();

    const FailureHistory history = history_of(std::move(releases));
    print(checks.json ? history_line(history) : history_text(history, Style(stdout)));
    if (!history.first_failing.empty()) return Exit::Finding;
    return history.last_passing.empty() ? Exit::Inconclusive : Exit::Clean;
  }
};

}  // namespace

void add_bisect(Parser& parser) {
  add_command<Bisect>(parser, "bisect", "Find the first release of a compiler that fails a case",
                      "tgauge bisect small.json envs/* --target onnxruntime");
}

}  // namespace tgauge::cli
