#include "lowering/gpu/mapping/marks.h"

#include <algorithm>
#include <utility>

#include "lowering/gpu/mapping/analysis.h"
#include "lowering/schedule/apply.h"

namespace tgauge::gpu {
namespace {

using namespace loops;

/// The rest is for the padding that the assembler may put between variables.
constexpr int64_t kSharedBudget = kSharedBytes - 2048;
/// A kernel's parameters may take 4 KiB, and each map takes 128 bytes.
constexpr size_t kMostTiles = 8;

MaybeRefusal make_updates_atomic(const Program& program, Block& block, bool& has_any) {
  for (Stmt& stmt : block) {
    if (auto* store = std::get_if<Store>(&stmt.kind)) {
      if (!store->any_order || program.storage_of(store->element.buffer).is_local) continue;
      if (byte_size(store->value.dtype()) < 4) return refuse("atomics need 32 or 64 bits");
      store->is_atomic = true;
      has_any = true;
      continue;
    }
    Block& body =
        stmt.as<For>() != nullptr ? std::get<For>(stmt.kind).body : std::get<If>(stmt.kind).body;
    if (MaybeRefusal refusal = make_updates_atomic(program, body, has_any)) return refusal;
  }
  return std::nullopt;
}

class Marker {
 public:
  Marker(Program& program, const LoweringOptions& options)
      : program_(program), options_(options), marks_(program.kernels.size()) {}

  std::vector<Marks> run() && {
    // Those that change loops come first, since marks point into them. Each of the others looks at
    // the marks of the ones before it.
    apply_all(StepKind::Atomic, &Marker::make_atomic);
    for (const Step& step : options_.steps) {
      if (step.kind == StepKind::Mma && options_.enables(part_of(step.kind))) isolate_product(step);
    }
    apply_all(StepKind::Mma, &Marker::mark_products);
    apply_all(StepKind::Shuffle, &Marker::on_sites<&Marker::mark_reduction>);
    apply_all(StepKind::Tma, &Marker::on_sites<&Marker::mark_tile>);
    apply_all(StepKind::Blocks, &Marker::on_sites<&Marker::mark_blocks>);
    apply_all(StepKind::Threads, &Marker::set_threads);
    apply_all(StepKind::Stream, &Marker::set_stream);
    return std::move(marks_);
  }

 private:
  Kernel& kernel() { return program_.kernels[home_.kernel]; }
  Marks& marks() { return marks_[home_.kernel]; }

  void apply_all(StepKind kind, MaybeRefusal (Marker::*apply)(const Step&)) {
    const Part part = part_of(kind);
    for (const Step& step : options_.steps) {
      if (step.kind != kind || !options_.enables(part)) continue;
      const std::optional<Home> home = home_of(program_, step.at);
      if (home) home_ = *home;
      const MaybeRefusal refusal = home ? (this->*apply)(step) : no_kernel(program_, step.at);
      options_.note(part, step, refusal ? refusal->reason : "");
    }
  }

  template <MaybeRefusal (Marker::*Mark)(const Step&, const Site&)>
  MaybeRefusal on_sites(const Step& step) {
    return visit_loop(program_, step, [&](const Site& site) { return (this->*Mark)(step, site); });
  }

  MaybeRefusal make_atomic(const Step& step) {
    return change_loop(program_, step, [&](const Site& site) -> BlockOrRefusal {
      For loop = site.loop;
      bool has_any = false;
      if (MaybeRefusal refusal = make_updates_atomic(program_, loop.body, has_any)) return *refusal;
      if (!has_any) return refuse("it has no update that may come in any order");
      if (const auto pair = carried_dependence(program_, loop, site.outer))
        return refuse("threads would still race between {}", *pair);
      return Block{{std::move(loop)}};
    });
  }

  Accesses products() {
    Accesses updates = accesses_in(kernel().body);
    std::erase_if(updates, [&](const Access& access) {
      return !is_product_of_halves(access) || access.loops.empty() ||
             access.loops.back()->id.owner != home_.owner;
    });
    return updates;
  }

  /// Moves the totals' start and end out of the product's loops, if that makes it one.
  void isolate_product(const Step& step) {
    const std::optional<Home> home = home_of(program_, step.at);
    if (!home) return;
    home_ = *home;
    const auto has_product = [&] {
      return std::ranges::any_of(products(), [&](const Access& update) {
        return std::holds_alternative<Product>(plan_product(program_, update));
      });
    };
    const Accesses updates = products();
    if (updates.empty() || updates.front().loops.size() < 3 || has_product()) return;
    const Nest& nest = updates.front().loops;
    const std::array names = {nest.rbegin()[1]->id.name, nest.rbegin()[2]->id.name};
    Block before = kernel().body;
    for (const std::string& name : names)
      fission(program_, {StepKind::Fission, step.at, {name}}, options_);
    if (!has_product()) kernel().body = std::move(before);
  }

