#include "backends/codegen/gpu/intrinsics.h"

#include <fmt/core.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include "ir/base/error.h"

namespace tgauge::codegen {
namespace {

using namespace loops;
using gpu::Intrinsic;
using llvm::Value;
using Values = std::vector<Value*>;

Value* call(llvm::IRBuilderBase& ir, const std::string& name, const Values& arguments = {},
            llvm::ArrayRef<llvm::Type*> overloads = {}) {
  const llvm::Intrinsic::ID id = llvm::Intrinsic::lookupIntrinsicID("llvm.nvvm." + name);
  if (id == llvm::Intrinsic::not_intrinsic) broken("LLVM has no intrinsic " + name);
  return ir.CreateIntrinsic(id, overloads, arguments);
}

class InstructionEmitter {
 public:
  InstructionEmitter(llvm::IRBuilderBase& ir, ExprEmitter& exprs, const Exprs& operands,
                     size_t first_map)
      : ir_(ir), exprs_(exprs), operands_(operands), first_map_(first_map) {}

  Value* place(size_t operand) { return exprs_.pointer_to(*operands_[operand].as<Element>()); }
  Value* word(size_t operand) {
    return ir_.CreateTrunc(exprs_.value(operands_[operand]), ir_.getInt32Ty());
  }

  /// A shuffle moves 32 bits, so a value goes in one or two pieces.
  void shuffle() {
    Value* own = exprs_.value(operands_[1]);
    llvm::Type* bits = ir_.getIntNTy(own->getType()->getPrimitiveSizeInBits());
    const auto exchanged = [&](Value* piece) {
      Value* other = call(ir_, "shfl.sync.bfly.i32",
                          {ir_.getInt32(UINT32_MAX), ir_.CreateZExtOrTrunc(piece, ir_.getInt32Ty()),
                           word(2), ir_.getInt32(gpu::kWarp - 1)});
      return ir_.CreateZExtOrTrunc(other, bits);
    };
    Value* whole = ir_.CreateBitCast(own, bits);
    Value* other = exchanged(whole);
    if (bits->isIntegerTy(64))
      other = ir_.CreateOr(other, ir_.CreateShl(exchanged(ir_.CreateLShr(whole, 32)), 32));
    exprs_.store(*operands_[0].as<Element>(), ir_.CreateBitCast(other, own->getType()));
  }

  void mma() {
    const bool is_f16 = operands_[1].dtype() == DType::F16;
    llvm::Type* pair = ir_.getInt32Ty();
    if (is_f16) pair = llvm::FixedVectorType::get(ir_.getHalfTy(), 2);
    Values arguments;
    load_words(place(1), pair, 4, arguments);
    load_words(place(2), pair, 2, arguments);
    load_words(place(0), ir_.getFloatTy(), 4, arguments);
    store_words(place(0),
                call(ir_, is_f16 ? "mma.m16n8k16.row.col.f32.f32" : "mma.m16n8k16.row.col.bf16",
                     arguments));
  }

  void load_matrices(bool transposed) {
    Value* row = place(1);
    const std::string name = fmt::format("ldmatrix.sync.aligned.m8n8.x{}{}.b16", constant(2),
                                         transposed ? ".trans" : "");
    store_words(place(0), call(ir_, name, {row}, {row->getType()}));
  }

  void await_signal() {
    Value* signal = place(0);
    Value* parity = word(1);
    llvm::Function* function = ir_.GetInsertBlock()->getParent();
    auto* again = llvm::BasicBlock::Create(ir_.getContext(), "wait", function);
    auto* after = llvm::BasicBlock::Create(ir_.getContext(), "arrived", function);
    ir_.CreateBr(again);
    ir_.SetInsertPoint(again);
    ir_.CreateCondBr(call(ir_, "mbarrier.try.wait.parity.scope.cta.space.cta", {signal, parity}),
                     after, again);
    ir_.SetInsertPoint(after);
  }

  /// `places` operands come before the map.
  void copy_tile(std::string_view direction, size_t places) {
    Values arguments;
    for (size_t i = 0; i < places; ++i) arguments.push_back(place(i));
    arguments.push_back(ir_.GetInsertBlock()->getParent()->getArg(first_map_ + constant(places)));
    for (size_t i = places + 1; i < operands_.size(); ++i) arguments.push_back(word(i));
    // No hint for the cache.
    arguments.insert(arguments.end(), {ir_.getInt64(0), ir_.getFalse()});
    call(ir_,
         fmt::format("cp.async.bulk.tensor.{}.tile.{}d", direction, operands_.size() - places - 1),
         arguments);
  }

 private:
  int64_t constant(size_t operand) const { return operands_[operand].as<Affine>()->constant; }

  void load_words(Value* start, llvm::Type* type, unsigned count, Values& words) {
    for (unsigned i = 0; i < count; ++i)
      words.push_back(ir_.CreateLoad(type, ir_.CreateConstInBoundsGEP1_32(type, start, i)));
  }

  void store_words(Value* start, Value* words) {
    for (unsigned i = 0; i < words->getType()->getStructNumElements(); ++i)
      ir_.CreateStore(ir_.CreateExtractValue(words, i),
                      ir_.CreateConstInBoundsGEP1_32(ir_.getInt32Ty(), start, i));
  }

  llvm::IRBuilderBase& ir_;
  ExprEmitter& exprs_;
  const Exprs& operands_;
  size_t first_map_;
};

}  // namespace

Value* special_register(llvm::IRBuilderBase& ir, std::string_view name) {
  return ir.CreateZExt(call(ir, fmt::format("read.ptx.sreg.{}", name)), ir.getInt64Ty());
}

void emit_instruction(llvm::IRBuilderBase& ir, ExprEmitter& exprs,
                      const gpu::Instruction& instruction, size_t first_map) {
  InstructionEmitter emitter(ir, exprs, instruction.operands, first_map);
  switch (instruction.intrinsic) {
    case Intrinsic::Barrier: call(ir, "barrier.cta.sync.aligned.all", {ir.getInt32(0)}); break;
    case Intrinsic::Shuffle: emitter.shuffle(); break;
    case Intrinsic::Mma: emitter.mma(); break;
    case Intrinsic::LoadMatrices: emitter.load_matrices(false); break;
    case Intrinsic::LoadTransposedMatrices: emitter.load_matrices(true); break;
    case Intrinsic::FenceCopies: call(ir, "fence.proxy.async.shared_cta"); break;
    case Intrinsic::InitSignal:
      call(ir, "mbarrier.init.shared", {emitter.place(0), ir.getInt32(1)});
      break;
    case Intrinsic::ExpectBytes:
      call(ir, "mbarrier.arrive.expect.tx.scope.cta.space.cta",
           {emitter.place(0), emitter.word(1)});
      break;
    case Intrinsic::AwaitSignal: emitter.await_signal(); break;
    case Intrinsic::LoadTile: emitter.copy_tile("g2s.cta", 2); break;
    case Intrinsic::StoreTile: emitter.copy_tile("s2g", 1); break;
    case Intrinsic::AwaitStores:
      call(ir, "cp.async.bulk.commit.group");
      call(ir, "cp.async.bulk.wait.group", {ir.getInt32(0)});
      break;
  }
}

}  // namespace tgauge::codegen
