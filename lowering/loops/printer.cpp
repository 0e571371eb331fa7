#include "lowering/loops/printer.h"

#include <fmt/core.h>

#include <array>
#include <cctype>

#include "ir/graph/printer.h"
#include "lowering/loops/traversal.h"

namespace tgauge::loops {
namespace {

bool is_infix(Opcode opcode) { return std::isalpha(to_string(opcode).front()) == 0; }

bool needs_brackets(const Expr& operand) {
  if (const auto* form = operand.as<Affine>()) {
    return form->coefficients.size() + (form->constant != 0 ? 1 : 0) > 1;
  }
  return operand.as<Apply>() != nullptr && is_infix(operand.as<Apply>()->opcode);
}

class Printer {
 public:
  explicit Printer(const Program& program, BufferId owner = {}, size_t depth = 0)
      : program_(program), owner_(owner), depth_(depth) {}

  std::string text(const Expr& expr) const {
    return std::visit([&](const auto& kind) { return this->text(kind, expr.dtype()); },
                      expr.node().kind);
  }

  std::string text(const Element& element, DType = {}) const {
    return fmt::format("{}[{}]", name_of(element.buffer), list(element.indices));
  }

  std::string lines_of(const Block& block) && {
    print(block);
    return std::move(text_);
  }

  std::string declarations() && {
    const std::vector<bool> used = used_buffers(program_);
    for (size_t id = 0; id < used.size(); ++id) {
      const Buffer& buffer = program_.buffers[id];
      if (used[id] && !program_.storage(buffer.storage).is_local) declare(buffer);
    }
    return std::move(text_);
  }

  std::string kernels() && {
    for (const Kernel& kernel : program_.kernels) {
      text_ += "\n";
      owner_ = kernel.owners.back();
      nested(kernel.label, kernel.body);
    }
    std::vector<std::string> outputs;
    outputs.reserve(program_.outputs.size());
    for (const BufferId id : program_.outputs) outputs.push_back(name_of(id));
    return text_ + "\nreturn " + join(outputs) + "\n";
  }

 private:
  std::string name_of(BufferId id) const { return printable(program_.buffer(id).name); }

  std::string name_of(const LoopId& loop) const {
    return loop.owner == owner_ || loop.owner == kNoOwner ? loop.name
                                                          : name_of(loop.owner) + "." + loop.name;
  }

  void declare(const Buffer& buffer) {
    constexpr std::array kRoles = {"input", "const", "alloc"};
    const Storage& storage = program_.storage(buffer.storage);
    const bool is_view = storage.name != buffer.name;
    const char* kind = storage.is_local ? "local" : kRoles[static_cast<size_t>(storage.role)];
    std::string text =
        fmt::format("{} {}: {} strides {}", is_view ? "view" : kind, printable(buffer.name),
                    to_string(buffer.type), list_text(buffer.strides));
    if (buffer.offset != 0) text += fmt::format(" from {}", buffer.offset);
    if (is_view) text += " of " + printable(storage.name);
    if (storage.data) {
      Ints positions(buffer.type.size());
      for (int64_t i = 0; i < std::ssize(positions); ++i) positions[i] = buffer.position(i);
      text += " = " + preview(storage.data->picked(buffer.type.shape, positions));
    }
    line(text);
  }

  void line(const std::string& text) { text_ += std::string(2 * depth_, ' ') + text + "\n"; }

  void nested(const std::string& head, const Block& body,
              const std::vector<BufferId>& locals = {}) {
    line(head + ":");
    ++depth_;
    for (const BufferId id : locals) declare(program_.buffer(id));
    print(body);
    --depth_;
  }

  void print(const Block& block) {
    for (const Stmt& stmt : block)
      std::visit([&](const auto& kind) { this->print(kind); }, stmt.kind);
  }

  void print(const For& loop) {
    std::string head = fmt::format("for {} < {}", name_of(loop.id), loop.extent);
    if (loop.is_parallel) head += ", parallel";
    if (loop.is_vector()) head += fmt::format(", {} lanes", loop.lanes);
    if (loop.extent % loop.lanes != 0) head += ", masked";
    if (loop.is_unrolled) head += ", unrolled";
    nested(head, loop.body, loop.locals);
  }
  void print(const If& branch) { nested("if " + text(branch.condition), branch.body); }
  void print(const Store& store) {
    const char* order = store.is_atomic ? ", atomically" : ", in any order";
    line(fmt::format("{} {}= {}{}", text(store.element),
                     store.combine ? to_string(*store.combine) : "", text(store.value),
                     store.any_order ? order : ""));
  }

  std::string list(const Exprs& exprs) const {
    std::vector<std::string> parts;
    for (const Expr& expr : exprs) parts.push_back(text(expr));
    return join(parts);
  }

  static std::string text(const Integer& integer, DType dtype) {
    if (dtype == DType::Bool) return integer.value != 0 ? "true" : "false";
    return dtype == DType::U64 ? std::to_string(static_cast<uint64_t>(integer.value))
                               : std::to_string(integer.value);
  }

  static std::string text(const Real& real, DType dtype) { return float_text(dtype, real.value); }

  std::string text(const Affine& form, DType) const {
    std::string sum;
    const auto append = [&](bool negative, const std::string& term) {
      if (!sum.empty()) sum += negative ? " - " : " + ";
      sum += sum.empty() && negative ? "-" + term : term;
    };
    for (const auto& [loop, coefficient] : form.coefficients) {
      const int64_t size = std::abs(coefficient);
      append(coefficient < 0, (size == 1 ? "" : fmt::format("{}*", size)) + name_of(loop));
    }
    if (form.constant != 0 || sum.empty()) {
      append(form.constant < 0, std::to_string(std::abs(form.constant)));
    }
    return sum;
  }

  std::string text(const Apply& apply, DType dtype) const {
    const std::string_view name =
        apply.opcode == Opcode::Cast ? to_string(dtype) : to_string(apply.opcode);
    if (!is_infix(apply.opcode)) return fmt::format("{}({})", name, list(apply.operands));
    const auto operand = [&](const Expr& x) {
      return needs_brackets(x) ? "(" + text(x) + ")" : text(x);
    };
    return fmt::format("{} {} {}", operand(apply.operands[0]), name, operand(apply.operands[1]));
  }

  const Program& program_;
  BufferId owner_;
  std::string text_;
  size_t depth_;
};

}  // namespace

std::string to_string(const Program& program, const Element& element, BufferId owner) {
  return Printer(program, owner).text(element);
}

std::string to_string(const Program& program, const Expr& expr, BufferId owner) {
  return Printer(program, owner).text(expr);
}

std::string to_string(const Program& program, const Block& block, BufferId owner, size_t depth) {
  return Printer(program, owner, depth).lines_of(block);
}

std::string declarations(const Program& program) { return Printer(program).declarations(); }

std::string to_string(const Program& program) {
  return declarations(program) + Printer(program).kernels();
}

}  // namespace tgauge::loops
