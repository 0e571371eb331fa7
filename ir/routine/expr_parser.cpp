#include "ir/routine/expr_parser.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "ir/base/error.h"
#include "ir/base/limits.h"
#include "ir/base/text.h"

namespace tgauge::routine {
namespace {

Expr number_from(const std::string& text, DType dtype) {
  const auto read = [&](auto& value, size_t skipped = 0) {
    const char* end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(text.data() + skipped, end, value);
    return error == std::errc() && stop == end;
  };
  if (double value = 0; is_float(dtype)) {
    require(read(value) && std::isinf(nearest_in(dtype, value)) == std::isinf(value),
            "{} is no number that {} holds", in_quotes(text), to_string(dtype));
    return number(dtype, value);
  }
  const bool is_negative = text.starts_with('-');
  uint64_t size = 0;
  const bool is_whole = read(size, is_negative ? 1 : 0);
  const Wide value = is_negative ? -Wide{size} : Wide{size};
  require(is_whole, "{} is no number that {} holds; name the dtype that you mean, as in f32(0.5)",
          in_quotes(text), to_string(dtype));
  require(value >= lowest(dtype) && value <= highest(dtype), "{} holds only {} to {}, not {}",
          to_string(dtype), integer_text(lowest(dtype)), integer_text(highest(dtype)), text);
  return {.dtype = dtype, .integer = value};
}

/// An expression, or else one of bare numbers that waits for a dtype.
struct Term {
  std::optional<Expr> expr;
  std::string digits;
  Op op = Op::Add;
  std::vector<Term> operands;

  Expr typed(DType wanted) && {
    if (expr) return std::move(*expr);
    if (!digits.empty()) return number_from(digits, wanted);
    Exprs parts;
    parts.reserve(operands.size());
    for (Term& operand : operands) parts.push_back(std::move(operand).typed(wanted));
    return apply(op, std::move(parts));
  }
};

template <class... Terms>
std::vector<Term> list_of(Terms... terms) {
  std::vector<Term> list;
  (list.push_back(std::move(terms)), ...);
  return list;
}

Term applied(Op op, std::vector<Term> operands) {
  const bool selects = op == Op::Where;
  if (selects) operands[0] = {std::move(operands[0]).typed(DType::Bool)};
  std::optional<DType> dtype;
  if (spelling_of(op).strength == kComparisonStrength) dtype = DType::I64;
  for (const Term& operand : std::span(operands).subspan(selects ? 1 : 0)) {
    if (operand.expr) dtype = operand.expr->dtype;
  }
  Term term{.op = op, .operands = std::move(operands)};
  if (!dtype) return term;
  return {std::move(term).typed(*dtype)};
}

Expr condition_of(Term term) {
  Expr condition = std::move(term).typed(DType::Bool);
  require(condition.dtype == DType::Bool, "a condition can't be {}; compare it with a number",
          to_string(condition.dtype));
  return condition;
}

const Spelling* find_spelling(std::string_view text) {
  const auto found = std::ranges::find(spellings(), text, &Spelling::text);
  return found == spellings().end() ? nullptr : &*found;
}

/// It is 0 for what is no infix operator.
int strength_of(std::string_view sign) {
  if (sign == "or") return kOrStrength;
  if (sign == "and") return kAndStrength;
  if (sign == ">" || sign == ">=" || sign == "!=") return kComparisonStrength;
  const Spelling* spelling = find_spelling(sign);
  return spelling != nullptr ? spelling->strength : 0;
}

Term infix(Term a, std::string_view sign, Term b) {
  if (sign == "and" || sign == "or") {
    Expr first = condition_of(std::move(a));
    Expr second = condition_of(std::move(b));
    if (sign == "and") return {select(std::move(first), std::move(second), number(DType::Bool, 0))};
    return {select(std::move(first), number(DType::Bool, 1), std::move(second))};
  }
  if (sign == ">") return infix(std::move(b), "<", std::move(a));
  if (sign == ">=") return infix(std::move(b), "<=", std::move(a));
  if (sign == "!=") return {negation(condition_of(infix(std::move(a), "==", std::move(b))))};
  return applied(find_spelling(sign)->op, list_of(std::move(a), std::move(b)));
}

class ExprParser {
 public:
  ExprParser(Tokens& tokens, const Routine& routine) : tokens_(tokens), routine_(routine) {}

