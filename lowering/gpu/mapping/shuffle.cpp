#include "lowering/gpu/mapping/shuffle.h"

#include <algorithm>
#include <bit>

#include "lowering/gpu/mapping/analysis.h"

namespace tgauge::gpu {
namespace {

using namespace loops;

/// Points each of the updates at the thread's own total.
Block with_totals(const Block& block, const std::map<const Store*, BufferId>& totals) {
  Block result;
  for (const Stmt& stmt : block) {
    if (const auto* loop = stmt.as<For>()) {
      result.push_back({loop->around(with_totals(loop->body, totals))});
    } else if (const auto* branch = stmt.as<If>()) {
      result.push_back({If{branch->condition, with_totals(branch->body, totals)}});
    } else if (const auto total = totals.find(stmt.as<Store>()); total != totals.end()) {
      result.push_back({Store{{total->second}, total->first->value, total->first->combine}});
    } else {
      result.push_back(stmt);
    }
  }
  return result;
}

/// What must hold for the update's element to exist: those of its conditions that are the same all
/// through the loop, and its bounds if that leaves any out.
Exprs outer_conditions(const Program& program, const Store& store, const For& loop) {
  Exprs conditions = conditions_of(store, loop.body);
  const size_t left_out = std::erase_if(conditions, [&](const Expr& condition) {
    return reads_memory(condition) || uses_counter(condition, loop.id) ||
           holds_loop(loop.body,
                      [&](const For& inner) { return uses_counter(condition, inner.id); });
  });
  const Shape& shape = program.buffer(store.element.buffer).type.shape;
  for (size_t axis = 0; left_out > 0 && axis < shape.size(); ++axis) {
    const Expr& position = store.element.indices[axis];
    conditions.insert(conditions.end(), {index(0) <= position, position < index(shape[axis])});
  }
  return conditions;
}

/// Whether it depends on data that the total has been given a first value.
bool may_be_unset(const Kernel& kernel, const Store& update) {
  const Accesses all = accesses_in(kernel.body);
  const auto first = std::ranges::find_if(all, [&](const Access& access) {
    return access.writes() && access.buffer() == update.element.buffer;
  });
  return first->store != &update &&
         std::ranges::any_of(conditions_of(*first->store, kernel.body), reads_memory);
}

/// Leaves the warp's total in each of its lanes.
Ops butterfly(KernelWriter& writer, BufferId total, Opcode combine) {
  const Buffer own = writer.program.buffer(total);
  const Expr other = writer.program.load(writer.add_registers(own.name + ".other", own.type), {});
  const LoopId level = named("level");
  const Expr distance = compute(Opcode::ShiftLeft, {index(1), counter(level)});
  Ops step = run(Intrinsic::Shuffle, {other, writer.program.load(total, {}), distance});
  step += do_store({{total}, other, combine});
  const int64_t levels =
      std::countr_zero(uint64_t{kWarp}) - (writer.fault == Fault::ShuffleSkipsLevel ? 1 : 0);
  return {{Repeat{level, levels, std::move(step)}}};
}

Ops finish(KernelWriter& writer, const Store& store, BufferId total, const For& loop) {
  Ops ops = butterfly(writer, total, *store.combine);
  Store last = store;
  last.value = writer.program.load(total, {});
  const int64_t warps = writer.kernel.threads / kWarp;
  const LoopId warp = named("warp");
  if (warps > 1) {
    const BufferId partials =
        writer.add_shared(writer.program.buffer(total).name + "s", {store.value.dtype(), {warps}});
    ops += when_all({remainder(thread_number(), kWarp) < index(1)},
                    do_store({{partials, {quotient(thread_number(), kWarp)}}, last.value}));
    if (writer.fault != Fault::MissingBarrier) ops += run(Intrinsic::Barrier);
    last.value = writer.program.load(partials, {counter(warp)});
  }
  return ops += on_first_thread(when_all(outer_conditions(writer.program, store, loop),
                                         {{Repeat{warp, warps, do_store(last)}}}));
}

}  // namespace

int64_t Reduction::most_shared_bytes() const {
  return std::ssize(totals) * (kMostThreads / kWarp) * byte_size(DType::F64);
}

std::variant<Reduction, Refusal> plan_reduction(const Program& program, const Site& site) {
  const auto has_locals = [](const For& loop) { return !loop.locals.empty(); };
  if (has_locals(site.loop) || holds_loop(site.loop.body, has_locals))
    return refuse("it has local buffers");
  if (site.loop.extent == 1) return refuse("it has one iteration");
  const auto is_total = [&](const Access& access) {
    return access.writes() &&
           is_reduced_over(*access.store, std::span(access.loops).subspan(site.outer.size()));
  };
  const auto are_totals = [&](const Access& a, const Access& b) {
    return commute(a, b) && is_total(a) && is_total(b);
  };

  Reduction reduction;
  Nest outer = site.outer;
  for (const For* loop = &site.loop; loop != nullptr; loop = only_loop_in(*loop)) {
    const std::optional<std::string> pair = carried_dependence(program, *loop, outer, are_totals);
    if (pair && loop == &site.loop) return refuse("threads would race between {}", *pair);
    if (pair ||
        iterations(reduction.band) * static_cast<double>(loop->extent) > kMostIterationsSpread)
      break;
    reduction.band.push_back(loop);
    outer.push_back(loop);
  }
  for (const Access& access : site.accesses()) {
    if (!is_total(access)) continue;
    if (may_be_unset(site.kernel, *access.store))
      return refuse("its total only exists under a condition on data");
    reduction.totals.push_back(access.store);
  }
  if (reduction.totals.empty() || reduction.band.empty())
    return refuse("it reduces nothing that may be taken in any order");
  return reduction;
}

Ops write_reduction(KernelWriter& writer, const Reduction& reduction) {
  Ops ops;
  std::map<const Store*, BufferId> totals;
  for (const Store* store : reduction.totals) {
    const DType dtype = store->value.dtype();
    totals[store] = writer.add_registers(
        writer.program.buffer(store->element.buffer).name + ".partial", {dtype, {}});
    ops += do_store({{totals[store]}, identity_of(*store->combine, dtype)});
  }
  ops += writer.spread(reduction.band, {{Plain{with_totals(reduction.band.back()->body, totals)}}});
  for (const Store* store : reduction.totals)
    ops += finish(writer, *store, totals[store], *reduction.band.front());
  return ops;
}

}  // namespace tgauge::gpu
