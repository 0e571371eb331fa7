#pragma once

#include "ir/case/case.h"
#include "tune/knobs.h"

namespace tgauge::tuning {

/// The schedule that these settings stand for, less the steps that the pipeline refuses.
Schedule sketch(const Case& subject, const Contract& contract, bool uses_threads, Knobs& knobs);

}  // namespace tgauge::tuning
