#pragma once

#include <string_view>
#include <unordered_map>
#include <vector>

#include "simulator/instructions/instruction.h"

namespace tgauge::gpu::sim {

/// The registers, variables and labels that are in scope.
class Names {
 public:
  struct Symbol {
    Space space;
    /// Generic.
    Address address;
  };

  explicit Names(std::vector<Instruction>& code) : code_(code) {}

  void open_scope();
  /// Points the branches at the scope's labels.
  void close_scope();
  size_t depth() const { return scopes_.size(); }

  /// `%r<5>` has the count 5, and a lone register the count 0.
  void add_registers(std::string_view name, uint32_t count, Operand first);
  void add_symbol(std::string_view name, Symbol symbol);
  /// For the next instruction.
  void add_label(std::string_view name);
  /// By the next instruction.
  void use_label(std::string_view name);

  bool find_register(std::string_view name, Operand& found) const;
  const Symbol* find_symbol(std::string_view name) const;

 private:
  struct Registers {
    std::string_view name;
    uint32_t count;
    Operand first;
  };
  struct Branch {
    std::string_view label;
    size_t instruction;
  };
  struct Scope {
    size_t outer_registers;
    std::unordered_map<std::string_view, Symbol> symbols;
    std::unordered_map<std::string_view, uint32_t> labels;
    std::vector<Branch> branches;
  };

  std::vector<Instruction>& code_;
  /// A function has only a few, so a search from the back beats hashing.
  std::vector<Registers> registers_;
  std::vector<Scope> scopes_{1};
};

}  // namespace tgauge::gpu::sim
