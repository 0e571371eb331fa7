#include "fuzz/campaign.h"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <nlohmann/json.hpp>
#include <random>
#include <thread>

#include "corpus/store.h"
#include "fuzz/findings/investigation.h"
#include "fuzz/findings/known.h"
#include "fuzz/findings/ledger.h"
#include "fuzz/generator/generator.h"
#include "fuzz/generator/steps.h"
#include "fuzz/support/support.h"
#include "ir/json/case_json.h"
#include "ir/json/contract_json.h"
#include "ir/json/profile_json.h"

namespace tgauge {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

/// All that decides which cases a stream has and how they fare, apart from the seed.
std::string settings_of(const CampaignOptions& options) {
  const Policy& policy = options.policy;
  return fingerprint(
      json_line({options.subject.target, options.subject.fault, options.subject.baseline,
                 profile_json(policy.profile), contract_json(policy.contract),
                 policy.nodes.value_or(0), policy.mode ? static_cast<int>(*policy.mode) : -1,
                 options.shard.index, options.shard.count}));
}

class Campaign {
 public:
  Campaign(CampaignOptions options, const CampaignEvents& events)
      : options_(std::move(options)), events_(events) {
    for (int job = 0; job < options_.jobs; ++job) checkers_.emplace_back(options_.checker);
    options_.policy.contract = checkers_.front().contract_for({});
    bookmark_ = {settings_of(options_), options_.seed.value_or(std::random_device()())};
    if (resumes()) {
      store_.emplace(options_.out).claim();
      bookmark_ = store_->find_bookmark(bookmark_.settings, options_.seed).value_or(bookmark_);
    } else {
      store_.emplace(fs::path("tgauge-out") / fmt::format("seed-{}", bookmark_.seed));
    }
    summary_ = {options_.subject, options_.policy.contract.name, bookmark_.seed,
                bookmark_.next_index};
    next_index_ = bookmark_.next_index;
    end_index_ =
        next_index_ + std::min(options_.runs.value_or(UINT64_MAX), UINT64_MAX - next_index_);
  }

  CampaignSummary run() && {
    KnownFindings known;
    if (!options_.known.empty())
      known = replay_known(checkers_.front(), options_.subject, options_.known);
    summary_.fixed = std::move(known.fixed);
    ledger_.emplace(*store_, options_.subject, resumes(), std::move(known.causes));
    learn_target();
    if (events_.started) events_.started(summary_);
    {
      std::vector<std::jthread> jobs;
      jobs.reserve(checkers_.size());
      working_ = options_.jobs;
      for (Checker& checker : checkers_) jobs.emplace_back([&] { work(checker); });
      watch();
    }
    take_stock(true);
    if (error_) std::rethrow_exception(error_);
    std::ranges::sort(summary_.findings, {}, &Finding::id);
    return std::move(summary_);
  }

 private:
  bool resumes() const { return !options_.out.empty(); }
  bool interrupted() const { return options_.interrupted != nullptr && *options_.interrupted; }

  /// A reduction under way may overrun the campaign's time a little.
  bool is_overdue() const {
    return interrupted() ||
           (options_.time && Clock::now() - start_ > *options_.time + (*options_.time / 10) + 20s);
  }

  /// A short campaign spends little on learning, and leaves the rest to the next one.
  bool may_learn(int64_t probes) const {
    constexpr auto kAlwaysAffordable = 15s;
    const auto spent = Clock::now() - start_;
    if (interrupted() || (options_.time && spent > *options_.time / 2)) return false;
    return spent < kAlwaysAffordable || std::cmp_less(probes, options_.runs.value_or(UINT64_MAX));
  }

  void learn_target() {
    Target& target = checkers_.front().target();
    Profile& profile = options_.policy.profile;
    Support support = learn_support(
        target, {options_.subject.target, profile,
                 [&](int64_t probes) { return !may_learn(probes); }, events_.learning});
    Profile narrowed = profile;
    narrowed.gaps = support.gaps;
    // With nothing left to generate, the cases' own verdicts say what is wrong.
    if (std::ranges::any_of(all_ops(),
                            [&](const OpDef* op) { return !narrowed.dtypes_of(*op).empty(); }))
      profile = std::move(narrowed);
    summary_.version = target.version();
    summary_.lacking = std::move(support.lacking);
    summary_.lost = std::move(support.lost);
    summary_.untried = support.untried;
  }

  void watch() {
    std::unique_lock lock(mutex_);
    for (int tick = 1; !finished_.wait_for(lock, 250ms, [&] { return working_ == 0; }); ++tick) {
      try {
        take_stock(tick % 8 == 0);
        if (events_.progressed) events_.progressed(summary_);
      } catch (...) {
        fail(std::current_exception());
      }
    }
  }

  void take_stock(bool saves) {
    summary_.seconds = std::chrono::duration<double>(Clock::now() - start_).count();
    summary_.findings = ledger_->findings();
    bookmark_.next_index = in_flight_.empty() ? next_index_ : *in_flight_.begin();
    if (saves && resumes()) store_->save_bookmark(bookmark_);
  }

