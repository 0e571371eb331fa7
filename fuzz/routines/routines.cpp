#include "fuzz/routines/routines.h"

#include <algorithm>

#include "fuzz/routines/scope.h"
#include "ir/base/error.h"
#include "ir/routine/bounds.h"

namespace tgauge::routines {
namespace {

using namespace routine;

constexpr int64_t kMostElements = 400;
constexpr size_t kDeepestNest = 4;

/// A loop without its counter and its body, and the range of that counter.
struct Span {
  Loop loop;
  int64_t least;
  int64_t most;
};

class Author {
 public:
  Author(Draft& draft, const Wire& first)
      : scope_{draft, draft.choose, first.dtype()}, choose_(draft.choose), first_(first) {}

  void write() && {
    Routine& routine = scope_.routine;
    scope_.sources.push_back(scope_.add_operand("a", first_));
    if (choose_.chance(0.6)) {
      scope_.sources.push_back(
          scope_.add_operand("b", scope_.draft.exactly({related_dtype(), related_shape()})));
    }
    scope_.places.push_back(routine.add_tensor("y", first_.type(), Kind::Out));
    if (choose_.chance(0.25))
      scope_.places.push_back(routine.add_tensor("z", {scope_.dtype, related_shape()}, Kind::Out));

    Block body;
    if (choose_.chance(0.2)) declare(body, related_shape());
    // An update in place needs something there.
    for (const size_t tensor : std::vector(scope_.places)) {
      if (choose_.chance(0.7)) body.push_back(filling(tensor));
    }
    for (auto nests = 1 + choose_.weighted({5, 4, 1}); nests > 0; --nests) add_nest(body);
    routine.body = std::move(body);
    scope_.draft.builder().add(Operation(std::move(routine)), scope_.operands);
  }

 private:
  DType related_dtype() {
    const DTypeSet kind = is_float(scope_.dtype) ? kFloats : kIntegers;
    const DTypeSet allowed = (kind & scope_.draft.plan().profile.dtypes) | DTypeSet{scope_.dtype};
    return choose_.chance(0.15) ? choose_.one_of(allowed.members()) : scope_.dtype;
  }

  Shape related_shape() {
    Shape shape = first_.shape();
    if (!choose_.chance(0.5)) return shape;
    choose_.shuffle(shape);
    shape.resize(choose_.between(1, std::ssize(shape)));
    return shape;
  }

  size_t declare(Block& block, Shape shape) {
    const size_t local =
        scope_.routine.add_tensor("t", {scope_.dtype, std::move(shape)}, Kind::Var);
    scope_.places.push_back(local);
    block.push_back({Declare{local}});
    return local;
  }

  static Span plain(int64_t from, int64_t to) {
    return {{.from = index(from), .to = index(to)}, from, to - 1};
  }

  /// Along an axis, perhaps with a margin for a stencil, backwards or in strides.
  Span draw_span(int64_t dim) {
    const auto margin = [&] { return static_cast<int64_t>(choose_.weighted({5, 5, 1})); };
    const int64_t from = std::min(margin(), dim - 1);
    Span span = plain(from, std::max(dim - margin(), from + 1));
    if (choose_.chance(0.12)) span.loop.step = choose_.between(2, 3);
    if (choose_.chance(0.15))
      span.loop = {.from = index(span.most), .to = index(span.least - 1), .step = -span.loop.step};
    return span;
  }

  /// A triangle, a band, or bounds from data, within `dim`.
  Span draw_ragged_span(int64_t dim) {
    Span span = plain(0, dim);
    Loop& loop = span.loop;
    const Expr outer = scope_.counters.back().expr;
    const auto within = [&](const Expr& end) {
      return scope_.counters.back().most < dim ? end : apply(Op::Min, {end, index(dim)});
    };
    switch (choose_.weighted({3, 2, 1.5, 2, 2, scope_.cursors.empty() ? 0.0 : 2.0})) {
      case 0: loop.to = within(choose_.chance(0.5) ? outer + index(1) : outer); break;
      case 1: loop.from = choose_.chance(0.5) ? outer + index(1) : outer; break;
      case 2:
        loop.from = apply(Op::Max, {index(0), outer - index(choose_.between(1, 2))});
        loop.to = apply(Op::Min, {index(dim), outer + index(choose_.between(1, 3))});
        break;
      case 3:
        loop.to = draw_looked_up(scope_, 0, dim).expr;
        loop.limit = dim;
        break;
      case 4: loop = rows_of(dim); break;
      default:
        loop.to = apply(Op::Mod, {scope_.routine.element(scope_.cursors.back()), index(dim + 1)});
        loop.limit = dim;
    }
    return span;
  }

  /// As in a compressed sparse matrix: the outer loop's iterations share `dim` out among them.
  Loop rows_of(int64_t dim) {
    const Bounded outer = scope_.counters.back();
    Ints starts(outer.most + 2);
    Random random = choose_.spawn();
    for (int64_t& start : starts) start = random.below(dim + 1);
    std::ranges::sort(starts);
    int64_t longest = 0;
    for (size_t row = 1; row < starts.size(); ++row)
      longest = std::max(longest, starts[row] - starts[row - 1]);
    const size_t rows =
        scope_.add_operand("rows", scope_.draft.parameter(Tensor::from_ints(starts)));
    return {.from = scope_.routine.element(rows, {outer.expr}),
            .to = scope_.routine.element(rows, {outer.expr + index(1)}),
            .limit = longest + choose_.below(2)};
  }

