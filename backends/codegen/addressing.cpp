#include "backends/codegen/addressing.h"

#include <functional>
#include <set>

namespace tgauge::codegen {
namespace {

using namespace loops;

/// Visits a block as it will be emitted, with each element's indices turned into its position.
struct Walk {
  const Program& program;
  std::function<void(const Element&)> on_element = [](const Element&) {};
  std::function<void(const Affine&)> on_affine = [](const Affine&) {};

  void operator()(const Block& block) const {
    for (const Stmt& stmt : block) std::visit(*this, stmt.kind);
  }
  void operator()(const For& loop) const { (*this)(loop.body); }
  void operator()(const If& branch) const {
    (*this)(branch.condition);
    (*this)(branch.body);
  }
  void operator()(const Store& store) const {
    (*this)(store.element);
    (*this)(store.value);
  }
  void operator()(const Assign& assign) const { (*this)(assign.value); }

  void operator()(const Expr& expr) const { std::visit(*this, expr.node().kind); }
  void operator()(const Integer&) const {}
  void operator()(const Real&) const {}
  void operator()(const Local&) const {}
  void operator()(const Affine& form) const { on_affine(form); }
  void operator()(const Element& element) const {
    on_element(element);
    (*this)(position_of(program, element));
  }
  void operator()(const Apply& apply) const {
    for (const Expr& operand : apply.operands) (*this)(operand);
  }
};

}  // namespace

Expr position_of(const Program& program, const Element& element) {
  const Ints& strides = program.buffer(element.buffer).strides;
  Affine affine;
  Exprs others;
  for (size_t axis = 0; axis < strides.size(); ++axis) {
    const Expr& index = element.indices[axis];
    if (const auto* form = index.as<Affine>()) {
      affine = affine.plus(*form, strides[axis]);
    } else {
      others.push_back(strides[axis] == 1 ? index : index * strides[axis]);
    }
  }
  Expr position(DType::I64, {std::move(affine)});
  for (const Expr& other : others) position = position + other;
  return position;
}

std::vector<StorageId> storages_of(const Program& program, const Kernel& kernel) {
  std::set<StorageId> used;
  const auto note = [&](const Element& element) {
    used.insert(program.buffer(element.buffer).storage);
  };
  Walk{.program = program, .on_element = note}(kernel.body);
  return {used.begin(), used.end()};
}

const For* mergeable_inner(const Program& program, const For& outer) {
  const For* inner = outer.body.size() == 1 ? std::get_if<For>(&outer.body.front().kind) : nullptr;
  if (inner == nullptr) return nullptr;
  bool in_step = true;
  const auto compare = [&](const Affine& form) {
    in_step = in_step && form.coefficient(outer.id) == form.coefficient(inner->id) * inner->extent;
  };
  Walk{.program = program, .on_affine = compare}(inner->body);
  return in_step ? inner : nullptr;
}

}  // namespace tgauge::codegen
