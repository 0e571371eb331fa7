#include "lowering/loops/verifier.h"

#include <set>

#include "ir/base/error.h"

namespace tgauge::loops {
namespace {

DTypeSet operand_dtypes(Opcode opcode) {
  using enum Opcode;
  switch (opcode) {
    case Add:
    case Sub:
    case Mul:
    case Div:
    case Rem:
    case Neg:
    case Abs: return kNumbers;
    case Pow: return {DType::F64, DType::I64};
    case And:
    case Xor: return kIntegers | kBool;
    case ShiftLeft:
    case ShiftRight: return kIntegers;
    default: return opcode >= Floor && opcode <= Erf ? kFloats : kAnyDType;
  }
}

void verify_buffer(const Program& program, const Buffer& buffer) {
  invariant(index_of(buffer.storage) < program.storages.size(), "a buffer has no storage");
  const Storage& storage = program.storage(buffer.storage);
  const Shape& shape = buffer.type.shape;
  invariant(buffer.type.dtype == storage.dtype, "a buffer and its storage differ in dtype");
  invariant(buffer.strides.size() == shape.size(), "a buffer needs one stride an axis");
  if (buffer.type.size() == 0) return;
  int64_t last = 0;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    invariant(buffer.strides[axis] >= 0, "a stride is negative");
    last += (shape[axis] - 1) * buffer.strides[axis];
  }
  invariant(last < storage.size, "a buffer reaches past its storage");
}

void verify_dense(const Program& program, BufferId id) {
  invariant(index_of(id) < program.buffers.size(), "an input or output is undefined");
  const Buffer& buffer = program.buffer(id);
  invariant(buffer.strides == row_major_strides(buffer.type.shape) &&
                buffer.type.size() == program.storage(buffer.storage).size,
            "an input or output doesn't fill its storage in row-major order");
}

class KernelVerifier {
 public:
  KernelVerifier(const Program& program, const Kernel& kernel, std::set<LoopId>& seen)
      : program_(program), kernel_(kernel), seen_(seen) {}

  void check(const Block& block) {
    // What a block assigns first is undefined after it.
    const std::set<LocalId> outside = assigned_;
    for (const Stmt& stmt : block)
      std::visit([&](const auto& kind) { this->check(kind); }, stmt.kind);
    assigned_ = outside;
  }

 private:
  void expect(bool condition, std::string_view problem) const {
    if (!condition) broken(fmt::format("in the loops of {}, {}", kernel_.label, problem));
  }

  void check(const For& loop) {
    expect(loop.extent >= 1, "a loop is empty");
    expect(seen_.insert(loop.id).second, "two loops share an id");
    open_.insert(loop.id);
    check(loop.body);
    open_.erase(loop.id);
  }

  void check(const If& branch) {
    check(branch.condition, DType::Bool);
    check(branch.body);
  }

  void check(const Store& store) {
    check(store.element, store.value.dtype());
    check(store.value, store.value.dtype());
    const Storage& storage = program_.storage(program_.buffer(store.element.buffer).storage);
    expect(storage.role == Role::Result, "an input or a constant is written");
  }

  void check(const Assign& assign) {
    expect(index_of(assign.local) < kernel_.locals.size(), "a local is undeclared");
    check(assign.value, kernel_.locals[index_of(assign.local)]);
    assigned_.insert(assign.local);
  }

  void check(const Expr& expr, DType dtype) const {
    expect(expr.dtype() == dtype, "an expression has the wrong dtype");
    std::visit([&](const auto& kind) { this->check(kind, dtype); }, expr.node().kind);
  }

  void check(const Integer& integer, DType dtype) const {
    const bool fits = integer.value >= lowest(dtype) && integer.value <= highest(dtype);
    expect(!is_float(dtype) && (fits || dtype == DType::U64), "an integer doesn't fit its dtype");
  }

  void check(const Real&, DType dtype) const { expect(is_float(dtype), "a real is no float"); }

  void check(const Affine& form, DType dtype) const {
    expect(dtype == DType::I64, "an affine form is no i64");
    for (const auto& [loop, coefficient] : form.coefficients) {
      expect(open_.contains(loop), "a counter is used outside its loop");
    }
  }

  void check(const Element& element, DType dtype) const {
    expect(index_of(element.buffer) < program_.buffers.size(), "a buffer is undefined");
    const TensorType& type = program_.buffer(element.buffer).type;
    expect(type.dtype == dtype, "an element has the wrong dtype");
    expect(std::ssize(element.indices) == type.rank(), "an element needs one index an axis");
    for (const Expr& position : element.indices) check(position, DType::I64);
  }

  void check(const Local& local, DType dtype) const {
    expect(assigned_.contains(local.id), "a local is read before it is assigned");
    expect(kernel_.locals[index_of(local.id)] == dtype, "a local has the wrong dtype");
  }

  void check(const Apply& apply, DType dtype) const {
    const Opcode opcode = apply.opcode;
    expect(apply.operands.size() == operand_count(opcode), "an operand is missing or extra");
    const DType from = apply.operands.back().dtype();
    expect(operand_dtypes(opcode).contains(from), "an operation doesn't take its operands' dtype");
    for (size_t i = 0; i < apply.operands.size(); ++i) {
      check(apply.operands[i], opcode == Opcode::Select && i == 0 ? DType::Bool : from);
    }
    expect(opcode == Opcode::Cast || dtype == (is_comparison(opcode) ? DType::Bool : from),
           "an operation's result has the wrong dtype");
  }

  const Program& program_;
  const Kernel& kernel_;
  std::set<LoopId>& seen_;
  std::set<LoopId> open_;
  std::set<LocalId> assigned_;
};

}  // namespace

void verify(const Program& program) {
  for (const Storage& storage : program.storages) {
    invariant(storage.data.has_value() == (storage.role == Role::Constant),
              "constants, and only they, must have elements");
  }
  for (const Buffer& buffer : program.buffers) verify_buffer(program, buffer);
  for (const BufferId id : program.inputs) verify_dense(program, id);
  for (const BufferId id : program.outputs) verify_dense(program, id);
  std::set<LoopId> seen;
  for (const Kernel& kernel : program.kernels) {
    KernelVerifier(program, kernel, seen).check(kernel.body);
  }
}

}  // namespace tgauge::loops
