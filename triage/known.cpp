#include "triage/known.h"

#include <algorithm>

#include "corpus/store/finding_folder.h"
#include "ir/base/error.h"
#include "ir/case/contract_versions.h"
#include "targets/torch/programs.h"
#include "triage/investigation.h"

namespace tgauge {
namespace {

/// All adapters count as one compiler, since an adapter's file may move or be copied for a new
/// version. Two levels of one target, such as cpu:O0 and cpu:O2, are two compilers.
std::string_view compiler_of(std::string_view target) {
  const std::string_view kind = target.substr(0, target.find(':'));
  return kind == "python" || kind == "exec" ? kind : target;
}

/// Whether `target` is what the finding was made on, and no other of `targets` might be.
bool is_own(const Finding& stored, const std::string& target,
            const std::vector<std::string>& targets) {
  const std::string_view compiler = compiler_of(stored.setup.target);
  return stored.setup.target == target || (compiler == compiler_of(target) &&
                                           std::ranges::count(targets, compiler, compiler_of) == 1);
}

}  // namespace

bool can_be_retested(const Finding& stored, const TargetSetup& setup) {
  const bool needs_baseline =
      stored.cause.verdict == Verdict::Divergent && !stored.setup.baseline.empty();
  return !stored.flaky && (!needs_baseline || !setup.baseline.empty());
}

ReplayResult retest(Checker& checker, Finding& stored) {
  const Verdict verdict = stored.cause.verdict;
  try {
    stored.reduced = as_read(stored.reduced, checker.compiler());
  } catch (const InputError& error) {
    return {false, {Verdict::Invalid, error.what()}};
  } catch (const UnsupportedError& error) {
    return {false, {Verdict::Unsupported, error.what()}};
  }
  return replay(checker, stored.reduced,
                {.verdict = verdict,
                 .effort = verdict == Verdict::Timeout ? Effort::Quick : Effort::Confirmed});
}

KnownFindings retest_known(Checker& checker, const TargetSetup& setup,
                           const KnownOptions& options) {
  require(fs::is_directory(options.folder), "--known: there is no folder {}",
          in_quotes(options.folder.string()));
  KnownFindings known;
  for (Finding& stored : read_findings(options.folder)) {
    const bool is_ours = is_own(stored, setup.target, options.targets);
    const bool is_hang = stored.cause.verdict == Verdict::Timeout;
    if (!can_be_retested(stored, setup) || (is_hang && !is_ours) || !options.has_time()) {
      if (is_ours) known.causes.push_back(stored.cause);
      continue;
    }
    const std::string key = case_key(stored);
    const Contract contract = checker.contract_for(stored.reduced);
    // A pass under some other contract doesn't show that the bug is gone.
    const bool is_decisive =
        is_ours && continues(contract, stored.reduced.contract.value_or(contract));
    stored.reduced.contract = contract;
    auto [still_fails, outcome] = retest(checker, stored);
    if (is_decisive) known.retests[key] = {outcome.verdict == Verdict::Pass};
    if (is_decisive && outcome.verdict == Verdict::Pass)
      known.fixed.push_back({stored.id, stored.path});
    if (!still_fails) continue;
    // Finding the blame for a hang would wait for it many times over.
    Cause cause =
        is_hang ? stored.cause : cause_of_failure(checker, stored.reduced, std::move(outcome));
    cause.stand_ins = stored.cause.stand_ins;
    known.causes.push_back(std::move(cause));
  }
  return known;
}

}  // namespace tgauge
