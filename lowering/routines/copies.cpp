#include "lowering/routines/copies.h"

#include <algorithm>
#include <set>

#include "lowering/loops/traversal.h"
#include "lowering/schedule/footprint.h"
#include "lowering/schedule/steps.h"

namespace tgauge::loops {
namespace {

/// How many loops lie around all the accesses, and give each iteration copies of its own.
size_t owning_depth(const Accesses& accesses, int64_t copy_axes) {
  const Access& first = accesses.front();
  const auto picks_copy = [&](const For& loop) {
    return loop.extent == 1 ||
           std::ranges::any_of(std::span(first.element->indices).first(copy_axes),
                               [&](const Expr& x) { return x.as<Affine>()->coefficient(loop.id); });
  };
  size_t depth = 0;
  for (; depth < first.loops.size(); ++depth) {
    const For* loop = first.loops[depth];
    const auto is_inside = [&](const Access& access) {
      return depth < access.loops.size() && access.loops[depth] == loop;
    };
    if (loop->is_vector() || !picks_copy(*loop) || !std::ranges::all_of(accesses, is_inside)) break;
  }
  return depth;
}

/// The innermost loop of the path, to be changed.
For& loop_at(Block& block, std::span<const For* const> path) {
  For& loop = std::get<For>(std::ranges::find(block, path.front(), &Stmt::as<For>)->kind);
  return path.size() == 1 ? loop : loop_at(loop.body, path.subspan(1));
}

/// LLVM may load a local ahead of the condition under which it is set and used. That is harmless,
/// but in a GPU's shared memory it looks like a mistake.
void set_locals(const Program& program, Block& block, const std::set<BufferId>& locals) {
  for (Stmt& stmt : block) {
    auto* loop = std::get_if<For>(&stmt.kind);
    if (loop == nullptr) continue;
    set_locals(program, loop->body, locals);
    for (const BufferId id : loop->locals) {
      if (!locals.contains(id)) continue;
      const TensorType& type = program.buffer(id).type;
      const Block zeros = nest_over(type.shape, id, "i", [&](const Exprs& point) {
        return Block{{Store{{id, point}, literal(type.dtype, 0)}}};
      });
      loop->body.insert(loop->body.begin(), zeros.front());
    }
  }
}

void fold_copies(Program& program, Kernel& kernel, const LoweringOptions& options) {
  int64_t budget = local_budget(options);
  std::set<BufferId> conditional;
  std::map<BufferId, Accesses> uses;
  for (Access& access : accesses_in(kernel.body)) {
    if (program.buffer(access.buffer()).copy_axes > 0)
      uses[access.buffer()].push_back(std::move(access));
  }
  std::map<BufferId, std::pair<BufferId, Footprint>> folded;
  for (const auto& [id, accesses] : uses) {
    const Buffer whole = program.buffer(id);
    const size_t depth = owning_depth(accesses, whole.copy_axes);
    const std::optional<Footprint> box = footprint_of(accesses, depth, whole.copy_axes);
    if (depth == 0 || !box) continue;
    TensorType type = whole.type;
    std::ranges::copy(box->shape, type.shape.begin());
    if (type.bytes() > budget) continue;
    budget -= type.bytes();
    const BufferId local = program.allocate_local(whole.name, type, row_major_strides(type.shape));
    loop_at(kernel.body, std::span(accesses.front().loops).first(depth)).locals.push_back(local);
    if (accesses.front().is_guarded) conditional.insert(local);
    folded.try_emplace(id, local, *box);
  }
  if (folded.empty()) return;
  kernel.body = changed(std::move(kernel.body), [&](const Expr& expr) {
    const auto* element = expr.as<Element>();
    if (element == nullptr || !folded.contains(element->buffer)) return expr;
    const auto& [local, box] = folded.at(element->buffer);
    return program.load(local, box.within(element->indices));
  });
  if (options.is_for_gpu()) set_locals(program, kernel.body, conditional);
}

}  // namespace

void fold_copies(Program& program, const LoweringOptions& options) {
  if (std::ranges::none_of(program.buffers, &Buffer::copy_axes)) return;
  for (Kernel& kernel : program.kernels) fold_copies(program, kernel, options);
}

}  // namespace tgauge::loops
