#include "triage/triage.h"

#include <future>

#include "check/comparison.h"
#include "corpus/store/finding_folder.h"
#include "tests/support/catch.h"
#include "tests/support/chains.h"
#include "tests/support/fake_compiler.h"

namespace tgauge::testing {
namespace {

using namespace std::chrono_literals;

/// Long enough on any machine. Only a test that is about to fail waits for it.
constexpr auto kPatience = 60s;

QueuedFailure crash_of(uint64_t index, std::string message, size_t target = 0) {
  return {target, generated_chain({"Neg"}, index), {{Verdict::Crash, std::move(message)}}};
}

/// The indices of the failures that a job gets from the queue now.
std::vector<uint64_t> taken_from(ReductionQueue& queue, bool is_idle = false) {
  std::vector<uint64_t> indices;
  const auto note = [&](const QueuedFailure& next) {
    indices.push_back(next.test_case.origin->index);
  };
  for (bool has_run = true; has_run;) has_run = queue.run_next(is_idle, note);
  return indices;
}

TEST_CASE("a failure waits for a similar one, and others overtake it") {
  ReductionQueue queue(8);
  queue.push(crash_of(0, "SIGSEGV"));
  REQUIRE(queue.run_next(false, [&](const QueuedFailure& first) {
    CHECK_FALSE(first.has_waited);
    queue.push(crash_of(1, "SIGSEGV"));
    queue.push(crash_of(2, "stack overflow"));
    queue.push(crash_of(3, "SIGSEGV", 1));
    CHECK(taken_from(queue) == std::vector<uint64_t>{2, 3});
  }));
  CHECK(queue.run_next(false, [](const QueuedFailure& next) { CHECK(next.has_waited); }));
  CHECK(taken_from(queue, true).empty());
}

TEST_CASE("the oldest failure stops waiting when the queue is full or a job is idle") {
  ReductionQueue queue(2);
  queue.push(crash_of(0, "SIGSEGV"));
  REQUIRE(queue.run_next(false, [&](const QueuedFailure&) {
    for (const uint64_t index : {1, 2, 3}) queue.push(crash_of(index, "SIGSEGV"));
    CHECK(taken_from(queue) == std::vector<uint64_t>{1});
    CHECK(taken_from(queue, true) == std::vector<uint64_t>{2, 3});
  }));
}

TEST_CASE("a failure of a rarer kind goes first") {
  ReductionQueue queue(8);
  for (const uint64_t index : {0, 1, 2}) queue.push(crash_of(index, "SIGSEGV"));
  for (const uint64_t index : {3, 4}) queue.push(crash_of(index, "stack overflow"));
  CHECK(taken_from(queue) == std::vector<uint64_t>{0, 3, 1, 4, 2});
}

TEST_CASE("wrong values take turns by their op, and go before errors") {
  ReductionQueue queue(8);
  queue.push(crash_of(0, "SIGSEGV"));
  for (const uint64_t index : {1, 2, 3}) {
    QueuedFailure failure{.test_case = generated_chain({index < 3 ? "Neg" : "Abs"}, index),
                          .failure = {{Verdict::Mismatch}}};
    failure.failure.outcome.wrong.emplace();
    queue.push(std::move(failure));
  }
  CHECK(taken_from(queue) == std::vector<uint64_t>{1, 3, 0, 2});
}

TEST_CASE("a reduction that throws holds up no other") {
  ReductionQueue queue(8);
  queue.push(crash_of(0, "SIGSEGV"));
  queue.push(crash_of(1, "SIGSEGV"));
  CHECK_THROWS(queue.run_next(false, [](const QueuedFailure&) { reject("the disk is full"); }));
  CHECK(taken_from(queue) == std::vector<uint64_t>{1});
}

/// One job of a campaign, on a compiler that crashes in one way on Sin and in another on Exp.
struct Job {
  explicit Job(Triage& triage)
      : triage(triage), checker(checker_with([this](const Case& test_case, const CompileOptions&) {
          on_run();
          if (has_op(test_case, "Sin")) return crash_if(!is_fixed, "SIGSEGV");
          return crash_if(has_op(test_case, "Exp"), "stack overflow");
        })) {}

