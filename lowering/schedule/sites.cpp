#include "lowering/schedule/steps.h"

namespace tgauge::loops {
namespace {

/// Each peeled tail doubles a body, so a few steps could make any amount of code.
constexpr int64_t kMostStatements = 300;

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

Refusal no_kernel() { return {"no kernel computes it"}; }

MaybeRefusal replace_body(Kernel& kernel, Block body) {
  const int64_t length = count_statements(body);
  if (length > kMostStatements && length > count_statements(kernel.body))
    return refuse("the kernel would have more than {} statements", kMostStatements);
  kernel.body = std::move(body);
  return std::nullopt;
}

MaybeRefusal change_loop(Program& program, const Step& step,
                         const std::function<BlockOrRefusal(const Site&)>& change) {
  const std::optional<Home> home = home_of(program, step.at);
  if (!home) return no_kernel();
  Kernel& kernel = program.kernels[home->kernel];
  LoopChanger changer{kernel, {home->owner, step.loops.front()}, change};
  Block body = changer.visit(kernel.body);
  if (changer.has_changed) return replace_body(kernel, std::move(body));
  return changer.first_refusal.value_or(refuse("it has no loop {}", step.loops.front()));
}

For rest_of(const For& loop, int64_t first) {
  For rest = loop.around(changed(loop.body, substitution({{loop.id, counter(loop.id) + first}})));
  rest.extent -= first;
  return rest;
}

}  // namespace tgauge::loops
