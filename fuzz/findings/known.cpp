#include "fuzz/findings/known.h"

#include "corpus/store/finding_folder.h"
#include "fuzz/findings/investigation.h"
#include "ir/base/error.h"

namespace tgauge {
namespace {

/// An adapter's file may move, or be copied for a new version. A level makes another compiler.
std::string_view compiler_of(std::string_view target) {
  const std::string_view kind = target.substr(0, target.find(':'));
  return kind == "python" || kind == "exec" ? kind : target;
}

}  // namespace

KnownFindings replay_known(Checker& checker, const Subject& subject, const fs::path& folder) {
  require(fs::is_directory(folder), "--known: there is no folder {}", in_quotes(folder.string()));
  KnownFindings known;
  for (Finding& stored : read_findings(folder)) {
    stored.reduced.contract = checker.contract_for(stored.reduced);
    Outcome outcome = checker.check(stored.reduced);
    const bool is_own = compiler_of(stored.subject.target) == compiler_of(subject.target);
    if (stored.flaky && is_own) {
      known.causes.push_back(stored.cause);
    } else if (outcome.verdict == stored.cause.verdict) {
      const Investigation again({&checker, 1}, stored.reduced, std::move(outcome));
      known.causes.push_back(again.finding(subject).cause);
    } else if (is_own && outcome.verdict == Verdict::Pass &&
               (stored.cause.verdict != Verdict::Divergent || !subject.baseline.empty())) {
      known.fixed.push_back({stored.id, stored.path});
    }
  }
  return known;
}

}  // namespace tgauge
