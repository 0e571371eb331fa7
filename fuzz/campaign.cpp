#include "fuzz/campaign.h"

#include <algorithm>
#include <condition_variable>
#include <thread>

#include "fuzz/findings/known.h"
#include "fuzz/findings/triage.h"
#include "fuzz/progress.h"
#include "fuzz/resumption.h"
#include "fuzz/support/features.h"
#include "fuzz/support/support.h"
#include "ir/json/case_json.h"

namespace tgauge {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

/// One job's, in the order of the targets.
using Checkers = std::vector<Checker>;

constexpr auto kTick = 250ms;
constexpr auto kBatchTime = 100ms;
constexpr size_t kLargestBatch = 32;
constexpr int kTicksPerCheckpoint = 8;
constexpr int kTicksPerRecount = 240;

/// Leaves a case unfinished, for the next invocation.
struct Abandoned : std::exception {};

class Stopwatch {
 public:
  /// The seconds since the last lap.
  double lap() {
    const Clock::time_point before = std::exchange(last_, Clock::now());
    return std::chrono::duration<double>(last_ - before).count();
  }

 private:
  Clock::time_point last_ = Clock::now();
};

/// Another campaign of the same seed may be running here too.
std::unique_ptr<Store> default_store(uint64_t seed) {
  const std::string name = fmt::format("tgauge-out/seed-{}", seed);
  for (int copy = 1;; ++copy) {
    try {
      return std::make_unique<Store>(copy == 1 ? name : fmt::format("{}-{}", name, copy));
    } catch (const Workspace::InUse&) {
      continue;
    }
  }
}

class Campaign {
 public:
  Campaign(CampaignOptions options, const CampaignEvents& events)
      : options_(std::move(options)), events_(events), jobs_(options_.jobs) {
    // The order of the flags must not make another stream.
    std::ranges::sort(options_.targets, {},
                      [](const Contender& one) { return one.subject.target; });
    for (Checkers& checkers : jobs_) {
      for (const Contender& target : options_.targets) checkers.emplace_back(target.checker);
    }
  }

  CampaignSummary run() && {
    if (!options_.out.empty()) open(std::make_unique<Store>(options_.out));
    start(stream_to_resume());
    if (events_.started) events_.started(summary());
    {
      std::vector<std::jthread> threads;
      threads.reserve(jobs_.size());
      working_ = options_.jobs;
      for (Checkers& checkers : jobs_) threads.emplace_back([&] { work(checkers); });
      watch();
    }
    guard([&] { checkpoint(true); });
    if (error_) std::rethrow_exception(error_);
    for (size_t i = 0; i < options_.targets.size(); ++i) {
      remember_passes(jobs_.front()[i].compiler(), options_.targets[i].subject.target,
                      progress_->passes_on(i));
    }
    return summary();
  }

 private:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }
  bool interrupted() const { return options_.interrupted != nullptr && *options_.interrupted; }
  bool has_spent(double share, Clock::duration grace = {}) const {
    return interrupted() ||
           (options_.time && Clock::now() - start_ >= (share * *options_.time) + grace);
  }

  /// A short campaign spends little on learning, and leaves the rest to the next one.
  bool may_learn(int64_t probes) const {
    constexpr auto kAlwaysAffordable = 15s;
    const uint64_t cases = options_.runs.value_or(options_.until.value_or(UINT64_MAX));
    return !has_spent(0.5) &&
           (Clock::now() - start_ < kAlwaysAffordable || std::cmp_less(probes, cases));
  }

  void open(std::unique_ptr<Store> store) {
    store_ = std::move(store);
    const auto announce = [&](const Finding& finding) {
      const std::scoped_lock lock(events_mutex_);
      if (events_.found) events_.found(finding);
    };
    // A reduction under way may overrun the campaign's time a little.
    triage_.emplace(*store_, TriageOptions{options_.reduce, options_.report,
                                           [&] { return has_spent(1.1, 20s); }, announce});
    is_open_ = true;
  }

  /// Without --out, a campaign that finds nothing leaves nothing behind.
  void open_on_demand() {
    const std::scoped_lock lock(opening_mutex_);
    if (!is_open_) open(default_store(seed_));
  }

  Stream stream_to_resume() {
    std::vector<Contract> contracts;
    for (const Checker& checker : jobs_.front()) contracts.push_back(checker.contract_for({}));
    std::vector<Stream> stored = is_open_ ? store_->database().streams() : std::vector<Stream>();
    other_streams_ = std::ssize(stored);
    Resumption resumed = resume(options_, contracts, std::move(stored));
    for (size_t i = 0; i < contracts.size(); ++i) {
      if (resumed.contracts[i] == contracts[i]) continue;
      options_.targets[i].checker.contract = resumed.contracts[i];
      for (Checkers& checkers : jobs_) checkers[i] = Checker(options_.targets[i].checker);
    }
    return std::move(resumed.stream);
  }

