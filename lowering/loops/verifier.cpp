#include "lowering/loops/verifier.h"

#include <algorithm>

#include "ir/base/error.h"
#include "lowering/loops/traversal.h"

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
  Range reach{buffer.offset, buffer.offset};
  for (size_t axis = 0; axis < shape.size(); ++axis)
    (buffer.strides[axis] < 0 ? reach.least : reach.most) +=
        (shape[axis] - 1) * buffer.strides[axis];
  invariant(reach.least >= 0 && reach.most < storage.size, "a buffer reaches past its storage");
}

void verify_dense(const Program& program, BufferId id) {
  invariant(program.fills_storage(id),
            "an input or output doesn't fill its storage in row-major order");
}

class KernelVerifier {
 public:
  KernelVerifier(const Program& program, const Kernel& kernel)
      : program_(program), kernel_(kernel) {}

  void check(const Block& block) {
    for (const Stmt& stmt : block)
      std::visit([&](const auto& kind) { this->check(kind); }, stmt.kind);
  }

 private:
  void expect(bool condition, std::string_view problem) const {
    if (!condition) broken(fmt::format("in the loops of {}, {}", kernel_.label, problem));
  }

  bool is_open(const LoopId& loop) const { return std::ranges::count(open_, loop, &For::id) > 0; }

  bool is_in_scope(BufferId id) const {
    return !program_.storage_of(id).is_local || std::ranges::any_of(open_, [&](const For* loop) {
      return std::ranges::count(loop->locals, id) > 0;
    });
  }

  void check(const For& loop) {
    expect(loop.extent >= 1, "a loop is empty");
    expect(!is_open(loop.id), "two nested loops share an id");
    const bool in_vector = std::ranges::any_of(open_, &For::is_vector);
    expect(!in_vector || !loop.is_vector(), "a vector loop is inside another");
    expect(!(in_vector || loop.is_vector()) || (!loop.is_parallel && loop.locals.empty()),
           "the lanes of a vector have threads or local buffers");
    open_.push_back(&loop);
    check(loop.body);
    open_.pop_back();
  }

  void check(const If& branch) {
    check(branch.condition, DType::Bool);
    check(branch.body);
  }

  void check(const Store& store) {
    check(store.element, store.value.dtype());
    check(store.value, store.value.dtype());
    expect(!store.any_order || store.combine, "a plain store has no order to give up");
    expect(program_.storage_of(store.element.buffer).role == Role::Result,
           "an input or a constant is written");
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
      expect(is_open(loop), "a counter is used outside its loop");
    }
  }

  void check(const Element& element, DType dtype) const {
    expect(is_in_scope(element.buffer), "a local buffer is used outside its loop");
    const TensorType& type = program_.buffer(element.buffer).type;
    expect(type.dtype == dtype, "an element has the wrong dtype");
    expect(std::ssize(element.indices) == type.rank(), "an element needs one index an axis");
    for (const Expr& position : element.indices) check(position, DType::I64);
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
  Nest open_;
};

}  // namespace

void verify(const Program& program) {
  for (const Storage& storage : program.storages) {
    invariant(storage.data.has_value() == (storage.role == Role::Constant),
              "constants, and only they, must have elements");
  }
  const std::vector<bool> used = used_buffers(program);
  for (size_t id = 0; id < used.size(); ++id) {
    if (used[id]) verify_buffer(program, program.buffers[id]);
  }
  for (const BufferId id : program.inputs) verify_dense(program, id);
  for (const BufferId id : program.outputs) verify_dense(program, id);
  for (const Kernel& kernel : program.kernels) verify(program, kernel);
}

void verify(const Program& program, const Kernel& kernel) {
  KernelVerifier(program, kernel).check(kernel.body);
}

}  // namespace tgauge::loops
