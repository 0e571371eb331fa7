#pragma once

#include <functional>
#include <span>

#include "lowering/loops/program.h"

/// Reading and rebuilding trees of the loop IR.
namespace tgauge::loops {

/// The loops around something, the outermost first.
using Nest = std::vector<const For*>;

/// One place where memory is read or written. It borrows the tree.
struct Access {
  const Element* element;
  /// Null for a read.
  const Store* store;
  Nest loops;
  /// Counts the statements in the order in which they are written.
  size_t statement;
  /// It is under a condition.
  bool is_guarded;

  BufferId buffer() const { return element->buffer; }
  bool writes() const { return store != nullptr; }
  bool reads() const { return store == nullptr || store->combine.has_value(); }
};

using Accesses = std::vector<Access>;

/// A statement's reads come before its write.
Accesses accesses_in(std::span<const Stmt> block, Nest outer = {});
/// Those of a loop's body, with that loop in their nests.
Accesses accesses_in(const For& loop, Nest outer);

/// Visits the expression and all its parts, indices included.
void for_each_part(const Expr& expr, const std::function<void(const Expr&)>& visit);
/// Visits each element that is read or written.
void for_each_element(const Block& block, const std::function<void(const Element&)>& visit);
bool uses_counter(const Expr& expr, const LoopId& loop);
bool holds_loop(std::span<const Stmt> block, const std::function<bool(const For&)>& wanted);
int64_t count_statements(const Block& block);
/// How often the body of the innermost of these loops runs.
double iterations(std::span<const For* const> loops);

/// For each buffer, or each storage, by id: whether a kernel, an input or an output uses it.
std::vector<bool> used_buffers(const Program& program);
std::vector<bool> used_storages(const Program& program);

/// Is given each part of an expression after its own parts have been changed.
using ExprChange = std::function<Expr(const Expr&)>;

Expr changed(const Expr& expr, const ExprChange& change);
/// The element of a store is changed as if it were read, and must stay an element.
Block changed(Block block, const ExprChange& change);

/// Puts expressions in the place of counters.
ExprChange substitution(std::map<LoopId, Expr> values);

/// The least and the greatest value of a form whose loops are all in `nest`.
struct Range {
  int64_t least;
  int64_t most;

  bool operator==(const Range&) const = default;
};
Range range_of(const Affine& form, const Nest& nest);
/// Of a loop that is in the nest.
int64_t extent_of(const LoopId& loop, const Nest& nest);

/// The statements that `body` gives for each point of `shape`, in loops that are named `prefix`
/// and their axis. An axis of 1 gets no loop.
Block nest_over(const Shape& shape, BufferId owner, std::string_view prefix,
                const std::function<Block(const Exprs&)>& body);

/// Whether all iterations of a loop update the same element through this store, so that each
/// lane of a vector can keep a total of its own. `loops` is that loop and those inside it.
bool is_reduced_over(const Store& store, std::span<const For* const> loops);

}  // namespace tgauge::loops
