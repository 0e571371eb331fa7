#include "simulator/ptx/tokens.h"

#include <algorithm>
#include <charconv>

#include "simulator/errors.h"
#include "simulator/instructions/scalar/formats.h"

namespace tgauge::gpu::sim {
namespace {

constexpr bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

constexpr auto kInWord = [] {
  std::array<bool, 256> table{};
  for (int letter = 0; letter < 26; ++letter) table['a' + letter] = table['A' + letter] = true;
  for (const unsigned char letter : std::string_view("0123456789_$%")) table[letter] = true;
  return table;
}();

bool in_word(char letter) { return kInWord[static_cast<unsigned char>(letter)]; }

template <class Number, class... Base>
Number parse(std::string_view digits, Base... base) {
  Number number{};
  const char* begin = std::to_address(digits.begin());
  const auto [end, error] = std::from_chars(begin, begin + digits.size(), number, base...);
  if (error != std::errc() || end != begin + digits.size())
    fail(Problem::BadModule, "malformed number");
  return number;
}

char radix_letter(std::string_view word) {
  return word.size() > 2 && word[0] == '0' ? static_cast<char>(word[1] | ' ') : '\0';
}

Word parse_integer(std::string_view word) {
  if (word.ends_with('U')) word.remove_suffix(1);
  if (radix_letter(word) == 'x') return parse<Word>(word.substr(2), 16);
  if (radix_letter(word) == 'b') return parse<Word>(word.substr(2), 2);
  return parse<Word>(word, word.starts_with('0') ? 8 : 10);
}

}  // namespace

bool Tokens::at_name() const { return in_word(first()) && !is_digit(first()); }

std::string_view Tokens::statement() const {
  const std::string_view rest = text_.substr(position_ - token_.size());
  return rest.substr(0, rest.find(';'));
}

std::string_view Tokens::take() {
  if (at_end()) fail(Problem::BadModule, "unexpected end of the module");
  const std::string_view token = token_;
  advance();
  return token;
}

bool Tokens::take(std::string_view word) {
  if (token_ != word) return false;
  advance();
  return true;
}

std::string_view Tokens::name() {
  if (!at_name()) fail_expected("a name");
  return take();
}

uint64_t Tokens::number(uint64_t limit) {
  if (!is_digit(first())) fail_expected("a number");
  const Word value = parse_integer(take());
  if (value > limit) fail(Problem::Unsupported, "too large a number: the limit is {}", limit);
  return value;
}

Word Tokens::literal(const Type& type) {
  const bool negative = take('-');
  if (!is_digit(first())) fail_expected("an operand");
  const std::string_view word = take();
  const char radix = radix_letter(word);
  const bool is_hex_float = radix == 'f' || radix == 'd';
  if (!is_hex_float && word.find('.') == std::string_view::npos)
    return negative ? -parse_integer(word) : parse_integer(word);
  const Type& written = radix == 'f' ? kF32 : kF64;
  Word bits =
      is_hex_float ? parse<Word>(word.substr(2), 16) : std::bit_cast<Word>(parse<double>(word));
  if (negative) bits ^= written.top_bit();
  if (!type.is_float() || type.bits == written.bits) return bits;
  return from_double(type, to_double(written, bits));
}

void Tokens::skip_line() {
  for (const uint32_t line = last_line_; !at_end() && line_ == line;) advance();
}

void Tokens::fail_expected(std::string_view what) {
  if (!at_end()) last_line_ = line_;
  fail(Problem::BadModule, "syntax error: expected {}", what);
}

void Tokens::advance() {
  last_line_ = line_;
  skip_blanks();
  const size_t end = token_end();
  token_ = {text_.data() + position_, end - position_};
  position_ = end;
}

void Tokens::skip_blanks() {
  while (position_ < text_.size()) {
    const char letter = text_[position_];
    if (letter == ' ' || letter == '\t' || letter == '\r' || letter == '\n') {
      if (letter == '\n') ++line_;
      ++position_;
    } else if (letter == '/' && text_.substr(position_).starts_with("//")) {
      position_ = std::min(text_.find('\n', position_), text_.size());
    } else if (letter == '/' && text_.substr(position_).starts_with("/*")) {
      const size_t end = std::min(text_.find("*/", position_ + 2), text_.size() - 2) + 2;
      line_ += std::count(text_.begin() + position_, text_.begin() + end, '\n');
      position_ = end;
    } else {
      return;
    }
  }
}

size_t Tokens::token_end() const {
  if (position_ == text_.size()) return position_;
  const char start = text_[position_];
  size_t end = position_ + 1;
  if (start == '"') return std::min(text_.find_first_of("\"\n", end), text_.size() - 1) + 1;
  if (start != '.' && !in_word(start)) return end;
  while (end < text_.size()) {
    const char letter = text_[end];
    // An opcode holds its modifiers, but `.reg.b32` is two directives.
    if (in_word(letter) || (letter == '.' && start != '.')) {
      ++end;
    } else if (letter == ':' && text_.substr(end).starts_with("::")) {
      end += 2;
    } else {
      break;
    }
  }
  return end;
}

}  // namespace tgauge::gpu::sim
