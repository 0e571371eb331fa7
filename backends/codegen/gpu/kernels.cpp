#include "backends/codegen/gpu/kernels.h"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include "backends/codegen/control.h"
#include "backends/codegen/gpu/intrinsics.h"
#include "backends/codegen/statements.h"
#include "lowering/faults.h"

namespace tgauge::codegen {
namespace {

using namespace loops;
using namespace gpu;
using llvm::Value;

constexpr unsigned kGlobalSpace = 1;
constexpr unsigned kSharedSpace = 3;

llvm::Function* add_kernel(llvm::Module& module, const DeviceKernel& kernel) {
  llvm::LLVMContext& context = module.getContext();
  std::vector<llvm::Type*> parameters(kernel.captured.size(),
                                      llvm::PointerType::get(context, kGlobalSpace));
  parameters.resize(parameters.size() + kernel.maps.size(), llvm::PointerType::getUnqual(context));
  auto* function = llvm::Function::Create(
      llvm::FunctionType::get(llvm::Type::getVoidTy(context), parameters, false),
      llvm::Function::ExternalLinkage, kernel.name, module);
  function->setCallingConv(llvm::CallingConv::PTX_Kernel);
  function->setDoesNotThrow();
  function->setConvergent();
  // With it, the assembler keeps to the registers that so many threads can have.
  function->addFnAttr("nvvm.reqntid", std::to_string(kernel.threads));
  for (size_t i = kernel.captured.size(); i < parameters.size(); ++i) {
    llvm::AttrBuilder map(context);
    map.addByValAttr(llvm::ArrayType::get(llvm::Type::getInt8Ty(context), 128))
        .addAlignmentAttr(64);
    // Or else it is copied to local memory, where the copy engine can't read it.
    map.addAttribute("nvvm.grid_constant");
    function->addParamAttrs(i, map);
  }
  llvm::BasicBlock::Create(context, "entry", function);
  return function;
}

/// It shows in the simulator's reports, so it keeps what PTX allows of the storage's name.
std::string symbol_for(const Program& program, StorageId id) {
  std::string name = program.storage(id).name.substr(0, 40);
  std::ranges::replace_if(name, [](char letter) { return !llvm::isAlnum(letter); }, '_');
  return fmt::format("shared{}_{}", index_of(id), name);
}

class KernelEmitter {
 public:
  KernelEmitter(const Program& program, const DeviceKernel& kernel, llvm::Module& module)
      : program_(program),
        kernel_(kernel),
        function_(add_kernel(module, kernel)),
        ir_(&function_->getEntryBlock()) {}

  void run() {
    add_pointers();
    scope_.counters[named("thread")] = special_register(ir_, "tid.x");
    scope_.counters[named("block")] = special_register(ir_, "ctaid.x");
    emit(kernel_.body);
    ir_.CreateRetVoid();
  }

 private:
  void add_pointers() {
    for (const StorageId id : kernel_.captured) {
      llvm::Argument* argument = function_->getArg(scope_.pointers.size());
      // To LLVM, "noalias" also says that no other thread writes there across a barrier.
      if (!kernel_.uses.writes.contains(id)) argument->addAttr(llvm::Attribute::NoAlias);
      argument->setName(printable(program_.storage(id).name));
      scope_.pointers[id] = argument;
    }
    for (const auto& [id, alignment] : kernel_.shared) {
      const StorageId storage = program_.buffer(id).storage;
      llvm::Type* type = llvm::ArrayType::get(ir_.getInt8Ty(), program_.storage(storage).bytes());
      // The module owns it.
      auto* variable = new llvm::GlobalVariable(
          *function_->getParent(), type, false, llvm::GlobalValue::InternalLinkage,
          llvm::PoisonValue::get(type), symbol_for(program_, storage), nullptr,
          llvm::GlobalValue::NotThreadLocal, kSharedSpace);
      variable->setAlignment(llvm::Align(alignment));
      scope_.pointers[storage] = variable;
    }
    for (const BufferId id : kernel_.registers) {
      const Storage& storage = program_.storage_of(id);
      scope_.pointers[program_.buffer(id).storage] =
          add_stack_slot(ir_, memory_type(ir_, storage.dtype), storage.size);
    }
  }

  ExprEmitter expressions() { return {program_, scope_, ir_, Fault::None}; }

  void emit(const Ops& ops) {
    for (const gpu::Op& op : ops) std::visit([&](const auto& kind) { this->emit(kind); }, op.kind);
  }

  void emit(const Plain& plain) { emit_block(program_, plain.block, scope_, ir_, Fault::None); }
  void emit(const Let& let) { scope_.counters[let.id] = expressions().value(let.value); }

  void emit(const Repeat& loop) {
    const auto at = [&](Value* counter) {
      // A counter that outlived its loop would be taken for a later one's of the same name.
      auto outer = scope_.counters;
      scope_.counters[loop.id] = counter;
      emit(loop.body);
      scope_.counters = std::move(outer);
    };
    if (loop.extent > 1 && !loop.is_unrolled)
      return emit_loop(ir_, ir_.getInt64(0), ir_.getInt64(loop.extent), 1, loop.id.name, at);
    for (int64_t counter = 0; counter < loop.extent; ++counter) at(ir_.getInt64(counter));
  }

  void emit(const When& branch) {
    emit_branch(ir_, expressions().value(branch.condition), [&] { emit(branch.body); });
  }

  void emit(const Guard& guard) {
    auto* stay = llvm::BasicBlock::Create(ir_.getContext(), "stay", function_);
    auto* leave = llvm::BasicBlock::Create(ir_.getContext(), "leave", function_);
    ir_.CreateCondBr(expressions().value(guard.condition), stay, leave);
    llvm::ReturnInst::Create(ir_.getContext(), leave);
    ir_.SetInsertPoint(stay);
  }

  void emit(const Instruction& instruction) {
    ExprEmitter exprs = expressions();
    emit_instruction(ir_, exprs, instruction, kernel_.captured.size());
  }

  const Program& program_;
  const DeviceKernel& kernel_;
  llvm::Function* function_;
  llvm::IRBuilder<> ir_;
  Scope scope_;
};

}  // namespace

void emit_kernels(const gpu::Module& source, LLVMModuleRef handle) {
  for (const DeviceKernel& kernel : source.kernels)
    KernelEmitter(source.program, kernel, *llvm::unwrap(handle)).run();
}

}  // namespace tgauge::codegen
