#include "lowering/schedule/apply.h"

#include <algorithm>
#include <array>

#include "lowering/schedule/steps.h"

namespace tgauge::loops {
namespace {

/// Within a stage, steps run phase by phase, and otherwise as they are written. So a producer is
/// inlined while it is still one plain nest, and a loop is marked where it will stay.
enum class Phase : uint8_t { Inlining, Shaping, Marking };

struct Row {
  StepKind kind;
  Phase phase;
  MaybeRefusal (*apply)(Program&, const Step&, const LoweringOptions&);
};

constexpr auto kRows = std::to_array<Row>({
    {StepKind::Inline, Phase::Inlining, inline_producer},
    {StepKind::Fuse, Phase::Shaping, fuse},
    {StepKind::Fission, Phase::Shaping, fission},
    {StepKind::Split, Phase::Shaping, split},
    {StepKind::Tile, Phase::Shaping, tile},
    {StepKind::Reorder, Phase::Shaping, reorder},
    {StepKind::Parallel, Phase::Marking, parallelise},
    {StepKind::Unroll, Phase::Marking, unroll},
    {StepKind::Vectorise, Phase::Marking, vectorise},
    {StepKind::Promote, Phase::Marking, promote},
});

Stage stage_of(StepKind kind) {
  if (kind < StepKind::Inline) return Stage::Layouts;
  if (kind > StepKind::Promote) return Stage::Gpu;
  if (kind < StepKind::Vectorise) return Stage::Scheduled;
  return kind == StepKind::Vectorise ? Stage::Vectorised : Stage::Promoted;
}

}  // namespace

Part part_of(StepKind kind) { return {stage_of(kind), to_string(kind)}; }

bool apply_steps(Program& program, Stage stage, const LoweringOptions& options) {
  bool applied = false;
  for (const Phase phase : {Phase::Inlining, Phase::Shaping, Phase::Marking}) {
    for (const Step& step : options.steps) {
      const Part part = part_of(step.kind);
      const auto* row = std::ranges::find(kRows, step.kind, &Row::kind);
      if (part.stage != stage || row->phase != phase || !options.enables(part) ||
          !is_taken_by(step.kind, options.machine()))
        continue;
      MaybeRefusal refusal = row->apply(program, step, options);
      applied = applied || !refusal;
      options.note(part, step, refusal ? std::move(refusal->reason) : "");
    }
  }
  return applied;
}

}  // namespace tgauge::loops