  /// The cases that a killed invocation left unfinished count among this one's.
  uint64_t end_for(const Stream& stream) const {
    const uint64_t runs = options_.runs.value_or(UINT64_MAX);
    const uint64_t new_cases = runs - std::min(runs, stream.unfinished.size() * stream.shard.count);
    return std::min(stream.next_index + std::min(new_cases, UINT64_MAX - stream.next_index),
                    options_.until.value_or(UINT64_MAX));
  }

  void start(Stream stream) {
    seed_ = stream.seed;
    CampaignSummary summary;
    summary.seed = seed_;
    summary.first_index = stream.first_unfinished();
    std::vector<Policy> policies(options_.targets.size(), options_.policy);
    for (size_t i = 0; i < policies.size(); ++i) prepare_target(i, policies[i], summary);
    if (!options_.policy.profile.ops.empty()) miss_what_all_lack(summary.targets);
    lineup_.emplace(std::move(policies));
    summary.time.starting = seconds();
    summary.other_streams = stream.timeline.empty() ? other_streams_ : 0;
    const uint64_t end = end_for(stream);
    progress_.emplace(std::move(stream), std::move(summary), end);
    checkpoint(false);  // A drawn seed is kept before anything is found with it.
    stopping_ = is_full();
  }

  void prepare_target(size_t position, Policy& policy, CampaignSummary& summary) {
    Checker& checker = jobs_.front()[position];
    const Subject& subject = options_.targets[position].subject;
    policy.contract = checker.contract_for({});
    check_features(checker.compiler(), subject.target, policy);
    KnownFindings known;
    const auto has_time = [&] { return !has_spent(0.25); };
    if (!options_.known.empty()) {
      std::vector<std::string> names(options_.targets.size());
      std::ranges::transform(options_.targets, names.begin(),
                             [](const Contender& one) { return one.subject.target; });
      known = replay_known(checker, subject, {options_.known, names, has_time});
    }
    known_.push_back(std::move(known.causes));
    if (is_open_) {
      const Defendant target{checker, subject, policy.profile, known_.back()};
      triage_->note(known.retests);
      for (FixedFinding& fixed : triage_->recall(target, policy.contract, has_time)) {
        if (std::ranges::count(known.fixed, fixed.id, &FixedFinding::id) == 0)
          known.fixed.push_back(std::move(fixed));
      }
    }
    std::ranges::move(known.fixed, std::back_inserter(summary.fixed));

    Support support = learn_support(
        checker.compiler(), {subject.target, policy.profile,
                             [&](int64_t probes) { return !may_learn(probes); }, events_.learning});
    policy.profile = without_gaps(policy.profile, support.gaps);
    const std::optional<std::string> identity = checker.capabilities().identity();
    summary.targets.push_back({{.subject = subject,
                                .version = checker.capabilities().version,
                                .contract = policy.contract.name,
                                .identity = identity ? fingerprint(*identity) : ""},
                               std::move(support.shortcomings)});
  }

  bool is_full() const { return is_open_ && triage_->count_stored() >= options_.most_findings; }

  CampaignSummary summary() const {
    CampaignSummary summary = progress_->summary_at(seconds(), options_.min_decided);
    if (is_open_) summary.findings = triage_->standing();
    // A finding may have come back with another case.
    std::erase_if(summary.fixed, [&](const FixedFinding& fixed) {
      return std::ranges::count(summary.findings, fixed.path, &Finding::path) > 0;
    });
    summary.is_full = is_full();
    if (summary.is_full) summary.doubts.emplace_back("it stopped at --max-findings");
    if (!std::ranges::all_of(summary.findings, &Finding::known)) summary.doubts.clear();
    return summary;
  }

  void checkpoint(bool recounts) {
    if (!is_open_) return;
    triage_->checkpoint(progress_->stream_at(seconds()), recounts);
  }

  /// Keeps the first error for later, and stops all jobs.
  void guard(const std::function<void()>& step) {
    try {
      step();
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      if (!error_) error_ = std::current_exception();
      stopping_ = true;
    }
  }

  bool all_end_within(Clock::duration time) {
    std::unique_lock lock(mutex_);
    return finished_.wait_for(lock, time, [&] { return working_ == 0; });
  }

  void watch() {
    for (int64_t tick = 1; !all_end_within(kTick); ++tick) {
      guard([&] {
        if (tick % kTicksPerCheckpoint == 0) checkpoint(tick % kTicksPerRecount == 0);
        if (!events_.progressed) return;
        const CampaignSummary so_far = summary();
        const std::scoped_lock lock(events_mutex_);
        events_.progressed(so_far);
      });
    }
  }

  void work(Checkers& checkers) {
    guard([&] {
      try {
        for (size_t size = 1; size > 0;) size = run_batch(checkers, size);
      } catch (const Abandoned&) {
        return;
      }
    });
    const std::scoped_lock lock(mutex_);
    --working_;
    finished_.notify_one();
  }

  bool must_stop() const { return stopping_ || has_spent(1); }

