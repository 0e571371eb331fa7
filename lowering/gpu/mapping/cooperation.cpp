#include "lowering/gpu/mapping/cooperation.h"

#include <algorithm>
#include <utility>

#include "lowering/gpu/mapping/analysis.h"

namespace tgauge::gpu {
namespace {

using namespace loops;

/// Half of the 255 registers that a thread can have.
constexpr int64_t kRegisterBytes = 512;

class BlockWriter {
 public:
  BlockWriter(KernelWriter& writer, const Marks& marks, const Nest& grid)
      : writer_(writer),
        program_(writer.program),
        marks_(marks),
        outer_(grid),
        grid_depth_(grid.size()) {}

  Ops write(std::span<const Stmt> block) && {
    Ops before;
    Ops body = outer_.empty() ? statements(block) : iteration(*outer_.back(), before);
    if (set_up_.empty()) return body;
    Ops ops = on_first_thread(set_up_ += run(Intrinsic::FenceCopies));
    ops += run(Intrinsic::Barrier);
    return ops += std::move(body);
  }

 private:
  /// Notes what is about to run, after a barrier if it needs one.
  Ops before(const Uses& uses) {
    const bool waits = unordered_.conflicts_with(uses);
    if (waits) unordered_ = {};
    unordered_.add(uses);
    return waits && writer_.fault != Fault::MissingBarrier ? run(Intrinsic::Barrier) : Ops();
  }

  /// Whether more than one thread could work on it.
  bool is_shared_out(const Stmt& stmt) {
    const auto* loop = stmt.as<For>();
    if (loop == nullptr) return false;
    if (needs_block(program_, marks_, *loop) ||
        (loop->extent > 1 && !carried_dependence(program_, *loop, outer_)))
      return true;
    outer_.push_back(loop);
    const bool inside =
        std::ranges::any_of(loop->body, [&](const Stmt& one) { return is_shared_out(one); });
    outer_.pop_back();
    return inside;
  }

  Ops statements(std::span<const Stmt> block) {
    Ops ops;
    while (!block.empty()) {
      const size_t alone =
          std::ranges::find_if(block, [&](const Stmt& stmt) { return is_shared_out(stmt); }) -
          block.begin();
      const std::span<const Stmt> next = block.first(std::max<size_t>(alone, 1));
      const Uses uses = uses_of(program_, next);
      ops += before(uses);
      ops += alone > 0 ? on_first_thread({{Plain{{next.begin(), next.end()}}}})
                       : share_out(*next.front().as<For>());
      unordered_.add(uses);
      block = block.subspan(next.size());
    }
    return ops;
  }

  Ops share_out(const For& loop) {
    if (const auto found = marks_.reductions.find(&loop); found != marks_.reductions.end())
      return write_reduction(writer_, found->second);
    if (const auto found = marks_.products.find(&loop); found != marks_.products.end())
      return multiply(found->second);
    const Nest band = band_from(program_, marks_, loop, outer_, Team::Threads);
    if (iterations(band) == 1) return together(loop);
    std::ranges::copy(band.back()->locals, std::back_inserter(writer_.kernel.registers));
    return writer_.spread(band, {{Plain{band.back()->body}}});
  }

  /// All threads go through the loop in step.
  Ops together(const For& loop) {
    const Uses outside = std::exchange(unordered_, {});
    Held outer_held = std::exchange(held_, {});
    outer_.push_back(&loop);
    Ops ops;
    Ops body = iteration(loop, ops);
    // The next iteration starts as this one did, and may refill a tile.
    if (marks_.tiles.contains(&loop)) {
      body += run(Intrinsic::Barrier);
    } else {
      body += before(uses_of(program_, loop.body));
    }
    outer_.pop_back();
    unordered_ = outside;

    ops += std::move(held_.before);
    ops.push_back({Repeat{loop.id, loop.extent, std::move(body)}});
    ops += std::move(held_.after);
    held_ = std::move(outer_held);
    return ops;
  }

