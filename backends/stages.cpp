#include "backends/stages.h"

#include <algorithm>

#include "backends/builtin.h"
#include "backends/cpu/jit.h"
#include "backends/interpreter/interpreter.h"
#include "backends/run_error.h"
#include "ir/base/error.h"
#include "ir/graph/printer.h"
#include "lowering/loops/printer.h"
#include "lowering/pipeline.h"

namespace tgauge {
namespace {

Stage parse_stage(std::string_view name) {
  const auto* found = std::ranges::find(kStageNames, name);
  if (found == kStageNames.end())
    reject("unknown stage {}; {}", in_quotes(name),
           suggestion(name, {kStageNames.begin(), kStageNames.end()}));
  return static_cast<Stage>(found - kStageNames.begin());
}

std::string refusals_text(const Decisions& decisions) {
  std::string text;
  for (const Decision& decision : decisions) {
    if (!decision.refusal.empty())
      text += printable(fmt::format("refused {}: {}", decision.step, decision.refusal)) + "\n";
  }
  return text.empty() ? "" : "\n" + text;
}

}  // namespace

LoweringOptions lowering_options(const Case& subject, const Contract& contract,
                                 std::string_view fault) {
  return {.contract = contract,
          .fault = parse_fault(fault),
          .steps = subject.schedule.steps,
          .evaluate = [](const loops::Program& program) { return loops::interpret(program, {}); },
          .vector_bytes = cpu::vector_bytes()};
}

std::string show_stage(const Case& subject, const Contract& contract, std::string_view stage,
                       std::string_view fault) {
  Decisions decisions;
  LoweringOptions options = lowering_options(subject, contract, fault);
  options.last = parse_stage(stage);
  options.log = &decisions;
  options.evaluate = [](const loops::Program& program) {
    try {
      return loops::interpret(program, {});
    } catch (const RunError& error) {
      reject("its constants can't be folded: {}; `tgauge eval` says if the case is undefined",
             error.what());
    }
  };
  if (options.last == Stage::Graph) return to_string(subject.graph);
  if (options.last < Stage::Loops) return to_string(lower_graph(subject.graph, options));
  const loops::Program program = lower(subject.graph, options);
  if (options.last < Stage::Llvm) return to_string(program) + refusals_text(decisions);
  const int level =
      options.last == Stage::Llvm ? 0 : subject.schedule.opt_level.value_or(kDefaultOptLevel);
  return cpu::llvm_text(program, level, options.fault);
}

}  // namespace tgauge
