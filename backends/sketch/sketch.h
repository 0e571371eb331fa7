#pragma once

#include "ir/case/case.h"
#include "targets/builtin/knobs.h"

namespace tgauge::builtin {

/// The schedule that these settings stand for, less the steps that the pipeline refuses.
Schedule sketch_schedule(const Case& test_case, const Contract& contract, bool uses_threads,
                         Knobs& knobs);

}  // namespace tgauge::builtin
