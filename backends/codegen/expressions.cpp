#include "backends/codegen/expressions.h"

#include <llvm/IR/IRBuilder.h>

#include <algorithm>

#include "backends/codegen/arithmetic.h"
#include "lowering/faults.h"
#include "lowering/loops/traversal.h"

namespace tgauge::codegen {
namespace {

using namespace loops;
using llvm::Value;

bool is_vector(const Value* x) { return x->getType()->isVectorTy(); }

}  // namespace

llvm::Type* memory_type(llvm::IRBuilderBase& ir, DType dtype) {
  return dtype == DType::Bool ? ir.getInt8Ty() : register_type(ir, dtype);
}

Value* ExprEmitter::value(const Expr& expr) {
  if (const auto found = known_.find(&expr.node()); found != known_.end())
    return found->second.second;
  Value* made = std::visit([&](const auto& kind) { return this->emit(kind, expr.dtype()); },
                           expr.node().kind);
  if (expr.as<Apply>() != nullptr) known_.try_emplace(&expr.node(), expr, made);
  return made;
}

Value* ExprEmitter::in_all_lanes(Value* x) {
  return is_vector(x) ? x : ir_.CreateVectorSplat(scope_.vector->lanes, x);
}

Value* ExprEmitter::ramp(int64_t step) {
  std::vector<uint64_t> lanes(scope_.vector->lanes);
  for (size_t lane = 0; lane < lanes.size(); ++lane) lanes[lane] = lane * step;
  return llvm::ConstantDataVector::get(ir_.getContext(), lanes);
}

Value* ExprEmitter::emit(const Integer& integer, DType dtype) {
  return ir_.CreateTrunc(ir_.getInt64(integer.value), register_type(ir_, dtype));
}

Value* ExprEmitter::emit(const Real& real, DType dtype) {
  return emit_real(ir_, dtype, real.value);
}

Value* ExprEmitter::in_first_lane(const Affine& form) {
  Value* sum = form.constant != 0 ? ir_.getInt64(form.constant) : nullptr;
  for (const auto& [loop, factor] : form.coefficients) {
    const auto counter = scope_.counters.find(loop);
    if (counter == scope_.counters.end()) continue;
    Value* term = counter->second;
    if (factor != 1) term = ir_.CreateNSWMul(term, ir_.getInt64(factor));
    sum = sum != nullptr ? ir_.CreateNSWAdd(term, sum) : term;
  }
  return sum != nullptr ? sum : ir_.getInt64(0);
}

Value* ExprEmitter::emit(const Affine& form, DType /*dtype*/) {
  Value* first = in_first_lane(form);
  const int64_t step = scope_.vector != nullptr ? form.coefficient(scope_.vector->id) : 0;
  return step == 0 ? first : ir_.CreateAdd(in_all_lanes(first), ramp(step));
}

auto ExprEmitter::address(const Element& element, bool is_load) -> Address {
  const Buffer& buffer = program_.buffer(element.buffer);
  llvm::Type* type = memory_type(ir_, buffer.type.dtype);
  Value* start = scope_.pointers.at(buffer.storage);
  const Expr position = program_.position(element);
  if (scope_.vector == nullptr) return {ir_.CreateInBoundsGEP(type, start, value(position))};

  // A lane that is off may point anywhere, so these are not "in bounds".
  const auto [affine, others] = program_.position_terms(element);
  const auto moves = [&](const Expr& term) { return uses_counter(term, scope_.vector->id); };
  const int64_t step =
      std::ranges::any_of(others, moves) ? 0 : affine.coefficient(scope_.vector->id);
  if (step == 1 || (step > 1 && is_load && fault_ == Fault::GatherAsContiguous)) {
    Value* first = in_first_lane(affine);
    for (const Expr& term : others) first = ir_.CreateAdd(first, value(term));
    return {ir_.CreateGEP(type, start, first), true};
  }
  return {ir_.CreateGEP(type, start, value(position))};
}

Value* ExprEmitter::emit(const Element& element, DType dtype) {
  const auto [pointer, is_contiguous] = address(element, true);
  const llvm::Align align(byte_size(dtype));
  llvm::Type* type = memory_type(ir_, dtype);
  if (is_contiguous || is_vector(pointer))
    type = llvm::FixedVectorType::get(type, scope_.vector->lanes);

  Value* loaded = nullptr;
  if (is_vector(pointer)) {
    loaded = ir_.CreateMaskedGather(type, pointer, align, scope_.mask,
                                    llvm::Constant::getNullValue(type));
  } else if (is_contiguous && scope_.mask != nullptr) {
    loaded =
        ir_.CreateMaskedLoad(type, pointer, align, scope_.mask, llvm::Constant::getNullValue(type));
  } else {
    loaded = ir_.CreateAlignedLoad(type, pointer, align);
  }
  return ir_.CreateTruncOrBitCast(loaded, type->getWithNewType(register_type(ir_, dtype)));
}

void ExprEmitter::store(const Element& element, Value* stored) {
  const DType dtype = program_.buffer(element.buffer).type.dtype;
  const auto [pointer, is_contiguous] = address(element, false);
  const llvm::Align align(byte_size(dtype));
  if (is_contiguous || is_vector(pointer)) stored = in_all_lanes(stored);
  stored =
      ir_.CreateZExtOrBitCast(stored, stored->getType()->getWithNewType(memory_type(ir_, dtype)));
  if (is_vector(stored) && !is_contiguous) {
    ir_.CreateMaskedScatter(stored, in_all_lanes(pointer), align, scope_.mask);
  } else if (is_contiguous && scope_.mask != nullptr) {
    // Where one lane is on, LLVM 22 for AVX-512 stores a truncated value in its old width, which
    // spills into the next element. The freeze hides the truncation from it.
    ir_.CreateMaskedStore(ir_.CreateFreeze(stored), pointer, align, scope_.mask);
  } else {
    ir_.CreateAlignedStore(stored, pointer, align);
  }
}

Value* ExprEmitter::emit(const Apply& apply, DType dtype) {
  std::vector<Value*> operands;
  operands.reserve(apply.operands.size());
  for (const Expr& operand : apply.operands) operands.push_back(value(operand));
  const DType from = apply.operands.back().dtype();
  if (std::ranges::any_of(operands, is_vector)) {
    for (Value*& operand : operands) operand = in_all_lanes(operand);
    // A lane that is off must not trap.
    const bool divides =
        (apply.opcode == Opcode::Div || apply.opcode == Opcode::Rem) && !is_float(from);
    if (divides && scope_.mask != nullptr) {
      for (Value*& operand : operands)
        operand =
            ir_.CreateSelect(scope_.mask, operand, llvm::ConstantInt::get(operand->getType(), 1));
    }
  }
  return emit_apply(ir_, apply.opcode, from, dtype, operands, program_.may_fuse_multiply_add);
}

Value* ExprEmitter::combined(Opcode opcode, DType dtype, Value* a, Value* b) {
  return emit_apply(ir_, opcode, dtype, dtype, std::array{a, b}, program_.may_fuse_multiply_add);
}

}  // namespace tgauge::codegen
