#include "backends/codegen/gpu/atomics.h"

#include <llvm/IR/IRBuilder.h>

namespace tgauge::codegen {
namespace {

using llvm::AtomicRMWInst;
using llvm::Value;
using loops::Opcode;

constexpr auto kRelaxed = llvm::AtomicOrdering::Monotonic;

std::optional<AtomicRMWInst::BinOp> instruction_for(Opcode combine, DType dtype, bool may_flush) {
  if (is_float(dtype)) {
    // The hardware's f32 addition flushes subnormals.
    const bool has_one = combine == Opcode::Add && (dtype == DType::F64 || may_flush);
    return has_one ? std::optional(AtomicRMWInst::FAdd) : std::nullopt;
  }
  switch (combine) {
    case Opcode::Add: return AtomicRMWInst::Add;
    case Opcode::Min: return is_signed(dtype) ? AtomicRMWInst::Min : AtomicRMWInst::UMin;
    case Opcode::Max: return is_signed(dtype) ? AtomicRMWInst::Max : AtomicRMWInst::UMax;
    default: return std::nullopt;
  }
}

}  // namespace

void emit_atomic_update(llvm::IRBuilderBase& ir, ExprEmitter& exprs, const loops::Store& store,
                        bool may_flush) {
  const DType dtype = store.value.dtype();
  Value* place = exprs.pointer_to(store.element);
  Value* term = exprs.value(store.value);
  const llvm::Align align(byte_size(dtype));
  if (const auto instruction = instruction_for(*store.combine, dtype, may_flush)) {
    ir.CreateAtomicRMW(*instruction, place, term, align, kRelaxed);
    return;
  }

  // It starts from a guess, since a plain read would race.
  llvm::Type* bits = ir.getIntNTy(bit_width(dtype));
  llvm::BasicBlock* before = ir.GetInsertBlock();
  auto* again = llvm::BasicBlock::Create(ir.getContext(), "swap", before->getParent());
  auto* after = llvm::BasicBlock::Create(ir.getContext(), "swapped", before->getParent());
  ir.CreateBr(again);
  ir.SetInsertPoint(again);
  llvm::PHINode* old = ir.CreatePHI(bits, 2);
  old->addIncoming(llvm::Constant::getNullValue(bits), before);
  Value* wanted =
      exprs.combined(*store.combine, dtype, ir.CreateBitCast(old, term->getType()), term);
  Value* outcome =
      ir.CreateAtomicCmpXchg(place, old, ir.CreateBitCast(wanted, bits), align, kRelaxed, kRelaxed);
  old->addIncoming(ir.CreateExtractValue(outcome, 0), again);
  ir.CreateCondBr(ir.CreateExtractValue(outcome, 1), after, again);
  ir.SetInsertPoint(after);
}

}  // namespace tgauge::codegen
