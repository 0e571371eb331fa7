#pragma once

#include <cstdint>
#include <string_view>

#include "simulator/instructions/instruction.h"

namespace tgauge::gpu::sim {

/// Words, directives, numbers, strings and single marks, one at a time. The end is an empty token.
class Tokens {
 public:
  explicit Tokens(std::string_view text) : text_(text) { advance(); }

  std::string_view peek() const { return token_; }
  char first() const { return token_.empty() ? '\0' : token_.front(); }
  bool at_end() const { return token_.empty(); }
  bool at_name() const;
  /// Of the next token.
  uint32_t line() const { return line_; }
  /// Of the last token taken.
  uint32_t last_line() const { return last_line_; }
  /// What is left of the statement.
  std::string_view statement() const;

  std::string_view take();
  bool take(char mark) {
    if (first() != mark) return false;
    advance();
    return true;
  }
  bool take(std::string_view word);
  void expect(char mark) {
    if (!take(mark)) fail_expected({&mark, 1});
  }
  std::string_view name();
  /// An integer from 0 to the limit.
  uint64_t number(uint64_t limit);
  /// The bits of an integer or a float, as an operand of the type.
  Word literal(const Type& type);
  void skip_line();

  [[noreturn]] void fail_expected(std::string_view what);

 private:
  void advance();
  void skip_blanks();
  size_t token_end() const;

  std::string_view text_;
  std::string_view token_;
  size_t position_ = 0;
  uint32_t line_ = 1;
  uint32_t last_line_ = 1;
};

}  // namespace tgauge::gpu::sim
