#pragma once

#include <algorithm>

#include "tests/corpus/findings.h"

namespace tgauge::testing {

/// A chain of unary ops with a contract, as triage gets it from a campaign.
inline Case generated_chain(const Names& ops, uint64_t index = 0) {
  Case chain = chain_of(ops, index);
  chain.contract = contract_named("portable");
  return chain;
}

inline bool has_op(const Case& test_case, std::string_view op) {
  return std::ranges::any_of(test_case.graph.nodes(),
                             [&](const Node& node) { return op_name(node) == op; });
}

/// The ops of the nodes in order, such as "Abs Neg".
inline std::string ops_of(const Case& test_case) {
  Names ops;
  for (const Node& node : test_case.graph.nodes()) ops.push_back(op_name(node));
  return join(ops, " ");
}

}  // namespace tgauge::testing
