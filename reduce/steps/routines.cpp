#include <algorithm>

#include <map>
#include "ir/base/error.h"
#include "ir/graph/rewriter.h"
#include "ir/routine/walk.h"
#include "reduce/steps/steps.h"

namespace tgauge::reduction {
namespace {

using namespace routine;

/// A loop program with its operands. One whose type has been changed is cut to fit.
struct Variant {
  Routine routine;
  /// For a tensor that has lost an axis of 1, or the end of an axis: the shape of what is kept.
  std::map<size_t, Shape> kept;
};

/// Is given the variants of one part of a routine, and says when it has had enough.
using Offer = std::function<bool(Variant)>;

Tensor corner_of(const Tensor& data, const Shape& kept, const Shape& shape) {
  Ints positions;
  for (int64_t position = 0; position < data.size(); ++position) {
    if (std::ranges::equal(coordinates_of(position, data.shape()), kept, std::less()))
      positions.push_back(position);
  }
  return data.picked(shape, positions);
}

/// Drops the operands and the results that nothing uses.
void add_variant(Search& search, Rewriter& rewriter, const Node& node, Variant variant) {
  Routine& routine = variant.routine;
  std::vector<bool> is_used(routine.tensors.size());
  for_each_expr(routine.body, [&](const Expr& part) {
    if (part.form == routine::ExprForm::Element) is_used[part.id] = true;
  });
  Builder& builder = rewriter.builder();
  const std::vector<size_t> ins = routine.tensors_of(Kind::In);
  ValueIds operands;
  for (size_t i = 0; i < ins.size(); ++i) {
    Variable& tensor = routine.tensors[ins[i]];
    const ValueId id = node.operands[i];
    if (!is_used[ins[i]] && (!operands.empty() || i + 1 < ins.size())) {
      tensor.kind = Kind::Var;
    } else if (variant.kept.contains(ins[i])) {
      operands.push_back(
          builder.input(corner_of(search.value_of(id), variant.kept.at(ins[i]), tensor.type.shape),
                        search.graph().value(id).name));
    } else {
      operands.push_back(rewriter[id]);
    }
  }
  const std::vector<size_t> outs = routine.tensors_of(Kind::Out);
  const std::vector<int> uses = use_counts(search.graph());
  ValueIds results;
  Naming naming{.node = node.name};
  for (size_t i = 0; i < outs.size(); ++i) {
    const std::string& name = search.graph().value(node.results[i]).name;
    // A schedule's step finds the program by a result's name.
    if (uses[index_of(node.results[i])] == 0 &&
        std::ranges::count(search.best().schedule.steps, name, &Step::at) == 0) {
      routine.tensors[outs[i]].kind = Kind::Var;
      if (is_used[outs[i]]) routine.body.insert(routine.body.begin(), {Declare{outs[i]}});
      continue;
    }
    results.push_back(node.results[i]);
    naming.results.push_back(name);
  }
  rewriter.replace(results, builder.add(Operation(std::move(routine)), operands, naming));
}

/// The statements that may stand for one.
std::vector<Block> simpler_than(const Stmt& stmt) {
  std::vector<Block> options(1);
  if (const auto* branch = stmt.as<Branch>())
    options.insert(options.end(), {branch->body, branch->otherwise});
  if (const auto* assign = stmt.as<Assign>(); assign != nullptr && assign->adds)
    options.push_back({{Assign{assign->target, assign->value}}});
  const auto* loop = stmt.as<Loop>();
  if (loop == nullptr) return options;
  const bool is_known = loop->from.form == routine::ExprForm::Number;
  const auto first = static_cast<int64_t>(is_known ? loop->from.integer : 0);
  for (const int64_t trips : {0, 1}) {
    options.push_back(loop->body);
    substitute(options.back(), loop->counter, index(first + (trips * loop->step)));
  }
  for (const int64_t trips : {2, 3, 5}) {
    options.push_back({{Loop{loop->counter, index(first), index(first + (trips * loop->step)),
                             loop->step, std::nullopt, loop->body}}});
  }
  options.push_back({{Loop{loop->counter, loop->from, loop->to, 1, loop->limit, loop->body}}});
  if (loop->step < 0) {
    options.push_back(
        {{Loop{loop->counter, index(0), index(first + 1), 1, loop->limit, loop->body}}});
  }
  return options;
}

Exprs simpler_than(const Expr& expr) {
  Exprs options = {number(expr.dtype, 0), number(expr.dtype, 1)};
  for (const Expr& operand : expr.operands) {
    if (expr.form == routine::ExprForm::Apply && operand.dtype == expr.dtype)
      options.push_back(operand);
  }
  if (expr.form == routine::ExprForm::Number && !is_float(expr.dtype) &&
      expr.dtype != DType::Bool) {
    for (const Wide smaller : {expr.integer / 2, expr.integer - (expr.integer > 0 ? 1 : 0)})
      options.emplace_back(expr).integer = smaller;
  }
  return options;
}

/// The block and the position of statement number `wanted`. Null past the last.
std::pair<Block*, size_t> find_statement(Block& block, size_t& wanted) {
  for (size_t position = 0; position < block.size(); ++position) {
    if (wanted-- == 0) return {&block, position};
    for (Block* inner : blocks_of(block[position])) {
      if (const auto found = find_statement(*inner, wanted); found.first != nullptr) return found;
    }
  }
  return {nullptr, 0};
}

// Each of these offers the variants of the part number `part`, and says whether there is one.

bool vary_statement(Routine routine, size_t part, const Offer& offer) {
  const auto [block, position] = find_statement(routine.body, part);
  if (block == nullptr) return false;
  const Block before = *block;
  for (const Block& option : simpler_than(before[position])) {
    *block = before;
    block->insert(block->erase(block->begin() + static_cast<ptrdiff_t>(position)), option.begin(),
                  option.end());
    if (offer({routine})) break;
  }
  return true;
}

bool vary_expression(Routine routine, size_t part, const Offer& offer) {
  std::vector<Expr*> parts;
  for_each_stmt(routine.body, [&](Stmt& stmt) {
    for_each_read_part(stmt, [&](Expr& one) { parts.push_back(&one); });
  });
  if (part >= parts.size()) return false;
  // From the back, so that a whole comes before its parts.
  Expr& place = *parts[parts.size() - 1 - part];
  for (Expr& option : simpler_than(place)) {
    place = std::move(option);
    if (offer({routine})) break;
  }
  return true;
}

bool vary_tensor(Routine routine, size_t part, const Offer& offer) {
  if (part >= routine.tensors.size()) return false;
  const Shape shape = routine.tensors[part].type.shape;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    Variant flatter{routine, {{part, shape}}};
    flatter.kept[part][axis] = 1;
    Shape& fewer = flatter.routine.tensors[part].type.shape;
    fewer.erase(fewer.begin() + static_cast<ptrdiff_t>(axis));
    for_each_expr(flatter.routine.body, [&](Expr& one) {
      if (one.form == routine::ExprForm::Element && one.id == part)
        one.operands.erase(one.operands.begin() + static_cast<ptrdiff_t>(axis));
    });
    if (offer(std::move(flatter))) return true;
    for (const int64_t dim : {int64_t{2}, int64_t{3}, shape[axis] / 2, shape[axis] - 1}) {
      if (dim < 2 || dim >= shape[axis]) continue;
      Variant shorter{routine};
      shorter.routine.tensors[part].type.shape[axis] = dim;
      shorter.kept[part] = shorter.routine.tensors[part].type.shape;
      if (offer(std::move(shorter))) return true;
    }
  }
  return true;
}

}  // namespace

