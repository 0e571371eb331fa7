#pragma once

#include "fuzz/generator/generator.h"

/// Makes new cases from the graphs of others. Like generated ones, they are legal, defined, and
/// within the policy's limits.
namespace tgauge::mutation {

/// The parent, or a piece of it, with a few changes to its nodes, sizes, dtype or inputs. A node
/// that no longer fits is drawn again, or else left out.
Generated mutate(const Policy& policy, const Case& parent, Choices& choose);

/// Small pieces of a program of any size, each with other ops than the rest, at sizes that are
/// quick to judge.
std::vector<Case> cut_seeds(const Policy& policy, const Case& program);

}  // namespace tgauge::mutation
