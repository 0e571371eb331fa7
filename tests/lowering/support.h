#pragma once

#include "lowering/loops/printer.h"
#include "lowering/pipeline.h"
#include "tests/support/cases.h"
#include "tests/support/catch.h"

namespace tgauge::testing {

using In = const Wires&;
using Steps = std::vector<Step>;

inline Tensor ones(const Shape& shape, DType dtype = DType::F32) {
  return Tensor::filled({dtype, shape}, 1);
}

struct Lowered {
  loops::Program program;
  std::string text;
  /// Of the last step that was tried, or empty if it was applied.
  std::string refusal;
};

inline Lowered lowered(const Graph& graph, const Steps& steps, std::string_view contract = "cpu",
                       Stage last = Stage::Promoted) {
  Decisions log;
  const loops::Program program = lower(
      graph, {.contract = contract_named(contract), .steps = steps, .last = last, .log = &log});
  std::erase_if(log, [](const Decision& decision) { return decision.step.empty(); });
  return {program, to_string(program), log.empty() ? "" : log.back().refusal};
}

}  // namespace tgauge::testing