  Stmt looped(Span span, const std::function<Block()>& body) {
    const std::string name(1, static_cast<char>('i' + scope_.counters.size()));
    span.loop.counter = scope_.routine.add_counter(name);
    scope_.counters.push_back({counter(span.loop.counter), span.least, span.most});
    span.loop.body = body();
    scope_.counters.pop_back();
    return {std::move(span.loop)};
  }

  /// A loop for each axis of the subject that has none yet.
  Block over_axes(const std::function<Span(size_t axis)>& span_of,
                  const std::function<Block()>& body) {
    const size_t axis = scope_.axes.size();
    if (axis == scope_.shape_of(scope_.subject).size()) return body();
    return {looped(span_of(axis), [&] {
      scope_.axes.push_back(scope_.counters.back());
      Block inner = over_axes(span_of, body);
      scope_.axes.pop_back();
      return inner;
    })};
  }

  Stmt filling(size_t tensor) {
    scope_.subject = tensor;
    return over_axes([&](size_t axis) { return plain(0, scope_.shape_of(tensor)[axis]); },
                     [&] {
                       Exprs point;
                       for (const Bounded& axis : scope_.axes) point.push_back(axis.expr);
                       return Block{{Assign{scope_.routine.element(tensor, std::move(point)),
                                            draw_source(scope_)}}};
                     })
        .front();
  }

  /// Some sweeps over one tensor, often with the same bounds, and perhaps several times over.
  void add_nest(Block& block) {
    scope_.subject = choose_.one_of(scope_.places);
    const Shape shape = scope_.shape_of(scope_.subject);
    std::vector<Span> spans;
    spans.reserve(shape.size());
    for (const int64_t dim : shape) spans.push_back(draw_span(dim));
    const auto span_of = [&](size_t axis) {
      return !scope_.counters.empty() && choose_.chance(0.15) ? draw_ragged_span(shape[axis])
                                                              : spans[axis];
    };
    const auto sweeps = [&] {
      Block all;
      if (choose_.chance(0.08)) declare_cursor(all);
      for (int count = choose_.chance(0.35) ? 2 : 1; count > 0; --count)
        all.push_back(over_axes(span_of, [&] { return statements(); }).front());
      scope_.cursors.clear();
      return all;
    };
    if (choose_.chance(0.15))
      return block.push_back(looped(plain(0, choose_.between(2, 3)), sweeps));
    std::ranges::move(sweeps(), std::back_inserter(block));
  }

  void declare_cursor(Block& block) {
    scope_.cursors.push_back(scope_.routine.add_tensor("count", {DType::I64, {}}, Kind::Var));
    block.push_back({Declare{scope_.cursors.back()}});
  }

  Stmt assignment(size_t tensor) {
    Expr target = draw_element(scope_, tensor);
    Expr value = draw_value(scope_, static_cast<int>(choose_.weighted({2, 5, 3, 0.7})));
    switch (choose_.weighted({5, 4, 0.6})) {
      case 0: return {Assign{std::move(target), std::move(value)}};
      case 1: return {Assign{std::move(target), std::move(value), true}};
      default:
        return {Assign{target,
                       apply(choose_.chance(0.5) ? Op::Min : Op::Max, {target, std::move(value)})}};
    }
  }

  Stmt inner_loop(const std::function<Block()>& body) {
    const int64_t dim = std::min<int64_t>(choose_.one_of(first_.shape()), choose_.between(3, 9));
    return looped(choose_.chance(0.6) ? draw_ragged_span(dim) : draw_span(dim), body);
  }

  /// A local that a statement or a loop fills, for the statements that follow.
  void add_local(Block& block) {
    const size_t local =
        declare(block, choose_.chance(0.3) ? Shape{choose_.between(2, 5)} : Shape());
    const auto filled = [&] { return Block{assignment(local)}; };
    const bool in_loop = scope_.counters.size() < kDeepestNest && choose_.chance(0.6);
    block.push_back(in_loop ? inner_loop(filled) : assignment(local));
  }

  Block statements(int depth = 0) {
    const size_t places = scope_.places.size();
    const double nested = depth < 2 ? 1 : 0;
    Block block;
    if (choose_.chance(0.2 * nested)) add_local(block);
    for (auto count = 1 + choose_.weighted({7, 2.5, 0.5}); count > 0; --count) {
      const auto inner = [&] { return statements(depth + 1); };
      switch (choose_.weighted(
          {7, 1.2 * nested, scope_.counters.size() < kDeepestNest ? 1.3 * nested : 0})) {
        case 0:
          block.push_back(
              assignment(choose_.chance(0.25) ? choose_.one_of(scope_.places) : scope_.subject));
          break;
        case 1:
          block.push_back(
              {Branch{draw_condition(scope_), inner(), choose_.chance(0.4) ? inner() : Block()}});
          break;
        default: block.push_back(inner_loop(inner));
      }
    }
    if (!scope_.cursors.empty() && choose_.chance(0.6))
      block.push_back({Assign{scope_.routine.element(scope_.cursors.back()), index(1), true}});
    scope_.places.resize(places);
    return block;
  }

  Scope scope_;
  Choices& choose_;
  Wire first_;
};

}  // namespace

void add_loop_program(Draft& draft) {
  const auto is_roomy = [](const Shape& shape) {
    return element_count(shape) <= kMostElements &&
           std::ranges::all_of(shape, [](int64_t dim) { return dim > 1; });
  };
  const Need need{.dtypes = kNumbers, .min_rank = 1, .max_rank = 3, .fits = is_roomy};
  const Wire first = draft.operand(def_of(Op::Loops), need);
  require(first.type().size() <= kMostElements, "the operand is too large");
  Author(draft, first).write();
}

}  // namespace tgauge::routines
