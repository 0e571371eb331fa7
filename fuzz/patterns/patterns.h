#pragma once

#include <vector>

#include "fuzz/generator/draft.h"

/// The shapes of nodes that optimisers look for. Each is written here as exporters write it, and
/// variation.h then changes one thing about it: a matcher that checks too little still fires.
namespace tgauge::patterns {

struct Pattern {
  std::string_view name;
  double weight;
  /// The fewest nodes that it takes.
  int64_t nodes;
  /// The op without which it can't be made, and whose dtypes it may have.
  Op key_op;
  /// Of the value that it starts from.
  Need need;
  void (*build)(Draft& draft, Wire x);
};

using Patterns = std::vector<Pattern>;

Patterns algebra();
Patterns layers();
Patterns products();
Patterns quantised();
Patterns views();

/// Family by family.
const std::vector<Patterns>& all();

// Shared between patterns.

/// One of `ops` on `x`, with whatever else that op's rule draws.
Wire then_one_of(Draft& draft, const Wire& x, const OpList& ops);
/// Any op of the case on `x`.
Wire then_anything(Draft& draft, const Wire& x);
/// An op that often changes nothing, in a form that keeps the shape of `x` but may move elements.
Wire then_same_shape(Draft& draft, const Wire& x);
Wire then_activation(Draft& draft, const Wire& x);
/// x op c or c op x, where c is a constant that has identities.
Wire with_notable(Draft& draft, const Wire& x);
/// x op c or c op x, with any arithmetic op.
Wire with_operand(Draft& draft, const Wire& x, const Wire& c);
/// The same with drawn weights, of any shape that broadcasts to that of `x`.
Wire with_weights(Draft& draft, const Wire& x);
/// A scalar constant of `x`'s dtype.
Wire number(const Wire& x, double value);
/// A constant of `x`'s dtype, with drawn elements.
Wire weights(Draft& draft, const Wire& x, Shape shape, Domain domain = Domain::Any);
/// Weights along the last axis of `x`.
Wire row(Draft& draft, const Wire& x, Domain domain = Domain::Any);
/// Whether a part that can be left out comes next, before `rest` more nodes.
bool includes(Draft& draft, double chance, int64_t rest = 0);

}  // namespace tgauge::patterns
