#pragma once

#include <set>
#include <string>

#include "ir/case/case.h"

/// Describing a traced case, whose graph leaves out some of what its model says.
namespace tgauge {

/// The ops of its nodes at any depth, less those that only name or hold a value.
std::set<std::string> model_ops(const Case& traced);

/// What the model has beyond its graph, such as "control flow" and "symbolic dims".
std::set<std::string> dynamic_traits(const Case& traced);

/// What a reduction makes smaller.
struct ModelSize {
  int64_t nodes = 0;
  int64_t operands = 0;
  int64_t open_dims = 0;
};
ModelSize size_of_model(const std::string& model);

// These two take any case, and speak of the graph unless that is only a trace.

int64_t node_count(const Case& test_case);
/// A model comes with its subgraphs and functions, and with the inputs of each run.
std::string program_text(const Case& test_case);

}  // namespace tgauge
