#include "cli/commands/checking.h"

#include <unistd.h>

#include "check/comparison.h"
#include "check/stages.h"
#include "ir/base/error.h"
#include "ir/case/torch_program.h"
#include "targets/run_error.h"
#include "targets/table.h"
#include "triage/proof.h"

namespace tgauge::cli {
namespace {

/// The run that speaks for a case is its first with the gravest verdict.
int gravity(Verdict verdict) { return static_cast<int>(std::min(verdict, Verdict::Mismatch)); }

template <class Item>
void add_missing(std::vector<Item>& items, const std::vector<Item>& more) {
  for (const Item& item : more) {
    if (std::ranges::count(items, item) == 0) items.push_back(item);
  }
}

/// Makes one pass speak for another run that passed too.
void add_run(Outcome& total, const Outcome& run) {
  total.elements += run.elements;
  total.decided_elements += run.decided_elements;
  if (run.estimate) {
    const int64_t decided =
        run.estimate->decided_elements + (total.estimate ? total.estimate->decided_elements : 0);
    if (!total.estimate || run.estimate->excess() > total.estimate->excess()) {
      total.estimate = run.estimate;
      total.amplifier = run.amplifier;
    }
    total.estimate->decided_elements = decided;
  }
  if (!total.needed_terms || !run.needed_terms) return;
  add_missing(*total.needed_terms, *run.needed_terms);
  add_missing(total.needed_forms, run.needed_forms);
}

/// The outcome of `work`, or of what it throws.
Outcome outcome_of(const std::string& path, const std::function<Outcome()>& work) {
  try {
    return work();
  } catch (const RunError& error) {
    return {error.verdict, error.what()};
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

/// For a recorded answer, whose `random` outputs may even have other shapes than the reference's.
bool is_due_to_random_ops(const Outcome& outcome, const Case& test_case,
                          const std::vector<size_t>& random) {
  if (random.empty() || !test_case.recorded) return false;
  if (outcome.verdict == Verdict::Undecided) return true;
  Answer answer = *test_case.recorded;
  if (!wrong_types(test_case.graph, answer)) return false;
  for (const size_t output : random) {
    const TensorType& type = test_case.graph.type(test_case.graph.outputs()[output]);
    if (output < answer.size())
      answer[output] = Tensor::filled({answer[output].dtype(), type.shape}, 0);
  }
  return !wrong_types(test_case.graph, answer);
}

}  // namespace

CaseChecker::CaseChecker(const CaseChecks& checks)
    : checks_(checks), checker_(checks.target.options()) {
  require(!checks.stages || !checker_.capabilities().stages.empty(),
          "--stages needs a built-in target, such as cpu or loops");
  require(!checks.stages || !checks.explain, "--stages and --explain don't go together; drop one");
  const TargetFlags& flags = checks.target;
  require(!checks.stages || flags.baseline.empty(), "--stages would ignore --baseline; drop one");
  if (!replays_outputs(flags.target) && !replays_outputs(flags.baseline))
    checks.reading.refuse_outputs("the target " + in_quotes(flags.target));
}

Outcome CaseChecker::check_run(const std::string& path, const RunFiles& run, History& history,
                               std::optional<Case>& test_case) {
  LoadedRun loaded = checks_.reading.load(path, run, observer_on(checker_.compiler()));
  test_case = with_graph_read(path, std::move(loaded.test_case), &checker_.compiler());
  Executable* executable =
      run.count > 1 && !checks_.stages ? history.compiled.for_run(*test_case) : nullptr;
  if (executable != nullptr) {
    test_case->earlier_runs = history.runs;
    history.runs.push_back(test_case->first_run());
  }
  // A recorded answer has the compiler's own random numbers.
  if (!checker_.capabilities().compiles) add_missing(loaded.trusted_outputs, loaded.random_outputs);
  StatusLine status;
  const PassTerms terms{checks_.min_decided, loaded.has_generated_inputs};
  Outcome outcome = held_to(checks_.min_decided, at_place(printable(path), [&] {
                              if (checks_.stages) return check_stages(checker_, *test_case, terms);
                              return check_and_prove(checker_, *test_case,
                                                     {checks_.explain, progress_bar(status), terms,
                                                      loaded.trusted_outputs, executable});
                            }));
  if (!checker_.capabilities().compiles &&
      is_due_to_random_ops(outcome, *test_case, loaded.random_outputs))
    return {Verdict::Undecided,
            "the recorded outputs depend on a random op; check it on the compiler itself"};
  const bool stopped = outcome.verdict == Verdict::CompileError ||
                       outcome.verdict == Verdict::Crash || outcome.verdict == Verdict::Unsupported;
  if (stopped && !loaded.flaw.empty() && checker_.capabilities().reads_onnx)
    reject("{}: {}. The target stopped with: {}", printable(path), loaded.flaw, outcome.message);
  return outcome;
}

Outcome CaseChecker::check_runs(const std::string& path, CheckReport& report) {
  std::optional<Outcome> gravest;
  History history{CompiledOnce(checker_)};
  for (const RunFiles& run : checks_.reading.runs(path)) {
    std::optional<Case> test_case;
    Outcome outcome = outcome_of(path, [&] { return check_run(path, run, history, test_case); });
    // A model needn't take every size that we guess.
    if (gravest && run.is_guessed && outcome.verdict == Verdict::Invalid) {
      if (gravest->verdict == Verdict::Pass) --report.runs;
      continue;
    }
    if (!gravest || gravity(outcome.verdict) > gravity(gravest->verdict)) {
      gravest = std::move(outcome);
      latest_ = std::move(test_case);
      report.run = run.number;
      report.runs = run.count;
    } else if (gravest->verdict == Verdict::Pass) {
      add_run(*gravest, outcome);
    }
    if (is_finding(gravest->verdict)) break;
  }
  if (gravest->verdict == Verdict::Pass && !checks_.reading.only_run) report.run.reset();
  return std::move(*gravest);
}

CheckReport CaseChecker::check(const std::string& path) {
  latest_.reset();
  CheckReport report{.path = path,
                     .setup = checks_.target.setup(),
                     .replay_flags = checks_.reading.replay_flags(),
                     .can_be_reduced = checker_.capabilities().compiles};
  report.outcome = outcome_of(path, [&] { return check_runs(path, report); });
  if (report.runs > 1 && report.run && !checks_.reading.only_run &&
      (!latest_ || latest_->earlier_runs.empty()))
    report.replay_flags += fmt::format(" --run {}", *report.run);
  if (latest_ && latest_->torch != nullptr) {
    report.runs = latest_->torch->calls;
    report.run = report.outcome.call;
  }
  if (const std::string& contract = checks_.target.contract.name; !contract.empty())
    report.replay_flags += " --contract " + shell_word(contract);
  if (latest_) {
    report.contract = checker_.contract_for(*latest_).name;
    report.test_case = &*latest_;
    report.unclear = unclear_points(*latest_, report.outcome);
  }
  // A script that keeps only standard error still learns why it got exit status 2.
  if (report.outcome.verdict == Verdict::Invalid && isatty(STDOUT_FILENO) == 0)
    fmt::print(stderr, "tgauge: {}\n", report.outcome.message);
  tally_.add({}, report.outcome);
  return report;
}

Exit CaseChecker::status(bool found, bool is_judged) const {
  if (found) return Exit::Finding;
  if (tally_.count(Verdict::Invalid) > 0) return Exit::BadInput;
  return is_judged ? Exit::Clean : Exit::Inconclusive;
}

}  // namespace tgauge::cli
