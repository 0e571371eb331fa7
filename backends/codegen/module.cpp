#include "backends/codegen/module.h"

#include <fmt/core.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include "backends/codegen/addressing.h"
#include "backends/codegen/arithmetic.h"
#include "lowering/loops/printer.h"

namespace tgauge::codegen {
namespace {

using namespace loops;
using llvm::BasicBlock;
using llvm::Value;

llvm::Function* add_function(llvm::Module& module, const std::string& name, size_t pointers) {
  llvm::LLVMContext& context = module.getContext();
  const std::vector<llvm::Type*> parameters(pointers, llvm::PointerType::getUnqual(context));
  auto* type = llvm::FunctionType::get(llvm::Type::getVoidTy(context), parameters, false);
  auto* function = llvm::Function::Create(type, llvm::Function::ExternalLinkage, name, module);
  function->setDoesNotThrow();
  // LLVM's time grows faster than a function's size, and it must not mix two kernels' sums.
  function->addFnAttr(llvm::Attribute::NoInline);
  BasicBlock::Create(context, "entry", function);
  return function;
}

/// Writes the body of a function that takes a pointer for each of the kernel's `storages`.
class KernelEmitter {
 public:
  KernelEmitter(const Program& program, const std::vector<StorageId>& storages,
                llvm::Function& function)
      : program_(program), function_(function), ir_(&function.getEntryBlock()) {
    for (llvm::Argument& argument : function.args()) {
      const StorageId id = storages[argument.getArgNo()];
      argument.addAttr(llvm::Attribute::NoAlias);
      argument.setName(program.storage(id).name);
      pointers_[id] = &argument;
    }
  }

  void emit(const Kernel& kernel) && {
    for (const DType dtype : kernel.locals)
      locals_.push_back(ir_.CreateAlloca(register_type(ir_, dtype)));
    emit(kernel.body);
    ir_.CreateRetVoid();
  }

 private:
  BasicBlock* add_block(const char* name) {
    return BasicBlock::Create(ir_.getContext(), name, &function_);
  }

  void emit(const Block& block) {
    for (const Stmt& stmt : block)
      std::visit([&](const auto& kind) { this->emit(kind); }, stmt.kind);
  }

  void emit(const For& outermost) {
    // One long loop compiles faster than a nest, and vectorises better. The innermost counter
    // runs on through it while the others stay at 0.
    const For* loop = &outermost;
    int64_t extent = loop->extent;
    while (const For* inner = mergeable_inner(program_, *loop)) {
      loop = inner;
      extent *= inner->extent;
    }

    BasicBlock* before = ir_.GetInsertBlock();
    BasicBlock* body = add_block("loop");
    ir_.CreateBr(body);
    ir_.SetInsertPoint(body);
    llvm::PHINode* counter = ir_.CreatePHI(ir_.getInt64Ty(), 2, to_string(loop->id));
    counters_[loop->id] = counter;
    emit(loop->body);

    Value* next = ir_.CreateNSWAdd(counter, ir_.getInt64(1));
    counter->addIncoming(ir_.getInt64(0), before);
    counter->addIncoming(next, ir_.GetInsertBlock());
    BasicBlock* after = add_block("done");
    ir_.CreateCondBr(ir_.CreateICmpEQ(next, ir_.getInt64(extent)), after, body);
    ir_.SetInsertPoint(after);
  }

  void emit(const If& branch) {
    BasicBlock* body = add_block("then");
    BasicBlock* after = add_block("endif");
    ir_.CreateCondBr(value(branch.condition), body, after);
    ir_.SetInsertPoint(body);
    emit(branch.body);
    ir_.CreateBr(after);
    ir_.SetInsertPoint(after);
  }

  void emit(const Store& store) {
    const DType dtype = store.value.dtype();
    Value* stored = ir_.CreateZExtOrBitCast(value(store.value), memory_type(dtype));
    ir_.CreateStore(stored, address(store.element, dtype));
  }

