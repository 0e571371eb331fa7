#include "fuzz/guided/differential.h"

#include <algorithm>

#include "backends/compiler.h"
#include "ir/base/error.h"
#include "ir/base/text.h"
#include "lowering/faults.h"

namespace tgauge::guided {
namespace {

/// libFuzzer keeps an input for running a loop more often, so the corpus would drift to the largest
/// cases. LLVM's higher levels take ten times as long for a GPU, and reach no more of the lowering.
bool is_affordable(const Case& test_case, Processor processor) {
  constexpr double kMostWork = 50'000;
  constexpr size_t kMostNodes = 30;
  return estimated_work(test_case.graph) <= kMostWork &&
         test_case.graph.nodes().size() <= kMostNodes &&
         (processor == Processor::Cpu || test_case.schedule.opt_level <= 1);
}

const FaultInfo* info_of(std::string_view fault) {
  const auto found = std::ranges::find(all_faults(), parse_fault(fault), &FaultInfo::fault);
  return found == all_faults().end() ? nullptr : &*found;
}

bool shows(const FaultInfo& fault, const Setting& setting) {
  return setting.contract == fault.contract &&
         setting.target == (fault.stage == Stage::Gpu ? "cuda-sim" : "loops");
}

}  // namespace

Differential::Differential(const DifferentialOptions& options) {
  const FaultInfo* fault = info_of(options.fault);
  if (fault != nullptr && !fault->flags.empty()) {
    reject("choices make no cases for {}; hunt it with `tgauge fuzz {}`", fault->name,
           fault->flags);
  }
  std::vector<std::string> offered;
  for (const Setting& setting : all_settings()) {
    if (fault != nullptr && !shows(*fault, setting)) continue;
    offered.push_back(fmt::format("{} under {}", setting.target, setting.contract));
    if (!options.target.empty() && setting.target != options.target) continue;
    if (!options.contract.empty() && setting.contract != options.contract) continue;
    checkers_.try_emplace(
        {setting.target, setting.contract},
        make_builtin_compiler(fault != nullptr ? fault->target() : setting.target, options.fault));
  }
  require(!checkers_.empty(), "no case has that --target and --contract; choose from {}",
          join(offered));
}

Admission Differential::check(std::span<const uint8_t> bytes) {
  const Setting setting = setting_in(bytes);
  const auto checker = checkers_.find({setting.target, setting.contract});
  if (checker == checkers_.end()) return Admission::Refused;
  const Generated generated = case_from(bytes);
  if (!is_affordable(generated.test_case, setting.processor())) return Admission::Refused;
  expect_no_finding(checker->second.check(generated.test_case, {.expected = &generated.expected}));
  return Admission::Allowed;
}

ChoiceBytes Differential::mutated(std::span<const uint8_t> bytes, uint64_t seed) const {
  Choices choose(seed, 1);
  const Setting own = setting_in(bytes);
  if (checkers_.contains({own.target, own.contract}) && choose.chance(0.3))
    return mutated_choices(bytes, seed);
  const auto& [target, contract] =
      std::next(checkers_.begin(), choose.below(std::ssize(checkers_)))->first;
  return choices_of({target, contract}, seed, choose.below(INT32_MAX), true);
}

void expect_no_finding(const Outcome& outcome) {
  if (is_finding(outcome.verdict))
    broken(fmt::format("{}: {}", to_string(outcome.verdict), outcome.message));
}

}  // namespace tgauge::guided
