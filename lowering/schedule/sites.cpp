#include <algorithm>

#include "lowering/schedule/steps.h"

namespace tgauge::loops {
namespace {

/// Each peeled tail doubles a body, so a few steps could make any amount of code.
constexpr int64_t kMostStatements = 300;
constexpr int64_t kDeepestNest = 48;
/// LLVM's time grows faster than a function's size.
constexpr int64_t kMostOperations = 8000;

int64_t depth_of(const Block& block) {
  int64_t depth = 0;
  for (const Stmt& stmt : block) {
    if (const auto* loop = stmt.as<For>()) depth = std::max(depth, 1 + depth_of(loop->body));
  }
  return depth;
}

/// About how many operations it is compiled to.
int64_t code_size(const Block& block) {
  constexpr int64_t kLanesARegister = 16;
  constexpr int64_t kOperationsAFunction = 8;
  int64_t size = 0;
  for (const Stmt& stmt : block) {
    if (const auto* loop = stmt.as<For>()) {
      const int64_t copies = loop->is_unrolled ? ((loop->extent - 1) / loop->lanes) + 1 : 1;
      size += copies * std::max<int64_t>(loop->lanes / kLanesARegister, 1) * code_size(loop->body);
    } else if (const auto* branch = stmt.as<If>()) {
      size += 1 + code_size(branch->body);
    } else {
      for_each_part(stmt.as<Store>()->value, [&](const Expr& part) {
        const auto* apply = part.as<Apply>();
        if (apply != nullptr) size += is_function(apply->opcode) ? kOperationsAFunction : 1;
        if (part.as<Element>() != nullptr) ++size;
      });
    }
  }
  return size;
}

struct LoopChanger {
  const Kernel& kernel;
  LoopId wanted;
  const std::function<BlockOrRefusal(const Site&)>& change;
  Nest outer;
  bool has_changed = false;
  MaybeRefusal first_refusal;

  Block visit(const Block& block) {
    Block result;
    for (const Stmt& stmt : block) {
      const auto* loop = stmt.as<For>();
      if (loop == nullptr) {
        result.push_back(stmt);
      } else if (loop->id == wanted) {
        std::ranges::move(replacement(*loop), std::back_inserter(result));
      } else {
        outer.push_back(loop);
        result.push_back({loop->around(visit(loop->body))});
        outer.pop_back();
      }
    }
    return result;
  }

  Refusal refusal() const {
    return first_refusal.value_or(refuse("it has no loop {}", wanted.name));
  }

  Block replacement(const For& loop) {
    BlockOrRefusal made = change({kernel, outer, loop});
    if (auto* block = std::get_if<Block>(&made)) {
      has_changed = true;
      return std::move(*block);
    }
    if (!first_refusal) first_refusal = std::get<Refusal>(std::move(made));
    return {{loop}};
  }
};

}  // namespace

std::optional<Home> home_of(const Program& program, std::string_view value) {
  for (size_t kernel = 0; kernel < program.kernels.size(); ++kernel) {
    for (const BufferId owner : program.kernels[kernel].owners) {
      if (program.buffer(owner).name == value) return Home{kernel, owner};
    }
  }
  return std::nullopt;
}

Refusal no_kernel(const Program& program, std::string_view value) {
  if (std::ranges::count(program.buffers, value, &Buffer::name) == 0)
    return {"there is no such value once the graph is simplified"};
  return {"it has no loops, being given, empty, a view or inlined"};
}

bool is_in_or_around(const Site& site, const std::function<bool(const For&)>& wanted) {
  return wanted(site.loop) || holds_loop(site.loop.body, wanted) ||
         std::ranges::any_of(site.outer, [&](const For* loop) { return wanted(*loop); });
}

MaybeRefusal replace_body(Kernel& kernel, Block body) {
  const auto outgrows = [&](int64_t (*measure)(const Block&), int64_t limit) {
    const int64_t amount = measure(body);
    return amount > limit && amount > measure(kernel.body);
  };
  if (outgrows(count_statements, kMostStatements))
    return refuse("the kernel would have more than {} statements", kMostStatements);
  if (outgrows(depth_of, kDeepestNest))
    return refuse("the nest would be more than {} loops deep", kDeepestNest);
  if (outgrows(code_size, kMostOperations))
    return refuse("the kernel's code would have more than {} operations", kMostOperations);
  kernel.body = std::move(body);
  return std::nullopt;
}

MaybeRefusal change_loop(Program& program, const Step& step,
                         const std::function<BlockOrRefusal(const Site&)>& change) {
  const std::optional<Home> home = home_of(program, step.at);
  if (!home) return no_kernel(program, step.at);
  Kernel& kernel = program.kernels[home->kernel];
  LoopChanger changer{kernel, {home->owner, step.loops.front()}, change};
  Block body = changer.visit(kernel.body);
  if (changer.has_changed) return replace_body(kernel, std::move(body));
  return changer.refusal();
}

MaybeRefusal visit_loop(const Program& program, const Step& step,
                        const std::function<MaybeRefusal(const Site&)>& visit) {
  const std::optional<Home> home = home_of(program, step.at);
  if (!home) return no_kernel(program, step.at);
  const Kernel& kernel = program.kernels[home->kernel];
  const std::function<BlockOrRefusal(const Site&)> change = [&](const Site& site) {
    MaybeRefusal refusal = visit(site);
    return refusal ? BlockOrRefusal(std::move(*refusal)) : Block();
  };
  LoopChanger changer{kernel, {home->owner, step.loops.front()}, change};
  changer.visit(kernel.body);
  return changer.has_changed ? MaybeRefusal() : changer.refusal();
}

Accesses accesses_to(const Program& program, const Site& site, const std::string& value) {
  const Accesses all = site.accesses();
  Accesses own;
  for (const std::string_view suffix : {kTotalSuffix, kPackedSuffix, std::string_view()}) {
    if (!own.empty()) break;
    std::ranges::copy_if(all, std::back_inserter(own), [&](const Access& access) {
      return program.buffer(access.buffer()).name == value + std::string(suffix);
    });
  }
  return own;
}

int64_t local_bytes(const Program& program, const Block& block) {
  int64_t bytes = 0;
  holds_loop(block, [&](const For& loop) {
    for (const BufferId id : loop.locals) bytes += program.storage_of(id).bytes();
    return false;
  });
  return bytes;
}

For rest_of(const For& loop, int64_t first) {
  For rest = loop.around(changed(loop.body, substitution({{loop.id, counter(loop.id) + first}})));
  rest.extent -= first;
  return rest;
}

}  // namespace tgauge::loops
