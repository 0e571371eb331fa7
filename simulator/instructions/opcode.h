#pragma once

#include <initializer_list>
#include <optional>
#include <string_view>
#include <vector>

#include "simulator/instructions/instruction.h"

namespace tgauge::gpu::sim {

std::optional<Type> type_named(std::string_view name);

/// The name of an instruction, and the modifiers that its decoder hasn't taken yet.
class Opcode {
 public:
  using Words = std::initializer_list<std::string_view>;

  explicit Opcode(std::string_view text);

  bool is(std::string_view name) const { return name_ == name; }
  bool has(std::string_view modifier) const;
  bool has_float_type() const;

  bool take(std::string_view modifier);
  /// The position in the list of the one that is there.
  std::optional<uint8_t> take_one(Words modifiers);
  uint8_t require_one(Words modifiers);
  /// Those that change nothing here, such as hints for the caches.
  void ignore(Words modifiers);
  /// The first that is left.
  Type take_type();
  Space take_space();
  void take_scope() { ignore({"cta", "cluster", "gpu", "sys"}); }

  /// Refuses the opcode if modifiers are left.
  void finish() const;
  [[noreturn]] void refuse() const;

 private:
  std::string_view text_;
  std::string_view name_;
  std::vector<std::string_view> modifiers_;
};

/// `d,s,s` for two sources.
std::string plain_pattern(int sources);
/// `{d,d}` for two destinations.
std::string list_pattern(char letter, int count);

}  // namespace tgauge::gpu::sim
