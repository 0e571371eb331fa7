#pragma once

#include <span>
#include <string>
#include <string_view>

#include "fuzz/generator/generator.h"

/// A case as the bytes of its choices. Any bytes are a legal case, but only one version reads the
/// same case from them.
///
/// The setting, the goal, the graph and its mutations are read from the front, and the schedule
/// from the back. So a change that makes the graph take more bytes or fewer doesn't shift the
/// schedule's.
namespace tgauge::guided {

inline constexpr std::string_view kChoiceFileExtension = ".choices";

/// What a case is generated for.
struct Setting {
  std::string_view target;
  std::string_view contract;

  Processor processor() const { return target == "loops" ? Processor::Cpu : Processor::Gpu; }
  bool operator==(const Setting&) const = default;
};

std::span<const Setting> all_settings();
/// Rejects a contract that no setting has.
Setting setting_for(Processor processor, const Contract& contract);
Setting setting_in(std::span<const uint8_t> bytes);

/// The case has its setting's contract, and names the target in its metadata.
Generated case_from(std::span<const uint8_t> bytes);

/// The bytes of case number `index` in the campaign of `seed`, under the default policy.
ChoiceBytes choices_of(const Setting& setting, uint64_t seed, uint64_t index, bool with_steps);

/// The bytes of a mutant of the parent's graph, with a new schedule.
ChoiceBytes mutated_choices(std::span<const uint8_t> parent, uint64_t seed);

/// Whether these are such bytes: just those that their case needs, each in its recorded form.
bool are_recorded(std::span<const uint8_t> bytes);

}  // namespace tgauge::guided
