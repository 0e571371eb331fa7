#include "judge/contest.h"

#include <algorithm>
#include <thread>

#include "corpus/store/workspace.h"
#include "ir/json/case_json.h"
#include "judge/admission/referee.h"
#include "judge/compilers/compiler_set.h"
#include "judge/compilers/stamps.h"
#include "judge/digest.h"
#include "judge/journal.h"
#include "judge/scoring/scores.h"

namespace tgauge::judge {
namespace {

using contest::Entry;
using contest::Result;

/// A compiler that is slow and wrong must not hold up the contest for days.
constexpr int kRunsPerReduction = 10;

class Contest {
 public:
  Contest(const ContestOptions& options, const ContestEvents& events)
      : options_(options),
        rules_(options.rules),
        events_(events),
        submissions_(find_submissions(options.submissions, rules_.admission, !runs_compilers())),
        compilers_(options.targets, submissions_, rules_) {}

  std::optional<contest::Leaderboard> run() && {
    list_entries();
    check_groups();
    if (runs_compilers()) prepare();
    board_.compilers = compilers_.descriptions();
    if (events_.started) events_.started(board_);
    {
      std::vector<std::jthread> jobs;
      jobs.reserve(options_.jobs);
      for (int job = 0; job < options_.jobs; ++job) jobs.emplace_back([this, job] { work(job); });
    }
    if (error_) std::rethrow_exception(error_);
    if (announced_ < board_.entries.size() || must_stop()) return std::nullopt;
    if (!runs_compilers()) return std::move(board_);

    board_.compilers = compilers_.descriptions();
    std::vector<std::string> authors;
    for (const Submission& submission : submissions_) {
      if (!submission.cases.empty()) authors.push_back(submission.author);
    }
    score(board_, authors, rules_);
    if (events_.scored) events_.scored(board_);
    return std::move(board_);
  }

 private:
  bool runs_compilers() const { return !options_.out.empty(); }
  bool must_stop() const {
    return has_failed_ || (options_.interrupted != nullptr && *options_.interrupted);
  }

  void list_entries() {
    board_ = {.title = rules_.title,
              .contract = rules_.admission.contract.name,
              .seed = options_.seed.value_or(0),
              .is_sandboxed = options_.wants_sandbox,
              .scores_causes = rules_.scoring.by_cause};
    for (const Submission& submission : submissions_) {
      for (const auto& [path, name, refusal] : submission.cases)
        board_.entries.push_back(
            {.author = submission.author, .name = name, .path = path, .reason = refusal});
    }
    first_hidden_ = board_.entries.size();
    for (uint64_t i = 0; i < options_.hidden_cases; ++i)
      board_.entries.push_back({.name = fmt::format("hidden case {}", i)});
    is_judged_.resize(board_.entries.size());
    require(
        !board_.entries.empty() || (!runs_compilers() && compilers_.size() > 0),
        "{} holds no case; put each author's in a folder of their own there, or add --generate N",
        in_quotes(options_.submissions.string()));
  }

  /// A misspelt correction would silently change nothing.
  void check_groups() const {
    if (!runs_compilers()) return;
    const std::vector<contest::Compiler> compilers = compilers_.descriptions();
    for (const Group& group : rules_.scoring.groups) {
      require(group.compiler.empty() ||
                  std::ranges::count(compilers, group.compiler, &contest::Compiler::name) > 0,
              "the rules' group {} names the compiler {}, but there is none", in_quotes(group.name),
              in_quotes(group.compiler));
      for (const std::string& name : group.cases) {
        require(std::ranges::count(board_.entries, name, &Entry::name) > 0,
                "the rules' group {} names the case {}, but there is none; write it as AUTHOR/FILE",
                in_quotes(group.name), in_quotes(name));
      }
    }
  }

  void prepare() {
    require(compilers_.size() > 0,
            "there is no compiler to judge; add a --target, or enter one with a {}", kCompilerFile);
    require(!lies_within(options_.out, options_.submissions),
            "--out is among the submissions; choose a folder outside them");
    workspace_.emplace(options_.out);
    compilers_.prepare(options_.jobs, {options_.submissions, options_.out}, options_.wants_sandbox,
                       [this] { return must_stop(); });
    journal_.emplace(options_.out / "journal.jsonl",
                     Opening{options_.seed, rules_.admission.contract,
                             rules_.keeps_contract_version, stamp_of_system()});
    rules_.admission.contract = journal_->contract();
    board_.contract = journal_->contract().name;
    board_.seed = journal_->seed();
  }

  void work(int job) {
    try {
      Referee referee(rules_, board_.seed, worker_environment(rules_));
      for (size_t position = 0; !must_stop() && (position = next_++) < board_.entries.size();) {
        if (judge(position, referee, job)) announce(position);
      }
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      if (!has_failed_.exchange(true)) error_ = std::current_exception();
    }
  }