  MaybeRefusal mark_products(const Step& /*step*/) {
    MaybeRefusal refusal = refuse("it is no sum of products of halves in f32");
    for (const Access& update : products()) {
      auto planned = plan_product(program_, update);
      if (const auto* product = std::get_if<Product>(&planned)) {
        marks().products.emplace(product->outermost, *product);
        refusal.reset();
      } else if (refusal) {
        refusal = std::get<Refusal>(planned);
      }
    }
    return refusal;
  }

  MaybeRefusal check_outside_collectives(const Site& site) {
    const auto is_collective = [&](const For* loop) { return marks().is_collective(*loop); };
    if (is_collective(&site.loop) || std::ranges::any_of(site.outer, is_collective))
      return refuse("a shuffle or an mma has dealt it out already");
    return std::nullopt;
  }

  MaybeRefusal check_budget(int64_t more) {
    int64_t bytes = more + local_bytes(program_, kernel().body);
    for (const auto& [loop, reduction] : marks().reductions) bytes += reduction.most_shared_bytes();
    for (const auto& [loop, tiles] : marks().tiles) {
      for (const Tile& tile : tiles) bytes += tile.most_shared_bytes();
    }
    if (bytes <= kSharedBudget) return std::nullopt;
    return refuse("the kernel would need more than {} KiB of shared memory", kSharedBudget >> 10);
  }

  MaybeRefusal mark_reduction(const Step& /*step*/, const Site& site) {
    if (MaybeRefusal refusal = check_outside_collectives(site)) return refusal;
    if (holds_loop(site.loop.body, [&](const For& loop) { return marks().is_collective(loop); }))
      return refuse("it holds a shuffle or an mma");
    auto planned = plan_reduction(program_, site);
    const auto* reduction = std::get_if<Reduction>(&planned);
    if (reduction == nullptr) return std::get<Refusal>(planned);
    if (MaybeRefusal refusal = check_budget(reduction->most_shared_bytes())) return refusal;
    marks().reductions.emplace(&site.loop, *reduction);
    return std::nullopt;
  }

  MaybeRefusal mark_tile(const Step& step, const Site& site) {
    if (MaybeRefusal refusal = check_outside_collectives(site)) return refusal;
    auto planned = plan_tile(program_, site, step, options_.architecture);
    const auto* tile = std::get_if<Tile>(&planned);
    if (tile == nullptr) return std::get<Refusal>(planned);
    size_t count = 0;
    for (const auto& [loop, tiles] : marks().tiles) {
      count += tiles.size();
      const bool is_nested =
          loop == &site.loop || std::ranges::count(site.outer, loop) > 0 ||
          holds_loop(site.loop.body, [&](const For& inner) { return &inner == loop; });
      if (is_nested && std::ranges::count(tiles, tile->buffer, &Tile::buffer) > 0)
        return refuse("it has a tile already");
    }
    if (count == kMostTiles) return refuse("the kernel has {} tiles already", kMostTiles);
    if (MaybeRefusal refusal = check_budget(tile->most_shared_bytes())) return refusal;
    marks().tiles[&site.loop].push_back(*tile);
    return std::nullopt;
  }

  MaybeRefusal mark_blocks(const Step& /*step*/, const Site& site) {
    if (MaybeRefusal refusal = check_outside_collectives(site)) return refusal;
    Nest band = site.outer;
    band.push_back(&site.loop);
    const auto is_marked = [&](const For& loop) { return marks().blocks.contains(&loop); };
    if (is_marked(*band.front()) || holds_loop(band.front()->body, is_marked))
      return refuse("the nest has its blocks already");
    if (iterations(band) > kMostIterationsSpread) return refuse("there would be too many blocks");
    Nest outer;
    for (const For* loop : band) {
      if (loop != &site.loop &&
          (only_loop_in(*loop) == nullptr || !loop->locals.empty() || marks().tiles.contains(loop)))
        return refuse("{} holds more than the next loop", loop->id.name);
      if (const auto pair = carried_dependence(program_, *loop, outer))
        return refuse("blocks would race between {}", *pair);
      outer.push_back(loop);
    }
    marks().blocks.insert(&site.loop);
    return std::nullopt;
  }

  MaybeRefusal set_threads(const Step& step) {
    const int64_t threads = step.sizes.front();
    if (threads % kWarp != 0 || threads > kMostThreads)
      return refuse("a block must be whole warps of {}, and at most {} threads", kWarp,
                    kMostThreads);
    marks().threads = threads;
    return std::nullopt;
  }

  MaybeRefusal set_stream(const Step& step) {
    if (std::cmp_greater(step.sizes.front(), kLastKernelStream))
      return refuse("kernels have the streams {} to {}", kFirstKernelStream, kLastKernelStream);
    marks().stream = step.sizes.front();
    return std::nullopt;
  }

  Program& program_;
  const LoweringOptions& options_;
  std::vector<Marks> marks_;
  /// Of the step that is being applied.
  Home home_{};
};

}  // namespace

std::vector<Marks> apply_steps(Program& program, const LoweringOptions& options) {
  return Marker(program, options).run();
}

}  // namespace tgauge::gpu
