#pragma once

#include <fmt/core.h>

#include "lowering/loops/traversal.h"
#include "lowering/options.h"

/// The steps that change loops. Each either changes the program, or leaves it as it was and says
/// why.
namespace tgauge::loops {

struct Refusal {
  std::string reason;
};

template <class... Args>
Refusal refuse(fmt::format_string<Args...> format, Args&&... args) {
  return {fmt::format(format, std::forward<Args>(args)...)};
}

using MaybeRefusal = std::optional<Refusal>;
using BlockOrRefusal = std::variant<Block, Refusal>;

// inlining.cpp
MaybeRefusal inline_producer(Program& program, const Step& step, const LoweringOptions& options);
// fusion.cpp
MaybeRefusal fuse(Program& program, const Step& step, const LoweringOptions& options);
// splitting.cpp
MaybeRefusal split(Program& program, const Step& step, const LoweringOptions& options);
MaybeRefusal tile(Program& program, const Step& step, const LoweringOptions& options);
// ordering.cpp
MaybeRefusal fission(Program& program, const Step& step, const LoweringOptions& options);
MaybeRefusal reorder(Program& program, const Step& step, const LoweringOptions& options);
// marks.cpp
MaybeRefusal parallelise(Program& program, const Step& step, const LoweringOptions& options);
MaybeRefusal unroll(Program& program, const Step& step, const LoweringOptions& options);
MaybeRefusal vectorise(Program& program, const Step& step, const LoweringOptions& options);
// promotion.cpp
MaybeRefusal promote(Program& program, const Step& step, const LoweringOptions& options);

// What they share, in sites.cpp.

/// The kernel that holds a value's loops.
struct Home {
  size_t kernel;
  BufferId owner;
};

std::optional<Home> home_of(const Program& program, std::string_view value);
Refusal no_kernel(const Program& program, std::string_view value);

/// One copy of a loop.
struct Site {
  const Kernel& kernel;
  const Nest& outer;
  const For& loop;

  Accesses accesses() const { return accesses_in(loop, outer); }
};

/// Whether `wanted` holds for the site's loop, for one in it or for one around it.
bool is_in_or_around(const Site& site, const std::function<bool(const For&)>& wanted);

/// Puts what `change` makes of it in the place of each copy of the step's first loop. The step is
/// refused if every copy is.
MaybeRefusal change_loop(Program& program, const Step& step,
                         const std::function<BlockOrRefusal(const Site&)>& change);

/// The same for a step that changes nothing, so the sites are the kernel's own loops.
MaybeRefusal visit_loop(const Program& program, const Step& step,
                        const std::function<MaybeRefusal(const Site&)>& visit);

/// Those inside the site to a value's running total, else to its packed copy, else to itself.
Accesses accesses_to(const Program& program, const Site& site, const std::string& value);

/// Of all the local buffers of the loops in the block.
int64_t local_bytes(const Program& program, const Block& block);

/// What those of one kernel may take. They live on a thread's stack, and on a GPU in shared memory
/// unless they are small.
inline int64_t local_budget(const LoweringOptions& options) {
  return int64_t{options.is_for_gpu() ? 40 : 256} << 10;
}

/// Makes `body` that of the kernel, unless it has grown too large.
MaybeRefusal replace_body(Kernel& kernel, Block body);

/// The iterations of a loop from `first` on.
For rest_of(const For& loop, int64_t first);

}  // namespace tgauge::loops
