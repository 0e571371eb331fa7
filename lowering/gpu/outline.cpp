#include "lowering/gpu/outline.h"

#include <algorithm>

#include "ir/base/error.h"
#include "lowering/gpu/features.h"
#include "lowering/gpu/mapping/analysis.h"
#include "lowering/gpu/mapping/cooperation.h"
#include "lowering/loops/merging.h"

namespace tgauge::gpu {
namespace {

using namespace loops;

constexpr int64_t kUsualThreads = 128;
/// What a kernel's parameters may take on every architecture.
constexpr size_t kParameterBytes = 4096;
/// Each brings a few parameters, and a Concat has any number.
constexpr size_t kMostStatementsALaunch = 64;

int64_t threads_for(double work) {
  return round_up(static_cast<int64_t>(std::min<double>(work, kUsualThreads)), kWarp);
}

/// Outlines one kernel of loops. Only the end of a launch orders all blocks, so each nest that has
/// several gets its own. The statements between those share a launch of one block.
class Outliner {
 public:
  Outliner(Module& module, const Kernel& kernel, const Marks& marks, Fault fault)
      : module_(module), program_(module.program), source_(kernel), marks_(marks), fault_(fault) {}

  void run() {
    const std::span<const Stmt> body = source_.body;
    size_t pending = 0;
    for (size_t next = 0; next < body.size(); ++next) {
      const auto* loop = body[next].as<For>();
      if (loop == nullptr) continue;
      const Team team = needs_block(program_, marks_, *loop) ? Team::Blocks : Team::Threads;
      const Nest band = band_from(program_, marks_, *loop, {}, team);
      // The copy engine doesn't see what its own launch has written to the device's memory.
      if (iterations(band) == 1 && marks_.tiles.empty()) continue;
      add_in_one_block(body.subspan(pending, next - pending));
      if (iterations(band) == 1) {
        add_blocks({}, body.subspan(next, 1));
      } else if (team == Team::Blocks) {
        add_blocks(band, band.back()->body);
      } else {
        add_threads(band);
      }
      pending = next + 1;
    }
    add_in_one_block(body.subspan(pending));
  }

 private:
  DeviceKernel start(std::span<const Stmt> block) const {
    DeviceKernel kernel{"kernel" + std::to_string(module_.kernels.size()), source_.label,
                        source_.owners.back()};
    kernel.stream = marks_.stream;
    kernel.uses = uses_of(program_, block);
    for (std::set<StorageId>* used : {&kernel.uses.reads, &kernel.uses.writes})
      std::erase_if(*used, [&](StorageId id) { return program_.storage(id).is_local; });
    return kernel;
  }

  void finish(DeviceKernel kernel) {
    // A storage that is only copied by tiles needs no pointer.
    std::set<StorageId> captured;
    kernel.body = changed(std::move(kernel.body), [&](const Expr& part) {
      const auto* element = part.as<Element>();
      if (element != nullptr && !program_.storage_of(element->buffer).is_local)
        captured.insert(program_.buffer(element->buffer).storage);
      return part;
    });
    kernel.captured = {captured.begin(), captured.end()};
    if (round_up(8 * std::ssize(captured), 64) + (128 * kernel.maps.size()) > kParameterBytes)
      unsupported("{} uses {} values, more than one GPU kernel can be given", kernel.label,
                  captured.size());
    std::ranges::sort(kernel.shared, {}, [](const SharedBuffer& one) {
      return std::pair(-one.alignment, one.buffer);
    });
    module_.kernels.push_back(std::move(kernel));
  }

  /// Each iteration gets a thread, and no thread meets another.
  void add_threads(const Nest& band) {
    const For& innermost = *band.back();
    DeviceKernel kernel = start(innermost.body);
    const auto count = static_cast<int64_t>(iterations(band));
    kernel.threads = marks_.threads.value_or(threads_for(iterations(band)));
    kernel.blocks = divide_up(count, kernel.threads);
    kernel.registers = innermost.locals;
    const LoopId item = named("item");
    kernel.body = {{Let{item, block_number() * kernel.threads + thread_number()}}};
    if (count % kernel.threads != 0 && fault_ != Fault::MissingTailGuard)
      kernel.body.push_back({Guard{counter(item) < index(count)}});

    // Loops that move in step need no division to tell them apart.
    std::vector<For> merged;
    for (size_t depth = 0; depth < band.size(); ++depth) {
      const For& loop = *band[depth];
      if (depth > 0 && move_in_step(program_, *band[depth - 1], loop)) {
        kernel.body.push_back({Let{merged.back().id, index(0)}});
        merged.back() = {loop.id, merged.back().extent * loop.extent};
      } else {
        merged.push_back({loop.id, loop.extent});
      }
    }
    Nest counters;
    for (const For& loop : merged) counters.push_back(&loop);
    kernel.body += enter(counters, counter(item));
    kernel.body.push_back({Plain{innermost.body}});
    finish(std::move(kernel));
  }

  void add_in_one_block(std::span<const Stmt> block) {
    for (size_t first = 0; first < block.size(); first += kMostStatementsALaunch)
      add_blocks({}, block.subspan(first, std::min(kMostStatementsALaunch, block.size() - first)));
  }

  /// Each iteration of the grid gets a block.
  void add_blocks(const Nest& grid, std::span<const Stmt> block) {
    DeviceKernel kernel = start(block);
    double work = 1;
    for (const Access& access : accesses_in(block)) work = std::max(work, iterations(access.loops));
    kernel.threads = marks_.threads.value_or(threads_for(work));
    kernel.blocks = static_cast<int64_t>(iterations(grid));
    kernel.body = enter(grid, block_number());
    KernelWriter writer{program_, kernel, fault_};
    kernel.body += write_block(writer, marks_, grid, block);
    finish(std::move(kernel));
  }

  Module& module_;
  Program& program_;
  const Kernel& source_;
  const Marks& marks_;
  Fault fault_;
};

}  // namespace

Module outlined(Program program, const LoweringOptions& options) {
  Module module{options.architecture, std::move(program)};
  const std::vector<Marks> marks = apply_steps(module.program, options);
  for (size_t number = 0; number < marks.size(); ++number)
    Outliner(module, module.program.kernels[number], marks[number], options.fault).run();
  module.plan = plan_for(module, options.fault);
  for (const std::string& feature : features_of(module))
    options.note({Stage::Gpu, "uses " + feature});
  return module;
}

}  // namespace tgauge::gpu
