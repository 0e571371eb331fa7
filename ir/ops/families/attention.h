#pragma once

#include <array>
#include <optional>

#include "ir/graph/wire.h"

/// What ONNX's attention ops and ONNX Runtime's share.
namespace tgauge::ops {

/// The dims of a tensor that is [batch, heads, length, size], or [batch, length, heads * size].
struct Heads {
  /// `count` is for a tensor of rank 3. Rejects a shape that it doesn't divide.
  Heads(const Shape& shape, int64_t count);

  Shape apart() const { return {batch, heads, length, size}; }
  Shape joined() const { return {batch, length, heads * size}; }

  int64_t batch;
  int64_t heads;
  int64_t length;
  int64_t size;
};

/// From either form to the one of rank 4, and back to that of rank 3.
Wire split_heads(const Wire& x, int64_t count);
Wire join_heads(const Wire& x);
/// Repeats each head in place, until there are `count`.
Wire repeat_heads(const Wire& x, int64_t count);

/// Rejects keys and values that don't fit the queries.
void check_heads(const Heads& query, const Heads& key, const Heads& value);
/// The length of the operand, which holds earlier keys or values, or 0 if it is omitted.
int64_t past_length(const Call& call, int64_t operand, const Heads& current);
double attention_work(const Heads& query, const Heads& value, int64_t keys);
/// The attribute "scale", or 1 / sqrt(size) if that is missing or 0.
double scale_for(const Operation& op, int64_t size);

struct Attending {
  /// These three have rank 4.
  Wire query;
  Wire key;
  Wire value;
  double scale;
  double softcap = 0;
  /// Added to the scores, if it is given.
  Wire bias;
  /// Which keys a query sees, if not all.
  Wire allowed;
  std::optional<DType> softmax_dtype;
};

struct Attended {
  Wire output;
  /// The scores as they are, capped, and masked, and then the weights.
  std::array<Wire, 4> stages;
};

/// A query that sees no key gives zeros.
Attended attend(const Attending& parts);

/// Rotates pairs of the first elements of each head. The two tables broadcast against half of
/// those.
Wire rotated(const Wire& x, const Wire& cosines, const Wire& sines, bool is_interleaved);

}  // namespace tgauge::ops
