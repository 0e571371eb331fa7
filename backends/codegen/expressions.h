#pragma once

#include <map>

#include "lowering/loops/program.h"

namespace llvm {
class IRBuilderBase;
class Type;
class Value;
}  // namespace llvm

namespace tgauge {
enum class Fault : uint8_t;
}

namespace tgauge::codegen {

/// What the code being written can see.
struct Scope {
  std::map<loops::StorageId, llvm::Value*> pointers;
  /// A vector loop's is that of its first lane. One that is missing stays at 0.
  std::map<loops::LoopId, llvm::Value*> counters;
  /// The vector loop that is open, or null.
  const loops::For* vector = nullptr;
  /// Its lanes that are on, or null if all are. At least one always is.
  llvm::Value* mask = nullptr;
};

/// Writes expressions and the memory accesses in them. In a vector loop, a value that is the same
/// in all lanes stays a scalar.
class ExprEmitter {
 public:
  ExprEmitter(const loops::Program& program, const Scope& scope, llvm::IRBuilderBase& ir,
              Fault fault)
      : program_(program), scope_(scope), ir_(ir), fault_(fault) {}

  llvm::Value* value(const loops::Expr& expr);
  void store(const loops::Element& element, llvm::Value* stored);
  /// Outside a vector loop.
  llvm::Value* pointer_to(const loops::Element& element) { return address(element, false).pointer; }
  llvm::Value* combined(loops::Opcode opcode, DType dtype, llvm::Value* a, llvm::Value* b);
  llvm::Value* in_all_lanes(llvm::Value* x);
  /// 0, `step`, 2 * `step` and so on, as i64.
  llvm::Value* ramp(int64_t step);

 private:
  /// One pointer for a scalar or for neighbouring elements, or else one for each lane.
  struct Address {
    llvm::Value* pointer;
    bool is_contiguous = false;
  };

  llvm::Value* emit(const loops::Integer& integer, DType dtype);
  llvm::Value* emit(const loops::Real& real, DType dtype);
  llvm::Value* emit(const loops::Affine& form, DType dtype);
  llvm::Value* emit(const loops::Element& element, DType dtype);
  llvm::Value* emit(const loops::Apply& apply, DType dtype);
  llvm::Value* in_first_lane(const loops::Affine& form);
  Address address(const loops::Element& element, bool is_load);

  const loops::Program& program_;
  const Scope& scope_;
  llvm::IRBuilderBase& ir_;
  Fault fault_;
  /// An expression may hold one part many times. Each is kept alive, so that its address stays its
  /// own.
  std::map<const loops::ExprNode*, std::pair<loops::Expr, llvm::Value*>> known_;
};

/// A boolean takes a byte.
llvm::Type* memory_type(llvm::IRBuilderBase& ir, DType dtype);

}  // namespace tgauge::codegen
