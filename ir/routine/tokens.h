#pragma once

#include <string_view>
#include <vector>

namespace tgauge::routine {

/// The names, numbers and signs of one line, which it borrows.
class Tokens {
 public:
  /// Rejects a character that is none of those.
  explicit Tokens(std::string_view line);

  /// Empty at the end of the line.
  std::string_view peek() const { return next_ < tokens_.size() ? tokens_[next_] : ""; }
  std::string_view take();
  /// Takes the next token if it is this one.
  bool accept(std::string_view token);
  void expect(std::string_view token);
  [[noreturn]] void fail(std::string_view wanted) const;

 private:
  std::vector<std::string_view> tokens_;
  size_t next_ = 0;
};

bool is_name(std::string_view token);
bool is_number(std::string_view token);

}  // namespace tgauge::routine
