#include "lowering/loops/merging.h"

#include <algorithm>

namespace tgauge::loops {
namespace {

/// Looks at a block as it will be emitted, with each element's indices turned into its position.
struct InStep {
  const Program& program;
  const For& outer;
  const For& inner;

  bool operator()(const Block& block) const {
    return std::ranges::all_of(block,
                               [&](const Stmt& stmt) { return std::visit(*this, stmt.kind); });
  }
  bool operator()(const For& loop) const { return (*this)(loop.body); }
  bool operator()(const If& branch) const {
    return (*this)(branch.condition) && (*this)(branch.body);
  }
  bool operator()(const Store& store) const {
    return (*this)(store.element) && (*this)(store.value);
  }

  bool operator()(const Expr& expr) const { return std::visit(*this, expr.node().kind); }
  bool operator()(const Integer& /*integer*/) const { return true; }
  bool operator()(const Real& /*real*/) const { return true; }
  bool operator()(const Affine& form) const {
    return form.coefficient(outer.id) == form.coefficient(inner.id) * inner.extent;
  }
  bool operator()(const Element& element) const { return (*this)(program.position(element)); }
  bool operator()(const Apply& apply) const { return std::ranges::all_of(apply.operands, *this); }
};

}  // namespace

bool move_in_step(const Program& program, const For& outer, const For& inner) {
  return InStep{program, outer, inner}(inner.body);
}

MergedLoops merged_loops(const Program& program, const For& outer) {
  MergedLoops merged{&outer, outer.extent};
  while (merged.innermost->is_plain() && merged.innermost->body.size() == 1) {
    const auto* inner = merged.innermost->body.front().as<For>();
    if (inner == nullptr || !inner->is_plain() || !move_in_step(program, *merged.innermost, *inner))
      break;
    merged = {inner, merged.extent * inner->extent};
  }
  return merged;
}

}  // namespace tgauge::loops
