#pragma once

#include <string>
#include <vector>

#include "ir/case/case.h"
#include "ir/onnx/import.h"

/// What the reference computes while a model is read: its shapes, conditions and counts.
namespace tgauge {

/// Options with the reference as their evaluator.
ImportOptions tracing_options();

/// The case that runs `model` on each of `runs` in turn, and is judged on the last. All else comes
/// from `like`. Rejects a model that is illegal on those inputs.
Case traced_case(const Case& like, std::string model, std::vector<Run> runs);
/// Whether a compiler may refuse the model of a traced case, though its meaning is plain.
bool is_flawed(const Case& traced);

/// The same model as it is judged on one of the runs so far.
Case traced_up_to(const Case& traced, size_t run);

/// The outputs of a trace that rest on a condition or a length which a legal rounding may change.
std::vector<size_t> open_outputs(const Assumptions& assumptions, const Contract& contract);

/// The graph with each count of an op such as NonZero put right for its operands' values.
Graph recounted(const Graph& graph);

}  // namespace tgauge