  /// Generates several cases and then runs them, which keeps the caches warm for each in turn.
  /// Gives the size of the next batch, or 0 at the end.
  size_t run_batch(Checkers& checkers, size_t size) {
    Stopwatch watch;
    const Clock::time_point start = Clock::now();
    std::vector<std::pair<CaseResult, Round>> batch;
    for (std::optional<uint64_t> index;
         batch.size() < size && !must_stop() && (index = progress_->claim());) {
      Round round = blaming(*index, std::nullopt, [&] { return Round(*lineup_, seed_, *index); });
      batch.emplace_back(CaseResult{.index = *index, .time = {.generating = watch.lap()}},
                         std::move(round));
    }
    for (auto& [result, round] : batch) {
      if (must_stop()) return 0;
      run_case(checkers, round, result);
      progress_->finish(result);
    }
    if (batch.size() < size) return 0;
    return Clock::now() - start < kBatchTime ? std::min(2 * size, kLargestBatch)
                                             : std::max<size_t>(size / 2, 1);
  }

  /// Says on which case Tensorgauge itself failed, and saves it.
  template <class Work>
  std::invoke_result_t<Work> blaming(uint64_t index, const std::optional<Case>& subject,
                                     const Work& work) {
    try {
      return work();
    } catch (const std::logic_error& error) {
      if (subject) open_on_demand();
      const std::string saved = subject ? ", saved as " + store_->hold(*subject).string() : "";
      broken(fmt::format("{} (case {} of seed {}{})", error.what(), index, seed_, saved));
    }
  }

  void run_case(Checkers& checkers, Round& round, CaseResult& result) {
    std::optional<Case> subject;
    blaming(result.index, subject, [&] {
      Stopwatch watch;
      for (size_t i = 0; i < checkers.size(); ++i) {
        const Policy& policy = lineup_->policy_of(i);
        const Defendant target{checkers[i], options_.targets[i].subject, policy.profile, known_[i]};
        subject = round.case_for(target.checker.compiler(), target.subject.target, policy);
        if (!options_.case_folder.empty()) save_case(*subject, i);
        result.attempts.push_back(attempt(target, *subject, round, watch, result.time));
      }
      result.reference_runs = round.reference_runs();
    });
  }

  /// A batch system ends a job by signalling all its processes, in any order.
  bool is_stopped_with_us(const Outcome& outcome) const {
    if (outcome.verdict != Verdict::Crash) return false;
    if (!interrupted() && outcome.message.find("by SIGTERM") != std::string::npos)
      std::this_thread::sleep_for(1s);
    return interrupted();
  }

  void save_case(const Case& subject, size_t target) const {
    const std::string suffix = options_.targets.size() == 1 ? "" : fmt::format("-{}", target);
    write_case_file(
        subject, options_.case_folder / fmt::format("{:06}{}.json", subject.origin->index, suffix));
  }

  Attempt attempt(const Defendant& target, const Case& subject, Round& round, Stopwatch& watch,
                  TimeSpent& time) {
    const Expectations* expected = nullptr;
    try {
      expected = &round.expected(*subject.contract);
    } catch (const Undefined& undefined) {
      return {subject.graph, {Verdict::Undecided, undefined.what()}};
    }
    time.generating += watch.lap();

    const auto before = target.checker.time_in_target();
    Attempt attempt{subject.graph, target.checker.check(subject, {.expected = expected,
                                                                  .confirm = !options_.reduce})};
    const double in_target = (target.checker.time_in_target() - before).count();
    time.in_targets += in_target;
    time.comparing += watch.lap() - in_target;
    if (!is_finding(attempt.outcome.verdict)) return attempt;

    if (is_stopped_with_us(attempt.outcome)) throw Abandoned();
    open_on_demand();
    attempt.finding = triage_->handle(target, subject, attempt.outcome, *expected);
    if (is_full() || (options_.stop_on_finding && triage_->has_news())) stopping_ = true;
    time.reducing += watch.lap();
    return attempt;
  }

  const Clock::time_point start_ = Clock::now();
  CampaignOptions options_;
  const CampaignEvents& events_;
  std::mutex events_mutex_;
  std::vector<Checkers> jobs_;

  // These are set before the jobs start.
  uint64_t seed_ = 0;
  int64_t other_streams_ = 0;
  std::vector<std::vector<Cause>> known_;
  std::optional<Lineup> lineup_;
  std::optional<Progress> progress_;

  std::mutex opening_mutex_;
  std::atomic<bool> is_open_ = false;
  std::unique_ptr<Store> store_;
  std::optional<Triage> triage_;

  std::mutex mutex_;
  std::condition_variable finished_;
  int working_ = 0;
  std::atomic<bool> stopping_ = false;
  std::exception_ptr error_;
};

}  // namespace

CampaignSummary run_campaign(CampaignOptions options, const CampaignEvents& events) {
  return Campaign(std::move(options), events).run();
}

}  // namespace tgauge
