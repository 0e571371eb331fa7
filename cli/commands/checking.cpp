#include "cli/commands/checking.h"

#include <unistd.h>

#include "check/model.h"
#include "check/stages.h"
#include "ir/base/error.h"

namespace tgauge::cli {

CaseChecker::CaseChecker(const CaseChecks& checks)
    : checks_(checks), checker_(checks.target.options()) {
  require(!checks.stages || !checker_.target().stages().empty(),
          "--stages needs a built-in target, such as cpu or loops");
  require(!checks.stages || !checks.explain, "--stages and --explain don't go together; drop one");
}

Outcome CaseChecker::load_and_check(const std::string& path) {
  latest_.reset();
  try {
    latest_ = checks_.reading.load(path, observer_on(checker_.target()));
    StatusLine status;
    return at_place(printable(path), [&] {
      if (checks_.stages) return check_stages(checker_, *latest_);
      return check_model(checker_, *latest_, {checks_.explain, window_progress(status)});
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

CheckReport CaseChecker::check(const std::string& path) {
  CheckReport report{.path = path,
                     .subject = checks_.target.subject(),
                     .outcome = load_and_check(path),
                     .replay_flags = checks_.reading.replay_flags()};
  if (const std::string& contract = checks_.target.contract.name; !contract.empty())
    report.replay_flags += " --contract " + shell_word(contract);
  if (latest_) {
    report.contract = checker_.contract_for(*latest_).name;
    report.graph = &latest_->graph;
  }
  // A script that keeps only standard error still learns why it got exit status 2.
  if (report.outcome.verdict == Verdict::Invalid && isatty(STDOUT_FILENO) == 0)
    fmt::print(stderr, "tgauge: {}\n", report.outcome.message);
  tally_.add({}, report.outcome);
  return report;
}

Exit CaseChecker::status(bool found) const {
  if (found) return Exit::Finding;
  if (tally_.count(Verdict::Invalid) > 0) return Exit::BadInput;
  return tally_.judged_share() < checks_.min_decided ? Exit::Inconclusive : Exit::Clean;
}

}  // namespace tgauge::cli
