#include "ir/routine/tokens.h"

#include "ir/base/error.h"
#include "ir/base/limits.h"
#include "ir/base/text.h"

namespace tgauge::routine {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }

size_t token_length(std::string_view text) {
  const bool in_number = is_digit(text[0]) || text[0] == '.';
  if (!in_number && !is_letter(text[0])) {
    require(std::string_view("+-*/%<>=!()[],:").find(text[0]) != std::string_view::npos,
            "can't read {}; names are ASCII, and comments start with #", in_quotes(text));
    const bool may_pair = std::string_view("+-*/<>=!").find(text[0]) != std::string_view::npos;
    return may_pair && text.substr(1).starts_with('=') ? 2 : 1;
  }
  const auto goes_on = [&](size_t at) {
    const char c = text[at];
    const bool signs_exponent =
        (c == '+' || c == '-') && (text[at - 1] == 'e' || text[at - 1] == 'E');
    return is_digit(c) || is_letter(c) || (in_number && (c == '.' || signs_exponent));
  };
  size_t length = 1;
  while (length < text.size() && goes_on(length)) ++length;
  return length;
}

}  // namespace

Tokens::Tokens(std::string_view line) {
  line = line.substr(0, line.find('#'));
  for (size_t start = 0; (start = line.find_first_not_of(" \t\r")) != std::string_view::npos;) {
    line.remove_prefix(start);
    tokens_.push_back(line.substr(0, token_length(line)));
    line.remove_prefix(tokens_.back().size());
    require(std::ssize(tokens_) <= limits::kLoopLineTokens,
            "it has more than {} names, numbers and signs; split it with a `var`",
            limits::kLoopLineTokens);
  }
}

std::string_view Tokens::take() {
  const std::string_view token = peek();
  ++next_;
  return token;
}

bool Tokens::accept(std::string_view token) {
  if (peek() != token) return false;
  take();
  return true;
}

void Tokens::expect(std::string_view token) {
  if (!accept(token)) fail(token.empty() ? "the end of the line" : in_quotes(token));
}

void Tokens::fail(std::string_view wanted) const {
  reject("expected {}, but {}", wanted,
         peek().empty() ? "the line ends" : "found " + in_quotes(peek()));
}

bool is_name(std::string_view token) { return !token.empty() && is_letter(token[0]); }

bool is_number(std::string_view token) {
  return token == "inf" || token == "nan" ||
         (!token.empty() && (is_digit(token[0]) || token[0] == '.'));
}

}  // namespace tgauge::routine
