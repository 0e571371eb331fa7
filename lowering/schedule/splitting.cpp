#include <algorithm>

#include "lowering/loops/conditions.h"
#include "lowering/schedule/steps.h"

namespace tgauge::loops {
namespace {

/// A peeled tail gets both loops too, so that later steps find the same nest there.
Block tiles_of(const For& loop, int64_t size, bool masked, Fault fault) {
  size = std::min(size, loop.extent);
  const LoopId outer{loop.id.owner, loop.id.name + "o"};
  const LoopId inner{loop.id.owner, loop.id.name + "i"};
  const Expr position = counter(outer) * size + counter(inner);
  const auto body_from = [&](int64_t first) {
    return changed(loop.body, substitution({{loop.id, position + first}}));
  };
  const auto nest = [&](int64_t tiles, int64_t length, Block body) {
    return Stmt{For{outer, tiles, {{For{inner, length, std::move(body)}}}}};
  };

  const int64_t whole = loop.extent / size;
  const int64_t rest = loop.extent % size;
  if (rest == 0 || fault == Fault::DroppedTileTail) return {nest(whole, size, body_from(0))};
  if (masked) return {nest(whole + 1, size, guarded(body_from(0), position < index(loop.extent)))};
  return {nest(whole, size, body_from(0)), nest(1, rest, body_from(whole * size))};
}

}  // namespace

MaybeRefusal split(Program& program, const Step& step, const LoweringOptions& options) {
  return change_loop(program, step, [&](const Site& site) -> BlockOrRefusal {
    // A loop program's own counters may have any names.
    const auto is_taken = [&](const For& other) {
      const auto& [owner, name] = site.loop.id;
      return other.id == LoopId{owner, name + "o"} || other.id == LoopId{owner, name + "i"};
    };
    if (is_in_or_around(site, is_taken))
      return refuse("the nest has a loop {0}o or {0}i already", site.loop.id.name);
    return tiles_of(site.loop, step.sizes.front(), step.masked, options.fault);
  });
}

MaybeRefusal tile(Program& program, const Step& step, const LoweringOptions& options) {
  const std::optional<Home> home = home_of(program, step.at);
  if (!home) return no_kernel(program, step.at);
  Block before = program.kernels[home->kernel].body;
  const auto split_loop = [&](size_t i) {
    return split(program, {StepKind::Split, step.at, {step.loops[i]}, {step.sizes[i]}, step.masked},
                 options);
  };
  const std::string& rows = step.loops[0];
  const std::string& columns = step.loops[1];

  MaybeRefusal refusal = split_loop(0);
  if (!refusal) refusal = split_loop(1);
  if (!refusal) {
    refusal = reorder(
        program,
        {StepKind::Reorder, step.at, {rows + "o", columns + "o", rows + "i", columns + "i"}},
        options);
  }
  if (refusal) program.kernels[home->kernel].body = std::move(before);
  return refusal;
}

}  // namespace tgauge::loops
