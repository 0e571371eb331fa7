#include "tune/tuner.h"

#include "ir/base/error.h"
#include "tests/support/cases.h"
#include "tests/support/catch.h"
#include "tune/resizing.h"

namespace tgauge::testing {
namespace {

using builtin::Knobs;

/// The size of the schedule's one split, or 1 without it.
int64_t split_of(const Schedule& schedule) {
  return schedule.steps.empty() ? 1 : schedule.steps.front().sizes.front();
}

Schedule sketch_a_split(Knobs& knobs) {
  const auto size = knobs.pick<int64_t>("size", {2, 4, 8});
  return {.steps = {{StepKind::Split, "v0", {"i0"}, {size}}}};
}

/// How the pretended compiler behaves under each size of split.
struct Behaviour {
  std::map<int64_t, double> seconds;
  int64_t miscompiled_split = 0;
};

/// Copies its input, and reports the time that the behaviour dictates.
struct Copy final : Executable {
  RunResult run(const Run& run) override {
    const Tensor& input = run.inputs.front();
    return std::vector{is_wrong ? Tensor::filled(input.type(), -1) : input};
  }
  RunResult time(const Run& /*run*/) override {
    return std::vector{Tensor::filled({DType::F64, {1}}, seconds)};
  }

  double seconds = 0;
  bool is_wrong = false;
};

class Pretender final : public Compiler {
 public:
  explicit Pretender(Behaviour behaviour) : behaviour_(std::move(behaviour)) {
    declare(
        {.default_contract = contract_named("strict"), .can_time = !behaviour_.seconds.empty()});
  }

  Compilation compile(const Case& test_case, const CompileOptions& /*options*/) override {
    auto copy = std::make_unique<Copy>();
    copy->seconds = behaviour_.seconds.at(split_of(test_case.schedule));
    copy->is_wrong = split_of(test_case.schedule) == behaviour_.miscompiled_split;
    return {std::move(copy)};
  }

 private:
  Behaviour behaviour_;
};

Graph absolute_values() { return single_op("Abs", {Tensor::filled({DType::F32, {100}}, 3)}); }

Tuning tuned(Behaviour behaviour) {
  Checker checker(std::make_unique<Pretender>(std::move(behaviour)));
  return tune(checker, {absolute_values()}, sketch_a_split, {});
}

TEST_CASE("the search finds the fastest schedule, tries each once, and times it on other sizes") {
  const Tuning tuning = tuned({{{1, 10}, {2, 8}, {4, 2}, {8, 5}}});
  CHECK(split_of(tuning.best) == 4);
  CHECK(tuning.candidates == 3);
  CHECK(tuning.timing.speedup() == 5);
  CHECK(tuning.other_shapes.size() == 2);
}

TEST_CASE("a wrong schedule never wins, however fast, and is reported") {
  const Tuning tuning = tuned({{{1, 10}, {2, 8}, {4, 2}, {8, 5}}, 4});
  CHECK(split_of(tuning.best) == 8);
  CHECK(tuning.wrong_candidates == 1);
  CHECK(split_of(tuning.first_wrong.value().test_case.schedule) == 4);
  CHECK(tuning.first_wrong.value().outcome.verdict == Verdict::Mismatch);
}

TEST_CASE("a gain within the noise keeps the case unscheduled") {
  const Tuning tuning = tuned({{{1, 100}, {2, 99}, {4, 99.5}, {8, 120}}});
  CHECK(tuning.best.steps.empty());
  CHECK_FALSE(tuning.payback_runs());
}

TEST_CASE("there is no search if the case is wrong without a schedule, or can't be timed") {
  const Tuning tuning = tuned({{{1, 10}}, 1});
  CHECK_FALSE(tuning.has_searched);
  CHECK(tuning.candidates == 0);
  CHECK_THROWS_AS(tuned({}), InputError);
}

TEST_CASE("resizing scales the long dims, and keeps a product's inner dims equal") {
  const Graph product = single_op("MatMul", {Tensor::filled({DType::F32, {2, 100}}, 1),
                                             Tensor::filled({DType::F32, {100, 200}}, 1)});
  const Graph larger = tuning::resized(product, 1.25).value();
  const Types inputs = larger.types(larger.inputs());
  CHECK(inputs[0].shape == Shape{2, 125});
  CHECK(inputs[1].shape == Shape{125, 250});
  CHECK_FALSE(tuning::resized(single_op("Abs", {f32({1, 2})}), 1.25));
}

}  // namespace
}  // namespace tgauge::testing