void shrink_loop_programs(Search& search) {
  for (size_t position = 0; position < search.graph().nodes().size(); ++position) {
    const auto node = [&] {
      const std::vector<Node>& nodes = search.graph().nodes();
      return position < nodes.size() && nodes[position].op.is(Op::Loops) ? &nodes[position]
                                                                         : nullptr;
    };
    bool has_shrunk = false;
    const Offer offer = [&](Variant variant) {
      return has_shrunk = search.attempt([&] {
        return with_node(search.graph(), position, [&](Rewriter& rewriter, const Node& old) {
          add_variant(search, rewriter, old, std::move(variant));
        });
      });
    };
    if (node() != nullptr) offer({node()->op.program()});
    for (const auto vary : {vary_statement, vary_expression, vary_tensor}) {
      for (size_t part = 0; node() != nullptr; part += has_shrunk ? 0 : 1) {
        has_shrunk = false;
        if (!vary(node()->op.program(), part, offer)) break;
      }
    }
  }
}

Operation with_dtype(const Operation& loops, DType from, DType to) {
  require(from != DType::I64, "indices must stay what they are");
  Routine routine = loops.program();
  for (Variable& tensor : routine.tensors) {
    if (tensor.type.dtype == from) tensor.type.dtype = to;
  }
  for_each_expr(routine.body, [&](Expr& part) {
    if (part.dtype != from) return;
    if (part.form == routine::ExprForm::Number) part = number(to, value_of(part).real(0));
    part.dtype = to;
  });
  // As text, all its types are checked again.
  return Operation(Op::Loops, Operation(std::move(routine)).attrs());
}

}  // namespace tgauge::reduction
