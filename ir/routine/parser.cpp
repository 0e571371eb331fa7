#include <algorithm>

#include "ir/base/error.h"
#include "ir/base/limits.h"
#include "ir/base/text.h"
#include "ir/routine/bounds.h"
#include "ir/routine/expr_parser.h"
#include "ir/routine/text.h"
#include "ir/routine/verifier.h"
#include "ir/routine/walk.h"

namespace tgauge::routine {
namespace {

/// Reads a line at a time, and keeps the blocks that are open.
class Parser {
 public:
  void read(std::string_view line) {
    Tokens tokens(line);
    if (tokens.peek().empty()) return;
    const size_t indent = line.find_first_not_of(' ');
    require(line[indent] != '\t', "it is indented with a tab; use spaces");
    Block& block = block_at(indent);
    if (tokens.accept("else")) {
      Branch* branch = block.empty() ? nullptr : block.back().as<Branch>();
      require(branch != nullptr && branch->otherwise.empty(), "this `else` follows no `if`");
      opening_ = &branch->otherwise;
    } else if (tokens.peek() == "in" || tokens.peek() == "out") {
      require(routine_.body.empty(), "`in` and `out` lines come first; move it up");
      declare(tokens, tokens.take() == "in" ? Kind::In : Kind::Out);
    } else if (!tokens.accept("pass")) {
      block.push_back(statement(tokens));
      const std::vector<Block*> inner = blocks_of(block.back());
      if (!inner.empty()) opening_ = inner.front();
    }
    if (opening_ != nullptr) tokens.expect(":");
    tokens.expect("");
  }

  Routine finish() && {
    require(opening_ == nullptr, "the last line opens a block; indent something under it");
    verify(routine_);
    return std::move(routine_);
  }

 private:
  Block& block_at(size_t indent) {
    if (opening_ != nullptr) {
      require(open_.empty() || indent > open_.back().first,
              "the line before opens a block; indent this one further");
      require(std::ssize(open_) <= limits::kLoopDepth, "blocks may be nested {} deep",
              limits::kLoopDepth);
      open_.emplace_back(indent, std::exchange(opening_, nullptr));
    }
    while (open_.size() > 1 && indent < open_.back().first) open_.pop_back();
    require(indent == open_.back().first, "its indentation is that of no open block");
    return *open_.back().second;
  }

  static std::string new_name(Tokens& tokens) {
    if (!is_name(tokens.peek())) tokens.fail("a name");
    require(!is_reserved(tokens.peek()), "{} is a word of the language; choose another name",
            in_quotes(tokens.peek()));
    return std::string(tokens.take());
  }

  bool is_tensor(const std::string& name) const {
    return std::ranges::count(routine_.tensors, name, &Variable::name) > 0;
  }

  int64_t whole_number(Tokens& tokens) const {
    return constant_of(parse_expr(tokens, routine_, DType::I64));
  }

  static int64_t constant_of(const Expr& expr) {
    const std::optional<Linear> form = linear_form(expr);
    require(form && form->factors.empty() && std::abs(form->constant) <= limits::kTensorElements,
            "a dim, a step or a limit must be a whole number of at most {}",
            limits::kTensorElements);
    return form->constant;
  }

  size_t declare(Tokens& tokens, Kind kind) {
    std::string name = new_name(tokens);
    require(!is_tensor(name) && std::ranges::count(routine_.counters, name) == 0,
            "{} is taken; give each tensor a name of its own", in_quotes(name));
    tokens.expect(":");
    const std::optional<DType> dtype = dtype_named(tokens.peek());
    if (!dtype) tokens.fail("a dtype such as f32");
    tokens.take();
    Shape shape;
    if (tokens.accept("[") && !tokens.accept("]")) {
      shape.push_back(whole_number(tokens));
      while (tokens.accept(",")) shape.push_back(whole_number(tokens));
      tokens.expect("]");
    }
    check_shape(shape);
    return routine_.add_tensor(std::move(name), {*dtype, std::move(shape)}, kind);
  }

  Loop loop(Tokens& tokens) {
    std::string name = new_name(tokens);
    require(!is_tensor(name), "{} is a tensor; choose another name", in_quotes(name));
    for (const char* word : {"in", "range", "("}) tokens.expect(word);
    const auto bound = [&] { return as_index(parse_expr(tokens, routine_, DType::I64)); };
    Loop made{.from = index(0), .to = bound()};
    if (tokens.accept(",")) made.from = std::exchange(made.to, bound());
    if (tokens.accept(",")) made.step = whole_number(tokens);
    tokens.expect(")");
    if (tokens.accept("limit")) made.limit = whole_number(tokens);
    require(made.limit.value_or(0) >= 0, "a limit can't be negative");
    made.counter = std::ranges::find(routine_.counters, name) - routine_.counters.begin();
    if (made.counter == routine_.counters.size()) routine_.add_counter(std::move(name));
    return made;
  }

  Assign assignment(Tokens& tokens) const {
    Expr target = parse_expr(tokens, routine_, DType::I64);
    require(target.form == ExprForm::Element, "only an element of a tensor can be assigned");
    const Names signs = {"=", "+=", "-=", "*=", "/="};
    if (std::ranges::count(signs, tokens.peek()) == 0) tokens.fail(R"("=" or "+=")");
    const std::string_view sign = tokens.take();
    Expr value = parse_expr(tokens, routine_, target.dtype);
    if (sign == "-=") value = target - std::move(value);
    if (sign == "*=") value = target * std::move(value);
    if (sign == "/=") value = target / std::move(value);
    return {std::move(target), std::move(value), sign == "+="};
  }

  Stmt statement(Tokens& tokens) {
    require(tokens.peek() != "elif" || is_tensor("elif"),
            "there is no `elif`; put an `if` under an `else`");
    if (tokens.accept("var")) return {Declare{declare(tokens, Kind::Var)}};
    if (tokens.accept("for")) return {loop(tokens)};
    if (tokens.accept("if")) return {Branch{parse_expr(tokens, routine_, DType::Bool)}};
    return {assignment(tokens)};
  }

  Routine routine_;
  /// With their indentation.
  std::vector<std::pair<size_t, Block*>> open_;
  /// The block that the next line must start.
  Block* opening_ = &routine_.body;
};

}  // namespace

Routine parse(std::string_view text) {
  require(text.find_first_not_of(" \r\n") != std::string_view::npos,
          "it is empty; start with an `in` line and an `out` line");
  require(std::ranges::count(text, '\n') < limits::kLoopLines,
          "it has more than {} lines; split it into several nodes", limits::kLoopLines);
  Parser parser;
  for (int64_t number = 1; !text.empty(); ++number) {
    const std::string_view line = text.substr(0, text.find('\n'));
    at_place(fmt::format("line {}", number), [&] { parser.read(line); });
    text.remove_prefix(std::min(line.size() + 1, text.size()));
  }
  return std::move(parser).finish();
}

}  // namespace tgauge::routine
