#include "lowering/bufferise/bufferise.h"

#include <algorithm>
#include <set>

#include "lowering/schedule/dependence.h"

namespace tgauge::loops {
namespace {

/// Whether the write can come before the read, at the same place. A GPU may run any loop's
/// iterations at once.
bool may_clobber(const Program& program, const Access& write, const Access& read, bool on_gpu) {
  const auto meet = [&](const Orders& orders) {
    return may_meet(program, write, read, orders, Rigour::Quick);
  };
  const size_t shared = std::ranges::mismatch(write.loops, read.loops).in1 - write.loops.begin();
  for (size_t depth = 0; depth < shared; ++depth) {
    const For& loop = *write.loops[depth];
    if (meet(orders_at(depth, {Order::Earlier}))) return true;
    if ((on_gpu || loop.is_parallel || loop.is_vector()) && meet(orders_at(depth, {Order::Later})))
      return true;
  }
  return write.statement < read.statement && meet(orders_at(shared, {}));
}

/// Takes out copies of an element onto itself, and the loops that are then empty.
void drop_idle_copies(const Program& program, Block& block) {
  const auto is_idle = [&](const Store& store) {
    const auto* source = store.value.as<Element>();
    if (source == nullptr || store.combine ||
        program.buffer(source->buffer).storage != program.buffer(store.element.buffer).storage) {
      return false;
    }
    const Expr from = program.position(*source);
    const Expr to = program.position(store.element);
    return from.as<Affine>() != nullptr && to.as<Affine>() != nullptr &&
           *from.as<Affine>() == *to.as<Affine>();
  };
  for (Stmt& stmt : block) {
    if (auto* loop = std::get_if<For>(&stmt.kind)) drop_idle_copies(program, loop->body);
  }
  std::erase_if(block, [&](const Stmt& stmt) {
    return (stmt.as<For>() != nullptr && stmt.as<For>()->body.empty()) ||
           (stmt.as<Store>() != nullptr && is_idle(*stmt.as<Store>()));
  });
}

/// Goes through the kernels in order, and gives each result a home. A storage is live for as long
/// as any view of it is.
class Bufferiser {
 public:
  Bufferiser(Program& program, const LoweringOptions& options)
      : program_(program),
        options_(options),
        homes_(program.storages.size()),
        last_use_(program.storages.size()) {
    for (size_t id = 0; id < homes_.size(); ++id) homes_[id] = static_cast<StorageId>(id);
    for (size_t kernel = 0; kernel < program.kernels.size(); ++kernel) {
      for_each_element(program.kernels[kernel].body, [&](const Element& element) {
        const bool is_view =
            program.buffer(element.buffer).name != program.storage_of(element.buffer).name;
        if (!is_view || options.fault != Fault::ReuseLiveBuffer)
          last_use(program.buffer(element.buffer).storage) = kernel;
      });
    }
    for (const BufferId id : program.outputs) last_use(program.buffer(id).storage) = kForever;
  }

  void run() && {
    for (size_t kernel = 0; kernel < program_.kernels.size(); ++kernel) place_results(kernel);
    for (Buffer& buffer : program_.buffers) buffer.storage = home(buffer.storage);
    for (const size_t kernel : in_place_) drop_idle_copies(program_, program_.kernels[kernel].body);
    std::erase_if(program_.kernels, [](const Kernel& kernel) { return kernel.body.empty(); });
  }

 private:
  static constexpr size_t kForever = SIZE_MAX;
  using Uses = std::map<StorageId, Accesses>;

  StorageId& home(StorageId id) { return homes_[index_of(id)]; }
  size_t& last_use(StorageId id) { return last_use_[index_of(id)]; }

  void place_results(size_t kernel) {
    Uses results;
    Uses operands;
    for (Access& access : accesses_in(program_.kernels[kernel].body)) {
      const StorageId id = program_.buffer(access.buffer()).storage;
      if (program_.storage(id).role == Role::Result && !program_.storage(id).is_local)
        (access.writes() ? results : operands)[id].push_back(std::move(access));
    }
    std::erase_if(operands, [&](const auto& entry) {
      const bool is_needed =
          last_use(entry.first) != kernel &&
          (options_.fault != Fault::InPlaceOverLiveValue || last_use(entry.first) == kForever);
      return results.contains(entry.first) || is_needed;
    });

    for (const auto& [result, writes] : results) {
      if (overwrite(result, writes, operands)) {
        in_place_.insert(kernel);
      } else {
        reuse(result);
      }
    }
    for (const Uses* uses : {&results, &operands}) {
      for (const auto& [id, accesses] : *uses) {
        if (last_use(id) == kernel) free_.push_back(home(id));
      }
    }
  }

  /// An output must fill its storage, and anything else must only fit.
  bool fits(StorageId result, StorageId place) {
    const Storage& needed = program_.storage(result);
    const Storage& offered = program_.storage(place);
    return needed.dtype == offered.dtype &&
           (last_use(result) == kForever ? needed.size == offered.size
                                         : needed.size <= offered.size);
  }

  /// Takes the operand that it overwrites out of `dying`.
  bool overwrite(StorageId result, const Accesses& writes, Uses& dying) {
    if (!options_.enables(kInPlace)) return false;
    const auto is_safe = [&](const Access& read) {
      return options_.fault == Fault::InPlaceAcrossLayouts
                 ? !writes.front().reads() && writes.size() == 1
                 : std::ranges::none_of(writes, [&](const Access& write) {
                     return may_clobber(program_, write, read, options_.is_for_gpu());
                   });
    };
    const auto operand = std::ranges::find_if(dying, [&](const auto& entry) {
      return fits(result, home(entry.first)) && std::ranges::all_of(entry.second, is_safe);
    });
    if (operand == dying.end()) return false;
    home(result) = home(operand->first);
    dying.erase(operand);
    options_.note(kInPlace);
    return true;
  }

  void reuse(StorageId result) {
    if (!options_.enables(kReuse)) return;
    const auto best = std::ranges::min_element(free_, {}, [&](StorageId place) {
      return fits(result, place) ? program_.storage(place).size : INT64_MAX;
    });
    if (best == free_.end() || !fits(result, *best)) return;
    home(result) = *best;
    free_.erase(best);
    options_.note(kReuse);
  }

  Program& program_;
  const LoweringOptions& options_;
  /// By the id that each storage had before.
  std::vector<StorageId> homes_;
  std::vector<size_t> last_use_;
  std::vector<StorageId> free_;
  std::set<size_t> in_place_;
};

}  // namespace

Program bufferised(Program program, const LoweringOptions& options) {
  if (options.enables(kInPlace) || options.enables(kReuse)) Bufferiser(program, options).run();
  return program;
}

}  // namespace tgauge::loops