  /// Takes in the operators that bind at least so tightly.
  Term term(int least = kOrStrength) {
    require(++depth_ <= limits::kLoopDepth,
            "an expression may be nested {} deep; split it with a `var`", limits::kLoopDepth);
    Term left = operand();
    for (int before = 0; strength_of(tokens_.peek()) >= least;) {
      const std::string_view sign = tokens_.take();
      const int strength = strength_of(sign);
      require(strength != kComparisonStrength || before != strength,
              "comparisons can't be chained; join them with `and`");
      left = infix(std::move(left), sign, term(strength + 1));
      before = strength;
    }
    --depth_;
    return left;
  }

 private:
  Term operand() {
    if (tokens_.accept("not")) return {negation(condition_of(term(kNotStrength)))};
    const bool is_negative = tokens_.accept("-");
    if (is_number(tokens_.peek()))
      return {.digits = (is_negative ? "-" : "") + std::string(tokens_.take())};
    if (is_negative) return applied(Op::Neg, list_of(term(kSignStrength)));
    if (tokens_.accept("(")) return one_of(terms_until(")"));
    if (!is_name(tokens_.peek())) tokens_.fail("a name, a number or a bracket");
    const std::string_view name = tokens_.take();
    if (name == "true" || name == "false") return {number(DType::Bool, name == "true" ? 1 : 0)};
    if (tokens_.accept("(")) return call(name, terms_until(")"));
    return {named(name)};
  }

  std::vector<Term> terms_until(std::string_view end) {
    std::vector<Term> terms = list_of(term());
    while (tokens_.accept(",")) terms.push_back(term());
    tokens_.expect(end);
    return terms;
  }

  static Term one_of(std::vector<Term> terms) {
    require(terms.size() == 1, "these brackets take one expression, not {}", terms.size());
    return std::move(terms.front());
  }

  static Term call(std::string_view name, std::vector<Term> arguments) {
    if (const std::optional<DType> dtype = dtype_named(name))
      return {cast(one_of(std::move(arguments)).typed(*dtype), *dtype)};
    if (const Spelling* function = find_spelling(name))
      return applied(function->op, std::move(arguments));
    Names known;
    for (const Spelling& spelling : spellings()) {
      if (spelling.strength == 0) known.push_back(spelling.text);
    }
    reject("unknown function {}; {}", in_quotes(name), suggestion(name, known));
  }

  Expr named(std::string_view name) {
    const auto& [tensors, counters, body] = routine_;
    if (const auto found = std::ranges::find(counters, name); found != counters.end())
      return counter(found - counters.begin());
    const auto found = std::ranges::find(tensors, name, &Variable::name);
    if (found == tensors.end()) {
      Names known(counters.begin(), counters.end());
      for (const Variable& tensor : tensors) known.emplace_back(tensor.name);
      reject("nothing declares {}; {}", in_quotes(name), suggestion(name, known));
    }
    Exprs indices;
    for (Term& position : tokens_.accept("[") ? terms_until("]") : std::vector<Term>())
      indices.push_back(std::move(position).typed(DType::I64));
    return routine_.element(found - tensors.begin(), std::move(indices));
  }

  Tokens& tokens_;
  const Routine& routine_;
  int64_t depth_ = 0;
};

}  // namespace

Expr parse_expr(Tokens& tokens, const Routine& routine, DType wanted) {
  return ExprParser(tokens, routine).term().typed(wanted);
}

std::optional<DType> dtype_named(std::string_view name) {
  const auto* found =
      std::ranges::find(kAllDTypes, name, [](DType dtype) { return to_string(dtype); });
  // Programs don't compute in the narrow dtypes, and so may call a counter i2.
  return found == kAllDTypes.end() || is_narrow(*found) ? std::nullopt : std::optional(*found);
}

bool is_reserved(std::string_view name) {
  const Names words = {"in",   "out",  "var", "for", "range", "limit", "if",
                       "else", "pass", "and", "or",  "not",   "true",  "false"};
  return std::ranges::count(words, name) > 0 || is_number(name) || dtype_named(name) ||
         find_spelling(name) != nullptr;
}

}  // namespace tgauge::routine
