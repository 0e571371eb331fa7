#include "lowering/gpu/module.h"

#include <algorithm>

namespace tgauge::gpu {
namespace {

using namespace loops;

struct OpChanger {
  const ExprChange& change;

  void operator()(Plain& plain) const { plain.block = changed(std::move(plain.block), change); }
  void operator()(Let& let) const { let.value = changed(let.value, change); }
  void operator()(Repeat& loop) const { loop.body = changed(std::move(loop.body), change); }
  void operator()(When& branch) const {
    branch.condition = changed(branch.condition, change);
    branch.body = changed(std::move(branch.body), change);
  }
  void operator()(Guard& guard) const { guard.condition = changed(guard.condition, change); }
  void operator()(Instruction& instruction) const {
    for (Expr& operand : instruction.operands) operand = changed(operand, change);
  }
};

bool overlap(const std::set<StorageId>& a, const std::set<StorageId>& b) {
  return std::ranges::any_of(a, [&](StorageId id) { return b.contains(id); });
}

}  // namespace

LoopId named(std::string name) { return {kNoOwner, std::move(name)}; }

Ops& operator+=(Ops& ops, Ops more) {
  std::ranges::move(more, std::back_inserter(ops));
  return ops;
}

Ops changed(Ops ops, const ExprChange& change) {
  for (Op& op : ops) std::visit(OpChanger{change}, op.kind);
  return ops;
}

void Uses::add(const Uses& other) {
  reads.insert(other.reads.begin(), other.reads.end());
  writes.insert(other.writes.begin(), other.writes.end());
}

bool Uses::conflicts_with(const Uses& other) const {
  return overlap(writes, other.reads) || overlap(writes, other.writes) ||
         overlap(reads, other.writes);
}

std::set<StorageId> Module::allocations() const {
  std::set<StorageId> used;
  for (const DeviceKernel& kernel : kernels) {
    used.insert(kernel.uses.reads.begin(), kernel.uses.reads.end());
    used.insert(kernel.uses.writes.begin(), kernel.uses.writes.end());
  }
  for (const BufferId id : program.outputs) {
    if (program.storage_of(id).size > 0) used.insert(program.buffer(id).storage);
  }
  return used;
}

}  // namespace tgauge::gpu
