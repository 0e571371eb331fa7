#include "fuzz/findings/known.h"

#include <algorithm>

#include "corpus/store/finding_folder.h"
#include "fuzz/findings/investigation.h"
#include "ir/base/error.h"
#include "ir/case/contract_versions.h"

namespace tgauge {
namespace {

/// An adapter's file may move, or be copied for a new version. A level makes another compiler.
std::string_view compiler_of(std::string_view target) {
  const std::string_view kind = target.substr(0, target.find(':'));
  return kind == "python" || kind == "exec" ? kind : target;
}

/// Whether `target` is what the finding was made on, and no other of `targets` might be.
bool is_own(const Finding& stored, const std::string& target,
            const std::vector<std::string>& targets) {
  const std::string_view compiler = compiler_of(stored.subject.target);
  return stored.subject.target == target ||
         (compiler == compiler_of(target) &&
          std::ranges::count(targets, compiler, compiler_of) == 1);
}

}  // namespace

bool is_worth_replaying(const Finding& stored, const Subject& subject) {
  return !stored.flaky && stored.cause.verdict != Verdict::Timeout &&
         (stored.cause.verdict != Verdict::Divergent || !subject.baseline.empty());
}

KnownFindings replay_known(Checker& checker, const Subject& subject, const KnownOptions& options) {
  require(fs::is_directory(options.folder), "--known: there is no folder {}",
          in_quotes(options.folder.string()));
  KnownFindings known;
  for (Finding& stored : read_findings(options.folder)) {
    const bool is_ours = is_own(stored, subject.target, options.targets);
    const bool is_hang = stored.cause.verdict == Verdict::Timeout;
    const bool is_retested =
        is_hang ? is_ours && !stored.flaky : is_worth_replaying(stored, subject);
    if (!is_retested || !options.has_time()) {
      if (is_ours) known.causes.push_back(stored.cause);
      continue;
    }
    const std::string key = case_key(stored);
    const Contract contract = checker.contract_for(stored.reduced);
    // A pass under some other contract doesn't show that the bug is gone.
    const bool is_decisive =
        is_ours && continues(contract, stored.reduced.contract.value_or(contract));
    stored.reduced.contract = contract;
    Outcome outcome = checker.check(
        stored.reduced, {.time_limit = is_hang ? std::optional(checker.patience()) : std::nullopt});
    if (is_decisive) known.retests[key] = {outcome.verdict == Verdict::Pass};
    if (is_decisive && outcome.verdict == Verdict::Pass)
      known.fixed.push_back({stored.id, stored.path});
    if (outcome.verdict != stored.cause.verdict) continue;
    known.causes.push_back(is_hang
                               ? stored.cause
                               : Investigation({&checker, 1}, stored.reduced, std::move(outcome))
                                     .finding(subject)
                                     .cause);
  }
  return known;
}

}  // namespace tgauge