  void emit(const Assign& assign) {
    ir_.CreateStore(value(assign.value), locals_[index_of(assign.local)]);
  }

  Value* value(const Expr& expr) {
    return std::visit([&](const auto& kind) { return this->value(kind, expr.dtype()); },
                      expr.node().kind);
  }

  Value* value(const Integer& integer, DType dtype) {
    return ir_.CreateTrunc(ir_.getInt64(integer.value), register_type(ir_, dtype));
  }

  Value* value(const Real& real, DType dtype) { return emit_real(ir_, dtype, real.value); }

  Value* value(const Local& local, DType dtype) {
    return ir_.CreateLoad(register_type(ir_, dtype), locals_[index_of(local.id)]);
  }

  Value* value(const Affine& form, DType) {
    Value* sum = form.constant != 0 ? ir_.getInt64(form.constant) : nullptr;
    for (const auto& [loop, factor] : form.coefficients) {
      const auto counter = counters_.find(loop);
      if (counter == counters_.end()) continue;  // It was merged into an inner loop.
      Value* term = counter->second;
      if (factor != 1) term = ir_.CreateNSWMul(term, ir_.getInt64(factor));
      sum = sum != nullptr ? ir_.CreateNSWAdd(term, sum) : term;
    }
    return sum != nullptr ? sum : ir_.getInt64(0);
  }

  Value* value(const Element& element, DType dtype) {
    Value* loaded = ir_.CreateLoad(memory_type(dtype), address(element, dtype));
    return ir_.CreateTruncOrBitCast(loaded, register_type(ir_, dtype));
  }

  Value* value(const Apply& apply, DType dtype) {
    std::vector<Value*> operands;
    operands.reserve(apply.operands.size());
    for (const Expr& operand : apply.operands) operands.push_back(value(operand));
    return emit_apply(ir_, apply, dtype, operands, program_.may_fuse_multiply_add);
  }

  llvm::Type* memory_type(DType dtype) {
    return dtype == DType::Bool ? ir_.getInt8Ty() : register_type(ir_, dtype);
  }

  Value* address(const Element& element, DType dtype) {
    return ir_.CreateInBoundsGEP(memory_type(dtype),
                                 pointers_.at(program_.buffer(element.buffer).storage),
                                 value(position_of(program_, element)));
  }

  const Program& program_;
  llvm::Function& function_;
  llvm::IRBuilder<> ir_;
  std::map<StorageId, Value*> pointers_;
  std::map<LoopId, Value*> counters_;
  std::vector<Value*> locals_;
};

}  // namespace

void emit_program(const Program& program, LLVMModuleRef module) {
  llvm::Function* entry = add_function(*llvm::unwrap(module), kEntryName, 2);
  entry->addFnAttr(llvm::Attribute::OptimizeNone);  // It is long, and has nothing to gain.
  entry->getArg(0)->setName("storages");
  entry->getArg(1)->setName("running_kernel");
  llvm::IRBuilder<> ir(&entry->getEntryBlock());

  for (size_t number = 0; number < program.kernels.size(); ++number) {
    const Kernel& kernel = program.kernels[number];
    const std::vector<StorageId> storages = storages_of(program, kernel);
    llvm::Function* function =
        add_function(*llvm::unwrap(module), fmt::format("kernel{}", number), storages.size());
    KernelEmitter(program, storages, *function).emit(kernel);

    std::vector<Value*> arguments;
    for (const StorageId id : storages) {
      Value* slot = ir.CreateConstInBoundsGEP1_64(ir.getPtrTy(), entry->getArg(0), index_of(id));
      arguments.push_back(ir.CreateLoad(ir.getPtrTy(), slot, program.storage(id).name));
    }
    ir.CreateStore(ir.getInt32(number), entry->getArg(1), /*isVolatile=*/true);
    ir.CreateCall(function, arguments);
  }
  ir.CreateRetVoid();
}

}  // namespace tgauge::codegen