  /// Says whether it got to the end.
  bool judge(size_t position, Referee& referee, int job) {
    Entry& entry = board_.entries[position];
    if (!entry.reason.empty()) return true;
    const Ruling ruling = entry.is_hidden() ? referee.on_hidden(position - first_hidden_)
                                            : referee.on_file(entry.path);
    if (const auto* refusal = std::get_if<Refusal>(&ruling)) {
      if (is_cut_short(refusal->reason)) return false;
      require(!entry.is_hidden(), "--generate: {}", refusal->reason);
      entry.reason = refusal->reason;
      return true;
    }
    const auto& admitted = std::get<Admitted>(ruling);
    const auto [decided, elements] = count_decided(admitted.expected.front());
    entry.admitted = true;
    entry.reason = admitted.note;
    entry.identity = admitted.identity;
    entry.nodes = std::ssize(admitted.test_case.graph.nodes());
    entry.decided = static_cast<double>(decided) / static_cast<double>(elements);
    if (!runs_compilers()) return true;

    // Each case starts with another compiler, so that none always meets cold caches.
    entry.results.resize(compilers_.size());
    for (size_t turn = 0; turn < compilers_.size(); ++turn) {
      if (must_stop()) return false;
      const size_t compiler = (position + turn) % compilers_.size();
      entry.results[compiler] = result_of(admitted, job, compiler);
    }
    return !must_stop();
  }

  /// A failure says nothing once we are stopping. A batch system ends a job by signalling all its
  /// processes, in any order.
  bool is_cut_short(const std::string& failure) const {
    if (!must_stop() && failure.find("by SIGTERM") != std::string::npos)
      std::this_thread::sleep_for(std::chrono::seconds(1));
    return must_stop();
  }

  Result result_of(const Admitted& admitted, int job, size_t compiler) {
    const std::string key = digest({admitted.key, compilers_.key_of(compiler)}).substr(0, 32);
    std::optional<Result> result = journal_->find(key);
    const auto lacks_cause = [&] {
      return rules_.scoring.by_cause && result->failed() && !result->cause;
    };
    if (result && !lacks_cause()) return *result;
    CaseRunner* runner = compilers_.runner(job, compiler);
    if (runner == nullptr)
      return {Verdict::CompileError, "the compiler was refused, or couldn't be built"};

    if (!result) result = runner->run_case(admitted, rules_.admission.fresh_inputs);
    if (result->failed() && is_cut_short(result->message)) return *result;
    if (result->failed())
      result->evidence = keep(admitted.with_only_run(result->inputs),
                              fmt::format("{}-{}", admitted.key.substr(0, 16), result->inputs));
    if (lacks_cause()) {
      const TimeLimit limit{kRunsPerReduction * rules_.runs.time};
      auto [cause, reduced] = runner->find_cause(admitted, *result, rules_.admission.allowed,
                                                 [&] { return must_stop() || limit.has_passed(); });
      if (must_stop()) return *result;
      result->cause = std::move(cause);
      result->reduced = keep(reduced, key.substr(0, 16) + "-reduced");
    }
    return journal_->add(key, *result);
  }

  std::string keep(const Case& evidence, const std::string& stem) const {
    const std::string name = fmt::format("evidence/{}.json", stem);
    if (!fs::exists(options_.out / name)) write_case_file(evidence, options_.out / name);
    return name;
  }

  void announce(size_t position) {
    const std::scoped_lock lock(mutex_);
    is_judged_[position] = true;
    for (; announced_ < is_judged_.size() && is_judged_[announced_]; ++announced_) {
      Entry& entry = board_.entries[announced_];
      const auto [first, is_new] = first_with_.try_emplace(entry.identity, entry.name);
      if (entry.admitted && !is_new) entry.same_as = first->second;
      if (events_.judged) events_.judged(board_, entry);
    }
  }

  const ContestOptions& options_;
  Rules rules_;
  const ContestEvents& events_;
  std::vector<Submission> submissions_;
  CompilerSet compilers_;
  std::optional<Workspace> workspace_;
  std::optional<Journal> journal_;
  /// Each entry belongs to the job that took it, until it is judged.
  contest::Leaderboard board_;
  size_t first_hidden_ = 0;
  std::atomic<size_t> next_ = 0;
  std::atomic<bool> has_failed_ = false;

  std::mutex mutex_;
  std::vector<bool> is_judged_;
  size_t announced_ = 0;
  std::map<std::string, std::string> first_with_;
  std::exception_ptr error_;
};

}  // namespace

std::optional<contest::Leaderboard> run_contest(const ContestOptions& options,
                                                const ContestEvents& events) {
  return Contest(options, events).run();
}

}  // namespace tgauge::judge
