#include <algorithm>

#include "lowering/schedule/dependence.h"
#include "lowering/schedule/steps.h"

namespace tgauge::loops {
namespace {

using Parts = std::vector<std::span<const Stmt>>;

/// Giving each part a loop of its own runs all of one before any of the next.
MaybeRefusal check_fission(const Program& program, const For& loop, Nest nest, const Parts& parts) {
  const Orders orders = orders_at(nest.size(), {Order::Later});
  nest.push_back(&loop);
  Accesses before;
  for (const std::span<const Stmt> part : parts) {
    Accesses own = accesses_in(part, nest);
    if (const auto pair = find_dependence(program, before, own, orders, commute))
      return refuse("a loop of its own for each statement of {} would swap {}", loop.id.name,
                    *pair);
    std::ranges::move(own, std::back_inserter(before));
  }
  return std::nullopt;
}

/// Sorts the listed loops of a kernel, by moving each inwards until none inside should be outside.
class Reordering {
 public:
  Reordering(const Program& program, std::vector<LoopId> order, Fault fault)
      : program_(program), order_(std::move(order)), fault_(fault) {}

  MaybeRefusal refusal() const { return refusal_; }
  bool has_moved() const { return has_moved_; }

  Block sorted(const Block& block) {
    Block result;
    for (const Stmt& stmt : block) {
      const auto* loop = stmt.as<For>();
      if (loop == nullptr) {
        result.push_back(stmt);
        continue;
      }
      outer_.push_back(loop);
      const For own = loop->around(sorted(loop->body));
      outer_.pop_back();
      sink(own, result);
    }
    return result;
  }

 private:
  bool holds_earlier(std::span<const Stmt> block, const LoopId& loop) const {
    const auto own = std::ranges::find(order_, loop);
    return own != order_.end() && holds_loop(block, [&](const For& inner) {
             return std::find(order_.begin(), own, inner.id) != own;
           });
  }

  /// Each statement that the loop must go into, and the runs of others between those.
  Parts parts_of(const For& loop) const {
    Parts parts;
    bool continues = false;
    for (const Stmt& stmt : loop.body) {
      const bool is_entered = holds_earlier({&stmt, 1}, loop.id);
      if (is_entered || !continues) parts.emplace_back(&stmt, 0);
      parts.back() = {parts.back().data(), parts.back().size() + 1};
      continues = !is_entered;
    }
    return parts;
  }

  void sink(const For& loop, Block& result) {
    const Parts parts = parts_of(loop);
    if (!refusal_ && parts.size() > 1) refusal_ = check_fission(program_, loop, outer_, parts);
    for (const std::span<const Stmt> part : parts) {
      For own = loop.around({part.begin(), part.end()});
      const bool stays = refusal_ || !holds_earlier(part, loop.id);
      result.push_back({stays ? std::move(own) : interchanged(own)});
    }
  }

  For interchanged(const For& loop) {
    const For& inner = std::get<For>(loop.body.front().kind);
    const Accesses accesses = accesses_in(loop, outer_);
    const auto is_exempt = [&](const Access& a, const Access& b) {
      if (fault_ == Fault::InterchangeAgainstDependence && a.writes() != b.writes()) return true;
      return commute(a, b) || (fault_ == Fault::ReorderUnderStrict && a.writes() && a.reads() &&
                               a.store == b.store && a.store->combine == Opcode::Add);
    };
    const Orders crossing = orders_at(outer_.size(), {Order::Earlier, Order::Later});
    if (const auto pair = find_dependence(program_, accesses, accesses, crossing, is_exempt))
      refusal_ = refuse("putting {} outside {} would swap {}", inner.id.name, loop.id.name, *pair);

    has_moved_ = true;
    For swapped = inner.around({});
    outer_.push_back(&inner);
    sink(loop.around(inner.body), swapped.body);
    outer_.pop_back();
    return swapped;
  }

  const Program& program_;
  std::vector<LoopId> order_;
  Fault fault_;
  Nest outer_;
  MaybeRefusal refusal_;
  bool has_moved_ = false;
};

}  // namespace

MaybeRefusal fission(Program& program, const Step& step, const LoweringOptions& /*options*/) {
  return change_loop(program, step, [&](const Site& site) -> BlockOrRefusal {
    if (site.loop.body.size() == 1) return refuse("its body is one statement");
    Parts parts;
    Block loops;
    for (const Stmt& stmt : site.loop.body) {
      parts.emplace_back(&stmt, 1);
      loops.push_back({site.loop.around({stmt})});
    }
    if (const MaybeRefusal refusal = check_fission(program, site.loop, site.outer, parts))
      return *refusal;
    return loops;
  });
}

MaybeRefusal reorder(Program& program, const Step& step, const LoweringOptions& options) {
  const std::optional<Home> home = home_of(program, step.at);
  if (!home) return no_kernel(program, step.at);
  Kernel& kernel = program.kernels[home->kernel];
  std::vector<LoopId> order;
  for (const std::string& name : step.loops) {
    order.push_back({home->owner, name});
    if (!holds_loop(kernel.body, [&](const For& loop) { return loop.id == order.back(); }))
      return refuse("it has no loop {}", name);
  }
  Reordering reordering(program, std::move(order), options.fault);
  Block body = reordering.sorted(kernel.body);
  if (reordering.refusal()) return reordering.refusal();
  if (!reordering.has_moved()) return refuse("they are in that order already");
  return replace_body(kernel, std::move(body));
}

}  // namespace tgauge::loops
