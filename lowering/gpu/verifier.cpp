#include "lowering/gpu/verifier.h"

#include <algorithm>

#include "ir/base/error.h"
#include "lowering/loops/verifier.h"

namespace tgauge::gpu {
namespace {

using namespace loops;

/// Restates each op in the loop IR, whose verifier knows the types and the scopes.
Block as_loops(std::span<const Op> ops) {
  const auto check = [](const Expr& x) { return Stmt{If{compute(Opcode::Equal, {x, x}), {}}}; };
  Block block;
  for (size_t i = 0; i < ops.size(); ++i) {
    const auto& kind = ops[i].kind;
    if (const auto* plain = std::get_if<Plain>(&kind)) {
      block.insert(block.end(), plain->block.begin(), plain->block.end());
    } else if (const auto* let = std::get_if<Let>(&kind)) {
      block.push_back(check(let->value));
      block.push_back({For{let->id, 1, as_loops(ops.subspan(i + 1))}});
      break;
    } else if (const auto* loop = std::get_if<Repeat>(&kind)) {
      block.push_back({For{loop->id, loop->extent, as_loops(loop->body)}});
    } else if (const auto* branch = std::get_if<When>(&kind)) {
      block.push_back({If{branch->condition, as_loops(branch->body)}});
    } else if (const auto* guard = std::get_if<Guard>(&kind)) {
      block.push_back({If{guard->condition, {}}});
    } else {
      std::ranges::transform(std::get<Instruction>(kind).operands, std::back_inserter(block),
                             check);
    }
  }
  return block;
}

void verify_kernel(const Program& program, const DeviceKernel& kernel) {
  For threads{named("thread"), kernel.threads, as_loops(kernel.body)};
  threads.locals = kernel.registers;
  int64_t shared_bytes = 0;
  for (const auto& [buffer, alignment] : kernel.shared) {
    threads.locals.push_back(buffer);
    shared_bytes = round_up(shared_bytes, alignment) + program.storage_of(buffer).bytes();
  }
  invariant(shared_bytes <= kSharedBytes, "a kernel has too much shared memory");
  invariant(kernel.threads % kWarp == 0 && kernel.threads <= kMostThreads,
            "a block isn't 1 to 32 whole warps");

  Block body(1, {For{named("block"), kernel.blocks, {}}});
  std::get<For>(body.front().kind).body.push_back({std::move(threads)});
  for_each_element(body, [&](const Element& element) {
    invariant(program.storage_of(element.buffer).is_local ||
                  std::ranges::count(kernel.captured, program.buffer(element.buffer).storage) > 0,
              "a kernel uses a storage that it doesn't capture");
  });
  loops::verify(program, {kernel.label, {kernel.owner}, std::move(body)});
}

}  // namespace

void verify(const Module& module) {
  for (const DeviceKernel& kernel : module.kernels) verify_kernel(module.program, kernel);
}

}  // namespace tgauge::gpu
