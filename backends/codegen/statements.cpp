#include "backends/codegen/statements.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include <utility>

#include "backends/codegen/arithmetic.h"
#include "backends/codegen/control.h"
#include "backends/codegen/gpu/atomics.h"
#include "lowering/faults.h"
#include "lowering/loops/conditions.h"
#include "lowering/loops/merging.h"
#include "lowering/loops/traversal.h"

namespace tgauge::codegen {
namespace {

using namespace loops;
using llvm::Value;

class StmtEmitter {
 public:
  StmtEmitter(const Program& program, Scope scope, llvm::IRBuilderBase& ir, Fault fault)
      : program_(program), scope_(std::move(scope)), ir_(ir), fault_(fault) {}

  void emit(const Block& block) {
    for (const Stmt& stmt : block)
      std::visit([&](const auto& kind) { this->emit(kind); }, stmt.kind);
  }

 private:
  /// An update of one element by all lanes. Each keeps a total of its own until the loop ends.
  struct Reduction {
    Value* totals;
    /// Whether the update has run. Under a condition, its element may not even exist.
    Value* has_run;
  };

  ExprEmitter expressions() { return {program_, scope_, ir_, fault_}; }

  void emit(const For& loop) {
    if (loop.is_vector()) return emit_vector(loop);
    if (loop.is_parallel) return emit_parallel(loop);
    add_locals(loop);
    // The innermost counter runs on through a merged nest, while the others stay at 0.
    const MergedLoops merged = merged_loops(program_, loop);
    const Expr* trips =
        loop.is_unrolled || scope_.vector != nullptr ? nullptr : trip_count(program_, loop);
    if (trips != nullptr) {
      count_up_to(*trips, loop);
    } else {
      count(*merged.innermost, 0, merged.extent, [&] { emit(merged.innermost->body); });
    }
    for (const BufferId id : loop.locals) scope_.pointers.erase(program_.buffer(id).storage);
  }

  /// Leaves out the iterations in which the loop's one condition would fail.
  void count_up_to(const Expr& trips, const For& loop) {
    Value* end = expressions().value(compute(Opcode::Min, {trips, index(loop.extent)}));
    emit_branch(ir_, ir_.CreateICmpSGT(end, ir_.getInt64(0)), [&] {
      emit_loop(ir_, ir_.getInt64(0), end, 1, loop.id.name, [&](Value* counter) {
        scope_.counters[loop.id] = counter;
        emit(loop.body.front().as<If>()->body);
      });
    });
    scope_.counters.erase(loop.id);
  }

  /// Runs `body` with the loop's counter going from `first` to `end`, a vector at a time.
  void count(const For& loop, int64_t first, int64_t end, const std::function<void()>& body) {
    const auto at = [&](Value* counter) {
      scope_.counters[loop.id] = counter;
      body();
    };
    if (loop.is_unrolled || end - first <= loop.lanes) {
      for (int64_t counter = first; counter < end; counter += loop.lanes) at(ir_.getInt64(counter));
    } else {
      emit_loop(ir_, ir_.getInt64(first), ir_.getInt64(end), loop.lanes, loop.id.name, at);
    }
    scope_.counters.erase(loop.id);
  }

  void emit_vector(const For& loop) {
    scope_.vector = &loop;
    const Accesses accesses = accesses_in(loop, {});
    std::vector<const Store*> reducing;
    for (const Access& access : accesses) {
      if (access.writes() && is_reduced_over(*access.store, access.loops))
        reducing.push_back(access.store);
    }
    for (const Store* store : reducing) start_reduction(*store);

    const int64_t whole = loop.extent / loop.lanes * loop.lanes;
    count(loop, 0, whole, [&] { emit(loop.body); });
    ExprEmitter constants = expressions();
    scope_.mask = ir_.CreateICmpSLT(constants.ramp(1),
                                    constants.in_all_lanes(ir_.getInt64(loop.extent - whole)));
    count(loop, whole, loop.extent, [&] { emit(loop.body); });
    scope_.mask = nullptr;
    scope_.vector = nullptr;

    for (const Store* store : reducing) finish_reduction(*store, loop.lanes);
    reductions_.clear();
  }

  llvm::Type* lanes_of(DType dtype, int64_t lanes) {
    return llvm::FixedVectorType::get(register_type(ir_, dtype), lanes);
  }

  void start_reduction(const Store& store) {
    const DType dtype = store.value.dtype();
    const Reduction reduction{add_stack_slot(ir_, lanes_of(dtype, scope_.vector->lanes)),
                              add_stack_slot(ir_, ir_.getInt1Ty())};
    ExprEmitter exprs = expressions();
    ir_.CreateStore(exprs.in_all_lanes(exprs.value(identity_of(*store.combine, dtype))),
                    reduction.totals);
    ir_.CreateStore(ir_.getFalse(), reduction.has_run);
    reductions_[&store] = reduction;
  }

