#pragma once

#include <functional>
#include <optional>

#include "fuzz/generator/policy.h"
#include "ir/case/case.h"
#include "ir/case/gaps.h"

/// Finds out what a compiler lacks, by trying small cases on it.
namespace tgauge::support {

/// Whether the compiler takes a case.
using Probe = std::function<bool(const Case&)>;

/// Whether it refuses any of a few varied cases. If not, there is little to learn.
bool refuses_something(const Probe& takes, const Profile& profile);

/// Whether it now takes any of a few things that it was found to lack. A script's version doesn't
/// change with the compiler that it calls.
bool has_outgrown(const Gaps& gaps, const Probe& takes);

int newest_opset(const Probe& takes);
/// A compiler may fail on an opset that it has never heard of, without saying that it lacks it.
int newest_answered_opset(const Probe& answers);

OpGaps gaps_in(const OpDef& op, const Probe& takes, int newest_opset);

}  // namespace tgauge::support
