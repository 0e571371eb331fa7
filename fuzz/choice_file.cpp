#include "fuzz/choice_file.h"

#include <algorithm>
#include <array>

#include "fuzz/generator/steps.h"
#include "fuzz/mutation/mutator.h"
#include "ir/base/error.h"
#include "ir/base/text.h"

namespace tgauge::guided {
namespace {

constexpr auto kSettings = std::to_array<Setting>({
    {"loops", "cpu"},
    {"loops", "portable"},
    {"loops", "strict"},
    {"cuda-sim", "cuda"},
    {"cuda-sim", "portable"},
    {"cuda-sim:sm_80", "cuda"},
});

/// A choice has at most 63 bits, so a goal's variant takes two.
constexpr int64_t kHalfVariants = int64_t{1} << 32U;

/// Each is made again whenever the bytes are read.
constexpr int kMostMutations = 4;

Setting draw_setting(Choices& choose) { return choose.one_of(kSettings); }

Policy policy_for(const Setting& setting) { return {.contract = contract_named(setting.contract)}; }

std::vector<const OpDef*> goal_ops(const Policy& policy) {
  std::vector<const OpDef*> ops = all_ops();
  std::erase_if(ops, [&](const OpDef* op) { return policy.profile.dtypes_of(*op).empty(); });
  return ops;
}

std::optional<Goal> draw_goal(Choices& choose, const Policy& policy) {
  if (choose.below(2) == 0) return std::nullopt;
  const std::vector<const OpDef*> ops = goal_ops(policy);
  Goal goal{choose.one_of(ops), choose.one_of(ops)};
  goal.dtype = choose.one_of(policy.profile.dtypes_of(*goal.producer).members());
  goal.variant = choose.below(kHalfVariants);
  goal.variant += static_cast<uint64_t>(choose.below(kHalfVariants)) * kHalfVariants;
  return goal;
}

/// The inverse of `Choices::one_of`.
template <class Range, class T>
void append_one_of(ChoiceBytes& bytes, const Range& options, const T& chosen) {
  const auto found = std::ranges::find(options, chosen);
  invariant(found != options.end(), "a choice to record is not among its options");
  append_choice(bytes, found - options.begin(), std::ssize(options));
}

/// The inverse of `draw_goal`.
void append_goal(ChoiceBytes& bytes, const std::optional<Goal>& goal, const Policy& policy) {
  append_choice(bytes, goal ? 1 : 0, 2);
  if (!goal) return;
  const std::vector<const OpDef*> ops = goal_ops(policy);
  append_one_of(bytes, ops, goal->producer);
  append_one_of(bytes, ops, goal->consumer);
  append_one_of(bytes, policy.profile.dtypes_of(*goal->producer).members(), goal->dtype);
  append_choice(bytes, goal->variant % kHalfVariants, kHalfVariants);
  append_choice(bytes, goal->variant / kHalfVariants, kHalfVariants);
}

/// The graph, with up to `most` of the mutations that follow it.
Generated draw_graph(Choices& front, const Policy& policy, int most) {
  const std::optional<Goal> goal = draw_goal(front, policy);
  Generated generated = generate(policy, front, goal);
  for (int done = 0; done < most && front.below(2) == 1; ++done)
    generated = mutation::mutate(policy, generated.test_case, front);
  return generated;
}

void append_steps(ChoiceBytes& bytes, Case test_case, const Setting& setting, Choices back) {
  ChoiceBytes steps;
  back.record_in(steps);
  propose_steps(test_case, policy_for(setting), setting.processor(), back);
  bytes.insert(bytes.end(), steps.rbegin(), steps.rend());
}

/// Draws a case from the front of the bytes, and its steps from their back.
Generated draw_case(Choices& front, Choices& back) {
  const Setting setting = draw_setting(front);
  const Policy policy = policy_for(setting);
  Generated generated = draw_graph(front, policy, kMostMutations);
  propose_steps(generated.test_case, policy, setting.processor(), back);
  generated.test_case.contract = policy.contract;
  generated.test_case.metadata = fmt::format(R"({{"target": "{}"}})", setting.target);
  return generated;
}

}  // namespace

std::span<const Setting> all_settings() { return kSettings; }

Setting setting_for(Processor processor, const Contract& contract) {
  Names offered;
  for (const Setting& setting : kSettings) {
    if (setting.processor() != processor) continue;
    if (contract_named(setting.contract) == contract) return setting;
    if (std::ranges::count(offered, setting.contract) == 0) offered.push_back(setting.contract);
  }
  reject("choices can't hold the contract {}; choose from {}", in_quotes(contract.name),
         join(offered));
}

Setting setting_in(std::span<const uint8_t> bytes) {
  Choices choose(bytes);
  return draw_setting(choose);
}

Generated case_from(std::span<const uint8_t> bytes) {
  const ChoiceBytes reversed(bytes.rbegin(), bytes.rend());
  Choices front(bytes);
  Choices back(reversed);
  return draw_case(front, back);
}

bool are_recorded(std::span<const uint8_t> bytes) {
  const ChoiceBytes reversed(bytes.rbegin(), bytes.rend());
  Choices front(bytes);
  Choices back(reversed);
  ChoiceBytes again;
  ChoiceBytes steps;
  front.record_in(again);
  back.record_in(steps);
  draw_case(front, back);
  again.insert(again.end(), steps.rbegin(), steps.rend());
  return std::ranges::equal(again, bytes);
}

ChoiceBytes choices_of(const Setting& setting, uint64_t seed, uint64_t index, bool with_steps) {
  const Policy policy = policy_for(setting);
  const std::optional<Goal> goal = goal_of(policy, seed, index);
  ChoiceBytes bytes;
  append_one_of(bytes, kSettings, setting);
  append_goal(bytes, goal, policy);
  Choices front(seed, index);
  front.record_in(bytes);
  Case test_case = generate(policy, front, goal).test_case;
  append_choice(bytes, 0, 2);  // No mutation follows.
  // Without bytes, every choice is the simplest, which is to have no steps.
  append_steps(bytes, std::move(test_case), setting,
               with_steps ? step_choices(seed, index) : Choices(std::span<const uint8_t>()));
  return bytes;
}

ChoiceBytes mutated_choices(std::span<const uint8_t> parent, uint64_t seed) {
  ChoiceBytes bytes;
  Choices front(parent);
  front.record_in(bytes);
  const Setting setting = draw_setting(front);
  const Policy policy = policy_for(setting);
  Case test_case = draw_graph(front, policy, 0).test_case;
  int mutations = 0;
  // A full chain loses its last mutation.
  for (; front.below(2) == 1 && mutations + 1 < kMostMutations; ++mutations)
    test_case = mutation::mutate(policy, test_case, front).test_case;

  bytes.back() = 1;
  Choices choose(seed, 0);
  choose.record_in(bytes);
  test_case = mutation::mutate(policy, test_case, choose).test_case;
  if (mutations + 1 < kMostMutations) append_choice(bytes, 0, 2);
  append_steps(bytes, std::move(test_case), setting, step_choices(seed, 0));
  return bytes;
}

}  // namespace tgauge::guided
