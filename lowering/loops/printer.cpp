#include "lowering/loops/printer.h"

#include <fmt/core.h>

#include <array>
#include <cctype>

#include "ir/graph/printer.h"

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
  explicit Printer(const Program& program) : program_(program) {}

  std::string print() && {
    for (const Buffer& buffer : program_.buffers) declare(buffer);
    for (const Kernel& kernel : program_.kernels) {
      text_ += "\n";
      nested(kernel.label, kernel.body);
    }
    std::vector<std::string> outputs;
    outputs.reserve(program_.outputs.size());
    for (const BufferId id : program_.outputs) outputs.push_back(program_.buffer(id).name);
    return text_ + "\nreturn " + join(outputs) + "\n";
  }

 private:
  void declare(const Buffer& buffer) {
    constexpr std::array kRoles = {"input", "const", "alloc"};
    const Storage& storage = program_.storage(buffer.storage);
    const bool is_view = storage.name != buffer.name;
    std::string text = fmt::format("{} {}: {} strides {}",
                                   is_view ? "view" : kRoles[static_cast<size_t>(storage.role)],
                                   buffer.name, to_string(buffer.type), list_text(buffer.strides));
    if (is_view) {
      text += " of " + storage.name;
    } else if (storage.data) {
      text += " = " + preview(*storage.data);
    }
    line(text);
  }

  void line(const std::string& text) { text_ += std::string(2 * depth_, ' ') + text + "\n"; }

  void nested(const std::string& head, const Block& body) {
    line(head + ":");
    ++depth_;
    for (const Stmt& stmt : body)
      std::visit([&](const auto& kind) { this->print(kind); }, stmt.kind);
    --depth_;
  }

  void print(const For& loop) {
    nested(fmt::format("for {} < {}", to_string(loop.id), loop.extent), loop.body);
  }
  void print(const If& branch) { nested("if " + text(branch.condition), branch.body); }
  void print(const Store& store) { line(text(store.element, {}) + " = " + text(store.value)); }
  void print(const Assign& assign) {
    line(text(Local{assign.local}, {}) + " = " + text(assign.value));
  }

  std::string text(const Expr& expr) const {
    return std::visit([&](const auto& kind) { return this->text(kind, expr.dtype()); },
                      expr.node().kind);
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

  static std::string text(const Local& local, DType) {
    return fmt::format("${}", index_of(local.id));
  }

  static std::string text(const Affine& form, DType) {
    std::string sum;
    const auto append = [&](bool negative, const std::string& term) {
      if (!sum.empty()) sum += negative ? " - " : " + ";
      sum += sum.empty() && negative ? "-" + term : term;
    };
    for (const auto& [loop, coefficient] : form.coefficients) {
      const int64_t size = std::abs(coefficient);
      append(coefficient < 0, (size == 1 ? "" : fmt::format("{}*", size)) + to_string(loop));
    }
    if (form.constant != 0 || sum.empty()) {
      append(form.constant < 0, std::to_string(std::abs(form.constant)));
    }
    return sum;
  }

  std::string text(const Element& element, DType) const {
    return fmt::format("{}[{}]", program_.buffer(element.buffer).name, list(element.indices));
  }

  std::string text(const Apply& apply, DType dtype) const {
    const std::string_view name =
        apply.opcode == Opcode::Cast ? to_string(dtype) : to_string(apply.opcode);
    if (!is_infix(apply.opcode)) return fmt::format("{}({})", name, list(apply.operands));
    const auto operand = [&](const Expr& x) {
      return needs_brackets(x) ? "(" + text(x) + ")" : text(x);
    };
    return fmt::format("{} {} {}{}", operand(apply.operands[0]), name, operand(apply.operands[1]),
                       apply.any_order ? " in any order" : "");
  }

  const Program& program_;
  std::string text_;
  size_t depth_ = 0;
};

}  // namespace

std::string to_string(LoopId loop) {
  return fmt::format("i{}_{}", index_of(loop.node), loop.position);
}

std::string to_string(const Program& program) { return Printer(program).print(); }

}  // namespace tgauge::loops
