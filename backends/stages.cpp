#include "backends/stages.h"

#include <algorithm>

#include "backends/cpu/jit.h"
#include "backends/gpu/engine.h"
#include "backends/gpu/plan_json.h"
#include "backends/gpu/ptx.h"
#include "backends/interpreter/interpreter.h"
#include "ir/base/error.h"
#include "ir/graph/printer.h"
#include "lowering/gpu/printer.h"
#include "lowering/loops/printer.h"
#include "lowering/pipeline.h"
#include "targets/run_error.h"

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

LoweringOptions options_for(const Case& test_case, const Contract& contract,
                            const builtin::StageChoice& choice) {
  LoweringOptions options = lowering_options(test_case, contract, choice.fault);
  options.last = parse_stage(choice.stage);
  if (choice.is_for_gpu()) {
    options.architecture = choice.architecture.empty()
                               ? gpu::kNewestArchitecture
                               : gpu::parse_architecture(choice.architecture);
  }
  options.evaluate = [](const loops::Program& program) {
    try {
      return loops::interpret(program, {});
    } catch (const RunError& error) {
      reject("its constants can't be folded: {}; `tgauge eval` says if the case is undefined",
             error.what());
    }
  };
  return options;
}

}  // namespace

LoweringOptions lowering_options(const Case& test_case, const Contract& contract,
                                 std::string_view fault) {
  return {.contract = contract,
          .fault = parse_fault(fault),
          .steps = test_case.schedule.steps,
          .evaluate = [](const loops::Program& program) { return loops::interpret(program, {}); },
          .vector_bytes = cpu::vector_bytes()};
}

std::string stage_text(const Case& test_case, const Contract& contract,
                       const builtin::StageChoice& choice) {
  Decisions decisions;
  LoweringOptions options = options_for(test_case, contract, choice);
  options.log = &decisions;
  const Stage stage = options.last;
  if (stage == Stage::Graph) return to_string(test_case.graph);
  if (stage < Stage::Loops) return to_string(lower_graph(test_case.graph, options));
  const int level =
      stage == Stage::Llvm ? 0 : test_case.schedule.opt_level.value_or(kDefaultOptLevel);
  if (stage < Stage::Gpu || !options.is_for_gpu()) {
    const loops::Program program = lower(test_case.graph, options);
    return stage < Stage::Gpu ? to_string(program) + refusals_text(decisions)
                              : cpu::llvm_text(program, level, options.fault);
  }
  const gpu::Module module = lower_for_gpu(test_case.graph, options);
  if (stage == Stage::Gpu) return to_string(module) + refusals_text(decisions);
  return stage == Stage::Ptx ? gpu::ptx_text(module, level) : gpu::llvm_text(module, level);
}

std::string launch_plan_text(const Case& test_case, const Contract& contract,
                             const builtin::StageChoice& choice) {
  return gpu::plan_json(lower_for_gpu(test_case.graph, options_for(test_case, contract, choice)));
}

}  // namespace tgauge
