#include "simulator/ptx/names.h"

#include "simulator/errors.h"

namespace tgauge::gpu::sim {

constexpr size_t kMaxDepth = 64;
constexpr size_t kMaxDeclarations = 4096;

void Names::open_scope() {
  if (scopes_.size() == kMaxDepth) fail(Problem::Unsupported, "too many nested scopes");
  scopes_.push_back({registers_.size()});
}

void Names::close_scope() {
  const Scope scope = std::move(scopes_.back());
  scopes_.pop_back();
  registers_.resize(scope.outer_registers);
  for (const Branch& branch : scope.branches) {
    if (const auto label = scope.labels.find(branch.label); label != scope.labels.end()) {
      code_[branch.instruction].target = label->second;
    } else if (scopes_.size() > 1) {
      scopes_.back().branches.push_back(branch);
    } else {
      fail(Problem::BadModule, "undefined label {}, used at line {}", branch.label,
           code_[branch.instruction].line);
    }
  }
}

void Names::add_registers(std::string_view name, uint32_t count, Operand first) {
  if (registers_.size() == kMaxDeclarations)
    fail(Problem::Unsupported, "too many register declarations");
  registers_.push_back({name, count, first});
}

void Names::add_symbol(std::string_view name, Symbol symbol) {
  if (!scopes_.back().symbols.emplace(name, symbol).second)
    fail(Problem::BadModule, "duplicate variable {}", name);
}

void Names::add_label(std::string_view name) {
  if (!scopes_.back().labels.emplace(name, code_.size()).second)
    fail(Problem::BadModule, "duplicate label {}", name);
}

void Names::use_label(std::string_view name) {
  scopes_.back().branches.push_back({name, code_.size()});
}

bool Names::find_register(std::string_view name, Operand& found) const {
  std::string_view stem = name;
  uint32_t number = 0;
  for (uint32_t unit = 1; unit < 1'000'000'000 && stem.back() >= '0' && stem.back() <= '9';
       unit *= 10) {
    number += unit * (stem.back() - '0');
    stem.remove_suffix(1);
  }
  for (size_t index = registers_.size(); index-- > 0;) {
    const Registers& declared = registers_[index];
    const bool matches =
        declared.count == 0
            ? declared.name == name
            : number < declared.count && stem.size() < name.size() && declared.name == stem;
    if (!matches) continue;
    found = declared.first;
    if (declared.count != 0) found.index += number;
    return true;
  }
  return false;
}

const Names::Symbol* Names::find_symbol(std::string_view name) const {
  for (size_t depth = scopes_.size(); depth-- > 0;) {
    const auto& symbols = scopes_[depth].symbols;
    if (const auto symbol = symbols.find(name); symbol != symbols.end()) return &symbol->second;
  }
  return nullptr;
}

}  // namespace tgauge::gpu::sim
