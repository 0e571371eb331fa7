#include "backends/stages.h"

#include <array>

#include "backends/builtin.h"
#include "backends/cpu/jit.h"
#include "ir/base/error.h"
#include "ir/graph/printer.h"
#include "lowering/loops/printer.h"
#include "lowering/pipeline.h"

namespace tgauge {
namespace {

struct Stage {
  std::string_view name;
  std::string (*show)(const Case&, const LoweringOptions&);
};

template <auto Member>
std::string show_lowered(const Case& subject, const LoweringOptions& options) {
  return to_string(lower(subject.graph, options).*Member);
}

constexpr auto kStages = std::to_array<Stage>({
    {"graph", [](const Case& subject, const LoweringOptions&) { return to_string(subject.graph); }},
    {"primitives", show_lowered<&Lowered::primitives>},
    {"simplified", show_lowered<&Lowered::simplified>},
    {"loops", show_lowered<&Lowered::program>},
    {"llvm",
     [](const Case& subject, const LoweringOptions& options) {
       return cpu::llvm_text(lower(subject.graph, options).program, 0);
     }},
    {"llvm-opt",
     [](const Case& subject, const LoweringOptions& options) {
       return cpu::llvm_text(lower(subject.graph, options).program,
                             subject.schedule.opt_level.value_or(kDefaultOptLevel));
     }},
});

}  // namespace

std::vector<std::string_view> stage_names() {
  Names names;
  for (const Stage& stage : kStages) names.push_back(stage.name);
  return names;
}

std::string show_stage(const Case& subject, const Contract& contract, std::string_view stage,
                       std::string_view fault) {
  const LoweringOptions options{contract, parse_fault(fault)};
  for (const Stage& known : kStages) {
    if (known.name == stage) return known.show(subject, options);
  }
  reject("unknown stage {}; {}", in_quotes(stage), suggestion(stage, stage_names()));
}

}  // namespace tgauge