  void submit(const Names& ops, uint64_t index, bool must_be_reduced = false) {
    const Case failing = generated_chain(ops, index);
    const Expectations expected = expectations_for(failing.graph, *failing.contract);
    triage.submit(target,
                  {.test_case = failing,
                   .failure = find_blame(checker, failing, expected, checker.check(failing)),
                   .must_be_reduced = must_be_reduced,
                   .on_filed = [this](const std::string& id) { filed.push_back(id); }});
  }
  bool reduce_queued() {
    bool has_worked = false;
    while (triage.reduce_next({&target, 1}, false)) has_worked = true;
    return has_worked;
  }
  /// Returns whether the failure went through the queue.
  bool handle(const Names& ops, uint64_t index, bool must_be_reduced = false) {
    submit(ops, index, must_be_reduced);
    return reduce_queued();
  }
  std::vector<FixedFinding> retest_stored() {
    return triage.retest_stored(target, contract_named("portable"), [] { return true; });
  }

  Triage& triage;
  std::function<void()> on_run = [] {};
  bool is_fixed = false;
  Checker checker;
  TargetSetup setup{"fake"};
  Profile profile;
  std::vector<Cause> known;
  JobTarget target{checker, setup, profile, known};
  /// The finding of each failure that this job has submitted, once it has one.
  std::vector<std::string> filed;
};

/// Runs `blocked` on a thread until the job's compiler is called, and `meanwhile` while it is stuck
/// there. Returns whether `meanwhile` could end in that time.
bool ends_while_stuck(Job& job, const std::function<void()>& blocked,
                      const std::function<void()>& meanwhile) {
  std::promise<void> is_stuck;
  std::promise<void> may_go_on;
  bool is_first_run = true;
  job.on_run = [&] {
    if (!std::exchange(is_first_run, false)) return;
    is_stuck.set_value();
    may_go_on.get_future().wait();
  };
  std::future<void> first = std::async(std::launch::async, blocked);
  const bool has_run = is_stuck.get_future().wait_for(kPatience) == std::future_status::ready;
  std::future<void> second = std::async(std::launch::async, meanwhile);
  const bool has_ended = second.wait_for(kPatience) == std::future_status::ready;
  may_go_on.set_value();
  first.get();
  second.get();
  job.on_run = [] {};
  return has_run && has_ended;
}

size_t count_held(const Store& store) {
  std::error_code absent;
  return std::distance(fs::directory_iterator(store.folder() / "unreduced", absent), {});
}

TEST_CASE("a second job files a finding while the first is stuck in its compiler") {
  const ScratchFolder scratch;
  Store store(scratch.path());
  Triage triage(store, {.jobs = 2});
  Job first(triage);
  Job second(triage);
  first.submit({"Abs", "Sin"}, 0);
  size_t stored_meanwhile = 0;
  CHECK(ends_while_stuck(
      first, [&] { first.reduce_queued(); },
      [&] {
        second.handle({"Neg", "Exp"}, 1);
        stored_meanwhile = triage.count_stored();
      }));
  CHECK(stored_meanwhile == 1);
  CHECK(triage.count_stored() == 2);
}

TEST_CASE("a cause that another job is reducing is saved, and reduced only as often as usual") {
  const ScratchFolder scratch;
  Store store(scratch.path());
  int reductions = 0;
  // A reduction ends in a report only if its case is the best so far, so later cases come first.
  const auto report = [&](const Finding&, const Files&) { return std::to_string(++reductions); };
  Triage triage(store, {.jobs = 8, .report = report});
  Job first(triage);
  Job second(triage);
  first.submit({"Abs", "Sin"}, 9);
  bool has_reduced = false;
  size_t held = 0;
  CHECK(ends_while_stuck(
      first, [&] { first.reduce_queued(); },
      [&] {
        for (const uint64_t index : {8, 7, 6, 5})
          has_reduced |= second.handle({"Sin", "Neg"}, index);
        held = count_held(store);
      }));
  CHECK_FALSE(has_reduced);
  CHECK(held == 5);
  CHECK(reductions == 3);
  CHECK(second.filed == std::vector(4, first.filed.at(0)));
  CHECK(count_held(store) == 0);
}

TEST_CASE("a usual cause is only counted, unless the failure must be reduced") {
  const ScratchFolder scratch;
  Store store(scratch.path());
  int announced = 0;
  Triage triage(store, {.found = [&](const Finding&) { ++announced; }});
  Job job(triage);
  for (const uint64_t index : {0, 1, 2}) CHECK(job.handle({"Abs", "Sin"}, index));
  CHECK_FALSE(job.handle({"Abs", "Sin"}, 3));
  CHECK(job.handle({"Abs", "Sin"}, 4, true));
  CHECK(job.filed == std::vector(5, job.filed.at(0)));
  CHECK(announced == 1);
  CHECK(ops_of(read_findings(scratch.path()).at(0).reduced) == "Sin");
}

TEST_CASE("the lock is free in every run of the compiler, every report and every announcement") {
  const ScratchFolder scratch;
  Store store(scratch.path());
  {
    Triage interrupted(store, {.cancelled = [] { return true; }});
    Job job(interrupted);
    job.handle({"Exp"}, 0);
    job.handle({"Sin"}, 0);
  }
  std::optional<Triage> triage;
  std::vector<std::future<size_t>> probes;
  bool was_free = true;
  const auto probe = [&] {
    if (!was_free) return;
    probes.push_back(std::async(std::launch::async, [&] { return triage->count_stored(); }));
    was_free = probes.back().wait_for(kPatience) == std::future_status::ready;
  };
  int reports = 0;
  const auto report = [&](const Finding&, const Files&) {
    probe();
    return std::to_string(++reports);
  };
  triage.emplace(store, TriageOptions{.report = report, .found = [&](const Finding&) { probe(); }});
  Job job(*triage);
  job.on_run = probe;
  job.handle({"Abs", "Sin"}, 1);  // This retests the stored finding for Sin, and replaces it.
  job.retest_stored();            // This finishes the one for Exp.
  CHECK(reports == 2);
  CHECK(was_free);
}

TEST_CASE("a reduction that was cut short is finished later, and a case that passes is fixed") {
  const ScratchFolder scratch;
  Store store(scratch.path());
  {
    Triage interrupted(store, {.cancelled = [] { return true; }});
    Job(interrupted).handle({"Abs", "Sin", "Neg"}, 0);
  }
  const Finding partial = read_findings(scratch.path()).at(0);
  CHECK(partial.partial);
  CHECK(partial.nodes == 3);

  Triage resumed(store, {});
  CHECK(Job(resumed).retest_stored().empty());
  const Finding finished = resumed.standing().at(0);
  CHECK(finished.id == partial.id);
  CHECK_FALSE(finished.partial);
  CHECK(ops_of(finished.reduced) == "Sin");

  Triage upgraded(store, {});
  Job job(upgraded);
  job.is_fixed = true;
  CHECK(job.retest_stored().at(0).id == partial.id);
  CHECK(upgraded.standing().empty());
}

TEST_CASE("if Tensorgauge itself fails in a reduction, it names the case and keeps it") {
  const ScratchFolder scratch;
  Store store(scratch.path());
  Triage triage(store, {});
  Job job(triage);
  job.submit({"Abs", "Sin"}, 42);
  job.on_run = [] { broken("a broken invariant"); };
  CHECK_THROWS_WITH(job.reduce_queued(), mentions("case 42 of seed 7, saved as"));
  CHECK(job.filed.empty());
  CHECK(count_held(store) == 1);
}

}  // namespace
}  // namespace tgauge::testing