  void continue_reduction(const Store& store, const Reduction& reduction) {
    const DType dtype = store.value.dtype();
    ExprEmitter exprs = expressions();
    Value* term = exprs.in_all_lanes(exprs.value(store.value));
    Value* old = ir_.CreateLoad(term->getType(), reduction.totals);
    Value* totals = exprs.combined(*store.combine, dtype, old, term);
    if (scope_.mask != nullptr && fault_ != Fault::ReduceMaskedLanes)
      totals = ir_.CreateSelect(scope_.mask, totals, old);
    ir_.CreateStore(totals, reduction.totals);
    ir_.CreateStore(ir_.getTrue(), reduction.has_run);
  }

  void finish_reduction(const Store& store, int64_t lanes) {
    const Reduction& reduction = reductions_.at(&store);
    const DType dtype = store.value.dtype();
    emit_branch(ir_, ir_.CreateLoad(ir_.getInt1Ty(), reduction.has_run), [&] {
      ExprEmitter exprs = expressions();
      Value* totals = ir_.CreateLoad(lanes_of(dtype, lanes), reduction.totals);
      for (int64_t half = lanes / 2; half > 0; half /= 2) {
        std::vector<int> picks(lanes);
        for (int64_t lane = 0; lane < lanes; ++lane) picks[lane] = static_cast<int>(lane ^ half);
        totals =
            exprs.combined(*store.combine, dtype, totals, ir_.CreateShuffleVector(totals, picks));
      }
      Value* old = exprs.value({dtype, {store.element}});
      exprs.store(store.element, exprs.combined(*store.combine, dtype, old,
                                                ir_.CreateExtractElement(totals, uint64_t{0})));
    });
  }

  /// The body becomes a `Task`, which finds all that it needs of this scope in an array.
  void emit_parallel(const For& loop) {
    llvm::Module& module = *ir_.GetInsertBlock()->getModule();
    llvm::Function* task = add_function(module, "task", 1, 2);
    llvm::IRBuilder<> inside(&task->getEntryBlock());
    StmtEmitter worker(program_, scope_, inside, fault_);

    Value* shared = add_stack_slot(ir_, ir_.getInt64Ty(),
                                   std::ssize(scope_.pointers) + std::ssize(scope_.counters));
    uint64_t slot = 0;
    const auto hand_over = [&](Value*& captured) {
      ir_.CreateStore(captured, ir_.CreateConstGEP1_64(ir_.getInt64Ty(), shared, slot));
      captured =
          inside.CreateLoad(captured->getType(),
                            inside.CreateConstGEP1_64(ir_.getInt64Ty(), task->getArg(0), slot++));
    };
    for (auto& [storage, pointer] : worker.scope_.pointers) hand_over(pointer);
    for (auto& [outer, counter] : worker.scope_.counters) hand_over(counter);

    worker.add_locals(loop);
    emit_loop(inside, task->getArg(1), task->getArg(2), 1, loop.id.name, [&](Value* counter) {
      worker.scope_.counters[loop.id] = counter;
      worker.emit(loop.body);
    });
    inside.CreateRetVoid();

    llvm::Type* pointer = ir_.getPtrTy();
    auto* type =
        llvm::FunctionType::get(ir_.getVoidTy(), {pointer, pointer, ir_.getInt64Ty()}, false);
    Value* runner = ir_.CreateLoad(pointer, module.getOrInsertGlobal(kParallelForName, pointer));
    ir_.CreateCall(type, runner, {task, shared, ir_.getInt64(loop.extent)});
  }

  void emit(const If& branch) {
    Value* condition = expressions().value(branch.condition);
    if (!condition->getType()->isVectorTy())
      return emit_branch(ir_, condition, [&] { emit(branch.body); });
    // Not a plain "and", since the condition of a lane that is off may be poison.
    Value* mask = scope_.mask != nullptr ? ir_.CreateLogicalAnd(scope_.mask, condition) : condition;
    Value* outer = std::exchange(scope_.mask, mask);
    emit_branch(ir_, ir_.CreateOrReduce(mask), [&] { emit(branch.body); });
    scope_.mask = outer;
  }

  void emit(const Store& store) {
    if (const auto found = reductions_.find(&store); found != reductions_.end())
      return continue_reduction(store, found->second);
    ExprEmitter exprs = expressions();
    if (store.is_atomic) return emit_atomic_update(ir_, exprs, store, program_.may_flush);
    exprs.store(store.element, exprs.value(store.result()));
  }

  void add_locals(const For& loop) {
    for (const BufferId id : loop.locals) {
      const Storage& storage = program_.storage_of(id);
      Value*& slot = slots_[id];
      if (slot == nullptr)
        slot = add_stack_slot(ir_, memory_type(ir_, storage.dtype), storage.size);
      scope_.pointers[program_.buffer(id).storage] = slot;
    }
  }

  const Program& program_;
  Scope scope_;
  llvm::IRBuilderBase& ir_;
  Fault fault_;
  std::map<const Store*, Reduction> reductions_;
  /// The unrolled copies of a loop take turns in one.
  std::map<BufferId, Value*> slots_;
};

}  // namespace

void emit_block(const Program& program, const Block& block, Scope scope, llvm::IRBuilderBase& ir,
                Fault fault) {
  StmtEmitter(program, std::move(scope), ir, fault).emit(block);
}

}  // namespace tgauge::codegen
