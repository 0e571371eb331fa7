#include "backends/sketch/sketch.h"

#include <fmt/core.h>
#include "backends/sketch/nest_plan.h"
#include "backends/stages.h"
#include "lowering/pipeline.h"

namespace tgauge::builtin {
namespace {

using namespace loops;

/// Adds steps round by round, each time looking at the loops that the earlier ones have made.
class Sketch {
 public:
  Sketch(const Case& test_case, const Contract& contract, Knobs& knobs)
      : graph_(test_case.graph),
        options_(lowering_options(test_case, contract, "")),
        knobs_(knobs) {
    options_.steps.clear();
    options_.last = Stage::Promoted;
    lower_again();
  }

  std::vector<Step> draw(bool uses_threads) && {
    for (const auto round : {&Sketch::inline_formulas, &Sketch::choose_layouts,
                             &Sketch::shape_nests, &Sketch::keep_rows_local}) {
      (this->*round)();
      lower_again();
    }
    if (uses_threads) share_out();
    lower_again();
    return std::move(options_.steps);
  }

 private:
  const std::string& name_of(BufferId id) const { return program_.buffer(id).name; }
  NestPlan plan_of(const Kernel& kernel) {
    return {program_, kernel, options_.vector_bytes, knobs_};
  }

  void lower_again() {
    Decisions decisions;
    options_.log = &decisions;
    program_ = lower(graph_, options_);
    options_.log = nullptr;
    std::erase_if(options_.steps, [&](const Step& step) {
      const auto decision = std::ranges::find(decisions, to_string(step), &Decision::step);
      return decision == decisions.end() || !decision->refusal.empty();
    });
    std::erase_if(program_.kernels, [](const Kernel& kernel) { return kernel.body.empty(); });
  }

  /// The guess is to inline what is read no more often than it has elements.
  void inline_formulas() {
    std::map<BufferId, double> reads;
    for (const Kernel& kernel : program_.kernels) {
      std::map<BufferId, double> own;
      for (const Access& access : accesses_in(kernel.body)) {
        if (!access.writes())
          own[access.buffer()] = std::max(own[access.buffer()], iterations(access.loops));
      }
      for (const auto& [buffer, count] : own) reads[buffer] += count;
    }
    for (const Kernel& kernel : program_.kernels) {
      const BufferId result = kernel.owners.back();
      const bool is_formula = std::ranges::none_of(
          accesses_in(kernel.body),
          [](const Access& access) { return access.writes() && access.reads(); });
      const bool is_read_once =
          reads[result] <= static_cast<double>(program_.buffer(result).type.size());
      if (is_formula && reads[result] > 0 &&
          knobs_.is_on(name_of(result) + " inline", is_read_once))
        options_.steps.push_back({StepKind::Inline, name_of(result)});
    }
  }

  void choose_layouts() {
    for (const Kernel& kernel : program_.kernels) {
      if (!kernel.holds_loop_program) plan_of(kernel).add_layouts(options_.steps);
    }
  }

  /// A loop program keeps the order that its author chose. The guess is to make vectors of its
  /// innermost loops, if they are long enough.
  void vectorise_innermost(const Kernel& kernel) {
    constexpr int64_t kShortestVector = 8;
    const std::string& name = name_of(kernel.owners.back());
    std::map<std::string, int64_t> extents;
    for (const Access& access : accesses_in(kernel.body)) {
      const For* loop = access.loops.empty() ? nullptr : access.loops.back();
      if (loop != nullptr && loop->id.owner == kernel.owners.back() &&
          !holds_loop(loop->body, [](const For&) { return true; }))
        extents[loop->id.name] = loop->extent;
    }
    for (const auto& [loop, extent] : extents) {
      if (knobs_.is_on(fmt::format("{} vectorise {}", name, loop), extent >= kShortestVector))
        options_.steps.push_back({StepKind::Vectorise, name, {loop}});
    }
  }

  void shape_nests() {
    std::vector<Step> fusions;
    for (const Kernel& kernel : program_.kernels) {
      if (kernel.holds_loop_program) {
        vectorise_innermost(kernel);
        continue;
      }
      const NestPlan plan = plan_of(kernel);
      plan.add_loop_steps(options_.steps);
      const std::string& name = name_of(kernel.owners.back());
      if (&kernel != &program_.kernels.back() && !plan.is_tiled() && plan.depth() > 1 &&
          knobs_.is_on(name + " fuse"))
        fusions.push_back({.kind = StepKind::Fuse, .at = name, .sizes = {1}});
    }
    // Fusions last, so that they meet the nests as those will run, and pass over tiled ones.
    std::ranges::move(fusions, std::back_inserter(options_.steps));
  }

  /// The first loop of a kernel's last statement, or null.
  static const For* outermost(const Kernel& kernel) { return kernel.body.back().as<For>(); }

  /// After a fusion, a value in between needs only one row.
  void keep_rows_local() {
    for (const Kernel& kernel : program_.kernels) {
      const For* loop = outermost(kernel);
      for (const BufferId value : std::span(kernel.owners).first(kernel.owners.size() - 1)) {
        if (loop != nullptr && knobs_.is_on(name_of(value) + " local"))
          options_.steps.push_back({.kind = StepKind::Promote,
                                    .at = name_of(loop->id.owner),
                                    .loops = {loop->id.name},
                                    .value = name_of(value)});
      }
    }
  }

  void share_out() {
    // Starting threads takes about as long as this many operations.
    constexpr double kLeastWorkShared = 1e6;
    for (const Kernel& kernel : program_.kernels) {
      double work = 0;
      for (const Access& access : accesses_in(kernel.body)) work += iterations(access.loops);
      // A loop program starts by clearing its results.
      const auto* loop =
          (kernel.holds_loop_program ? kernel.body.back() : kernel.body.front()).as<For>();
      while (loop != nullptr && loop->extent == 1) loop = loop->body.back().as<For>();
      if (loop != nullptr &&
          knobs_.is_on(name_of(kernel.owners.back()) + " parallel", work > kLeastWorkShared))
        options_.steps.push_back({StepKind::Parallel, name_of(loop->id.owner), {loop->id.name}});
    }
  }

  const Graph& graph_;
  LoweringOptions options_;
  Knobs& knobs_;
  Program program_;
};

}  // namespace

Schedule sketch_schedule(const Case& test_case, const Contract& contract, bool uses_threads,
                         Knobs& knobs) {
  std::vector<Step> steps = Sketch(test_case, contract, knobs).draw(uses_threads);
  return {.opt_level = knobs.pick<int>("level", {2, 3}), .steps = std::move(steps)};
}

}  // namespace tgauge::builtin