  /// The loop's body, with its local buffers and tiles in shared memory.
  Ops iteration(const For& loop, Ops& before_loop) {
    for (const BufferId id : loop.locals) writer_.kernel.shared.push_back({id, 16});
    const size_t first = tiles_.size();
    if (const auto found = marks_.tiles.find(&loop); found != marks_.tiles.end()) {
      for (const Tile& tile : found->second)
        tiles_.emplace_back(
            writer_, tile,
            Nest(outer_.begin() + static_cast<ptrdiff_t>(grid_depth_), outer_.end()));
    }
    Ops body = statements(loop.body);
    for (; tiles_.size() > first; tiles_.pop_back()) {
      set_up_ += tiles_.back().set_up();
      if (Ops early = tiles_.back().prefetch(); !early.empty())
        before_loop += on_first_thread(std::move(early));
      body = tiles_.back().around(std::move(body));
    }
    return body;
  }

  /// Whether the totals are the same in each iteration of the loop around them, and nothing else in
  /// that loop touches them.
  bool can_hold_totals(const Product& product) const {
    if (outer_.size() == grid_depth_) return false;
    const For& loop = *outer_.back();
    const Element& total = product.update->element;
    const auto moves = [&](const Expr& x) { return uses_counter(x, loop.id) || reads_memory(x); };
    const auto touches = [&](const Access& access) {
      return access.element != &total &&
             program_.buffer(access.buffer()).storage == program_.buffer(total.buffer).storage;
    };
    return std::ranges::none_of(total.indices, moves) &&
           std::ranges::none_of(product.sides[0].conditions, moves) &&
           std::ranges::none_of(product.sides[1].conditions, moves) &&
           std::ranges::count(loop.locals, total.buffer) == 0 &&
           std::ranges::none_of(accesses_in(loop.body), touches);
  }

  Ops multiply(const Product& product) {
    ProductOps parts = write_product(writer_, product, tiles_);
    if (parts.is_held && can_hold_totals(product)) {
      held_.before += std::move(parts.load_totals);
      held_.after += std::move(parts.store_totals);
      return std::move(parts.multiply);
    }
    parts.load_totals += std::move(parts.multiply);
    return parts.load_totals += std::move(parts.store_totals);
  }

  /// What goes around the innermost loop that the threads are in together.
  struct Held {
    Ops before;
    Ops after;
  };

  KernelWriter& writer_;
  const Program& program_;
  const Marks& marks_;
  Nest outer_;
  size_t grid_depth_;
  /// What has run since the last barrier.
  Uses unordered_;
  std::vector<TileWriter> tiles_;
  Ops set_up_;
  Held held_;
};

}  // namespace

bool needs_block(const Program& program, const Marks& marks, const For& loop) {
  const auto is_marked = [&](const For& one) {
    return marks.is_collective(one) || marks.blocks.contains(&one) || marks.tiles.contains(&one);
  };
  int64_t bytes = local_bytes(program, loop.body);
  for (const BufferId id : loop.locals) bytes += program.storage_of(id).bytes();
  return bytes > kRegisterBytes || is_marked(loop) || holds_loop(loop.body, is_marked);
}

Nest band_from(const Program& program, const Marks& marks, const For& first, Nest outer,
               Team team) {
  Nest band;
  if (team == Team::Threads && needs_block(program, marks, first)) return band;
  for (const For* loop = &first; loop != nullptr; loop = only_loop_in(*loop)) {
    const bool stays_in_thread = team == Team::Threads && loop->is_unrolled && !first.is_unrolled;
    if (stays_in_thread || marks.is_collective(*loop) ||
        iterations(band) * static_cast<double>(loop->extent) > kMostIterationsSpread ||
        carried_dependence(program, *loop, outer)) {
      break;
    }
    band.push_back(loop);
    outer.push_back(loop);
    if (!loop->locals.empty() || marks.tiles.contains(loop) || marks.blocks.contains(loop)) break;
  }
  return band;
}

Ops write_block(KernelWriter& writer, const Marks& marks, const Nest& grid,
                std::span<const Stmt> block) {
  return BlockWriter(writer, marks, grid).write(block);
}

}  // namespace tgauge::gpu
