#pragma once

#include "judge/admission/admitted.h"
#include "judge/rules.h"

/// Whether a case counts. A refusal is an `InputError` whose message its author can act on. This
/// reads and evaluates what strangers wrote, so it runs only in a `Referee`'s worker.
namespace tgauge::judge {

/// `seed` picks the fresh inputs, and has no say in whether the case is admitted.
Admitted admit_file(const fs::path& path, const Admission& rules, uint64_t seed);

/// Hidden case number `index`.
Admitted admit_generated(uint64_t index, const Admission& rules, uint64_t seed);

}  // namespace tgauge::judge