  void fail(const std::exception_ptr& error) {
    if (!error_) error_ = error;
    stopping_ = true;
  }

  std::optional<uint64_t> claim_index() {
    const std::scoped_lock lock(mutex_);
    if (stopping_ || interrupted() || (options_.time && Clock::now() - start_ >= *options_.time))
      return std::nullopt;
    while (next_index_ < end_index_ && next_index_ % options_.shard.count != options_.shard.index)
      ++next_index_;
    if (next_index_ == end_index_) return std::nullopt;
    in_flight_.insert(next_index_);
    return next_index_++;
  }

  void work(Checker& checker) {
    std::exception_ptr error;
    try {
      while (const std::optional<uint64_t> index = claim_index()) run_case(checker, *index);
    } catch (...) {
      error = std::current_exception();
    }
    const std::scoped_lock lock(mutex_);
    if (error) fail(error);
    --working_;
    finished_.notify_one();
  }

  void run_case(Checker& checker, uint64_t index) {
    std::optional<Generated> generated;
    try {
      generated = generate(options_.policy, bookmark_.seed, index);
      Case& subject = generated->subject;
      subject.contract = options_.policy.contract;
      subject.origin->target = options_.subject.target;
      checker.target().draw_schedule(subject.schedule, Random(bookmark_.seed).next() ^ index);
      if (const auto processor = checker.target().takes_steps())
        propose_steps(subject, options_.policy, *processor);
      if (!options_.case_folder.empty())
        write_case_file(subject, options_.case_folder / fmt::format("{:06}.json", index));

      const Outcome outcome =
          checker.check(subject, {.expected = &generated->expected, .confirm = !options_.reduce});
      const Clock::time_point checked = Clock::now();
      if (is_finding(outcome.verdict)) investigate(checker, *generated, outcome);
      const std::scoped_lock lock(mutex_);
      summary_.reducing_seconds += std::chrono::duration<double>(Clock::now() - checked).count();
      summary_.tally.add(subject.graph, outcome);
      in_flight_.erase(index);
    } catch (const std::logic_error& error) {
      const std::scoped_lock lock(mutex_);
      const std::string saved =
          generated ? ", saved as " + store_->hold(generated->subject).string() : "";
      broken(fmt::format("{} (case {} of seed {}{})", error.what(), index, bookmark_.seed, saved));
    }
  }

  /// Counts a failure towards a cause that is well known, if an experiment bears that out.
  bool is_usual(Investigation& investigation) {
    // Some are reduced all the same, in case another bug hides behind the same ops.
    constexpr uint64_t kReducedOneIn = 16;
    if (Random(investigation.subject().origin->index).below(kReducedOneIn) == 0) return false;
    const Cause unreduced = investigation.cause();
    std::unique_lock lock(mutex_);
    const auto suspect = ledger_->usual_suspect(unreduced);
    lock.unlock();
    if (!suspect || !investigation.depends_on(suspect->second.ops)) return false;
    lock.lock();
    ledger_->count_again(suspect->first);
    return true;
  }

  void investigate(Checker& checker, const Generated& generated, const Outcome& outcome) {
    const Case& failing = generated.subject;
    Investigation investigation({&checker, 1}, failing, outcome, &generated.expected);
    if (options_.reduce && is_usual(investigation)) return;
    {
      const std::scoped_lock lock(mutex_);
      store_->hold(failing);
    }
    Case original = failing;
    if (options_.reduce) {
      const InvestigationOptions limits{options_.policy.profile, [&] { return is_overdue(); }};
      investigation.shrink(limits);
      if (std::optional<Investigation> deeper = investigation.deeper_failure(limits)) {
        investigation = std::move(*deeper);
        original = investigation.subject();
        investigation.shrink(limits);
      }
    }

    Finding made = investigation.finding(options_.subject);
    made.known = !options_.reduce && std::ranges::any_of(ledger_->known(), [&](const Cause& cause) {
      return cause.is_within(made.cause) && investigation.depends_on(cause.ops);
    });

    const std::scoped_lock lock(mutex_);
    const auto [finding, is_first, is_stored] = ledger_->file(std::move(made), original);
    if (is_stored) write_evidence(finding, checker.target(), options_.report);
    store_->release(failing);
    stopping_ |= options_.stop_on_finding && !finding.known;
    if (is_first && events_.found) events_.found(finding);
  }

  CampaignOptions options_;
  const CampaignEvents& events_;
  std::vector<Checker> checkers_;
  const Clock::time_point start_ = Clock::now();

  std::mutex mutex_;
  std::condition_variable finished_;
  std::optional<Store> store_;
  std::optional<Ledger> ledger_;
  Bookmark bookmark_;
  CampaignSummary summary_;
  uint64_t next_index_ = 0;
  uint64_t end_index_ = 0;
  std::set<uint64_t> in_flight_;
  int working_ = 0;
  bool stopping_ = false;
  std::exception_ptr error_;
};

}  // namespace

CampaignSummary run_campaign(CampaignOptions options, const CampaignEvents& events) {
  return Campaign(std::move(options), events).run();
}

}  // namespace tgauge
