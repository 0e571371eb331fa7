#include <algorithm>

#include "lowering/schedule/dependence.h"
#include "lowering/schedule/steps.h"

namespace tgauge::loops {
namespace {

/// The later kernels that read what this one writes.
std::vector<size_t> consumers_of(const Program& program, size_t producer) {
  std::vector<bool> written(program.storages.size());
  for (const Access& access : accesses_in(program.kernels[producer].body)) {
    if (access.writes()) written[index_of(program.buffer(access.buffer()).storage)] = true;
  }
  std::vector<size_t> consumers;
  for (size_t kernel = producer + 1; kernel < program.kernels.size(); ++kernel) {
    bool reads = false;
    for_each_element(program.kernels[kernel].body, [&](const Element& element) {
      reads = reads || written[index_of(program.buffer(element.buffer).storage)];
    });
    if (reads) consumers.push_back(kernel);
  }
  return consumers;
}

/// Joins two blocks, merging the last loop of one with the first of the other, and so on inwards.
struct Merger {
  const Program& program;
  Fault fault;
  /// Without a number, as many levels as are legal.
  std::optional<size_t> levels;
  Nest outer;
  size_t merged = 0;
  MaybeRefusal obstacle;

  Block joined(Block first, Block second) {
    if (std::optional<For> loop =
            merged == levels ? std::nullopt : merge(first.back(), second.front())) {
      first.pop_back();
      second.front() = {std::move(*loop)};
    }
    std::ranges::move(second, std::back_inserter(first));
    return first;
  }

  std::optional<For> merge(const Stmt& first, const Stmt& second) {
    const auto* producer = first.as<For>();
    const auto* consumer = second.as<For>();
    if (producer == nullptr || consumer == nullptr || producer->extent != consumer->extent) {
      obstacle = refuse("it and its consumer have no loops of one extent at level {}", merged + 1);
      return std::nullopt;
    }
    if (holds_loop(producer->body, [&](const For& inner) { return inner.id == consumer->id; })) {
      obstacle = refuse("it has a loop {} inside already", consumer->id.name);
      return std::nullopt;
    }
    const For moved = consumer->around(
        changed(producer->body, substitution({{producer->id, counter(consumer->id)}})));
    const auto is_exempt = [&](const Access& write, const Access& later) {
      if (fault == Fault::FuseAcrossBackwardDependence) return !write.reads() && !later.writes();
      return (fault == Fault::FuseIncompleteReduction && write.writes() && write.reads()) ||
             commute(write, later);
    };
    if (const auto pair =
            find_dependence(program, accesses_in(moved, outer), accesses_in(*consumer, outer),
                            orders_at(outer.size(), {Order::Later}), is_exempt)) {
      obstacle = refuse("sharing {} would swap {}", consumer->id.name, *pair);
      return std::nullopt;
    }
    ++merged;
    outer.push_back(consumer);
    return consumer->around(joined(moved.body, consumer->body));
  }
};

/// Merges each copy of one loop with the loop that follows it.
struct NeighbourFusion {
  /// As each copy starts out.
  Merger start;
  LoopId wanted;
  MaybeRefusal refusal = refuse("it has no loop {} that another follows", wanted.name);

  Block visit(const Block& block) {
    Block result;
    for (size_t i = 0; i < block.size(); ++i) {
      const auto* loop = block[i].as<For>();
      if (loop == nullptr) {
        result.push_back(block[i]);
      } else if (loop->id != wanted) {
        start.outer.push_back(loop);
        result.push_back({loop->around(visit(loop->body))});
        start.outer.pop_back();
      } else {
        std::optional<Stmt> both =
            i + 1 < block.size() ? fused(block[i], block[i + 1]) : std::nullopt;
        result.push_back(both.value_or(block[i]));
        i += both ? 1 : 0;
      }
    }
    return result;
  }

  std::optional<Stmt> fused(const Stmt& first, const Stmt& second) {
    Merger merger = start;
    Block both = merger.joined({first}, {second});
    const bool is_done = merger.merged >= merger.levels.value_or(1);
    if (is_done || refusal) refusal = is_done ? std::nullopt : merger.obstacle;
    return is_done ? std::optional(std::move(both.front())) : std::nullopt;
  }
};

}  // namespace

MaybeRefusal fuse(Program& program, const Step& step, const LoweringOptions& options) {
  const std::optional<Home> home = home_of(program, step.at);
  if (!home) return no_kernel(program, step.at);
  Merger merger{program, options.fault};
  if (!step.sizes.empty()) merger.levels = step.sizes.front();
  if (!step.loops.empty()) {
    Kernel& kernel = program.kernels[home->kernel];
    NeighbourFusion fusion{merger, {home->owner, step.loops.front()}};
    Block body = fusion.visit(kernel.body);
    return fusion.refusal ? fusion.refusal : replace_body(kernel, std::move(body));
  }
  const std::vector<size_t> consumers = consumers_of(program, home->kernel);
  if (consumers.empty()) return refuse("no later kernel reads it");
  // The producer moves down, which it can only do as far as the first that needs it.
  Kernel& consumer =
      program
          .kernels[options.fault == Fault::FusePastConsumer ? consumers.back() : consumers.front()];
  const Kernel& producer = program.kernels[home->kernel];
  if (producer.body.empty()) return no_kernel(program, step.at);

  Block body = merger.joined(producer.body, consumer.body);
  if (merger.merged < merger.levels.value_or(1)) return merger.obstacle;
  if (MaybeRefusal refusal = replace_body(consumer, std::move(body))) return refusal;
  consumer.holds_loop_program = consumer.holds_loop_program || producer.holds_loop_program;
  consumer.label = producer.label + ", " + consumer.label;
  consumer.owners.insert(consumer.owners.begin(), producer.owners.begin(), producer.owners.end());
  program.kernels.erase(program.kernels.begin() + static_cast<ptrdiff_t>(home->kernel));
  return std::nullopt;
}

}  // namespace tgauge::loops
