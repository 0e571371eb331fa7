#pragma once

#include "corpus/finding.h"
#include "tests/support/cases.h"

namespace tgauge::testing {

/// A chain of unary ops, as case `index` of a campaign.
inline Case chain_of(const Names& ops, uint64_t index = 0) {
  Builder builder;
  ValueIds values = {builder.input(f32({1, 2}))};
  for (const std::string_view op : ops) values = builder.add(Operation(op_named(op)), values);
  Graph graph = std::move(builder).finish(values);
  return {.graph = std::move(graph), .origin = Origin{.seed = 7, .index = index}};
}

inline Outcome wrong_value() {
  return {.verdict = Verdict::Mismatch, .message = "y is 1", .wrong = WrongElement{}};
}

}  // namespace tgauge::testing
