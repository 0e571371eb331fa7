#include "ir/ops/families/attention.h"

#include <cmath>

#include "ir/ops/families/rows.h"

namespace tgauge::ops {
namespace {

// Attention

struct AttentionDims {
  explicit AttentionDims(const Call& call)
      : query(call.shape(0), heads(call, "q_num_heads")),
        key(call.shape(1), heads(call, "kv_num_heads")),
        value(call.shape(2), heads(call, "kv_num_heads")),
        past(past_length(call, 4, key)),
        keys(past + key.length) {}

  static int64_t heads(const Call& call, std::string_view attr) {
    return call.rank() == 3 ? positive(call, attr) : 0;
  }

  Heads query;
  Heads key;
  Heads value;
  int64_t past;
  int64_t keys;
};

Types attention_types(const Call& call) {
  for (const int64_t operand : {1, 2}) require_exact_rank(call, operand, call.rank());
  const auto [query, key, value, past, keys] = AttentionDims(call);
  check_heads(query, key, value);
  require_like_first(call, {1, 4});
  require_dtype(call, 2, kFloats);
  require_dtype(call, 5, {call.dtype(2)});
  require(call.has(4) == call.has(5) && past_length(call, 5, value) == past,
          "the past keys and values must be equally long");
  require(!call.has(4) || !call.has(6), "give either past keys or the lengths without padding");
  require_dtype(call, 6, {DType::I64});
  require_vector(call, 6, query.batch);
  const Shape scores{query.batch, query.heads, query.length, keys};
  check_shape(scores);
  if (call.has(3)) {
    Shape mask = call.shape(3);
    require(!mask.empty() && mask.back() <= keys, "the mask is longer than the {} keys", keys);
    mask.back() = keys;
    require(broadcasts_to(mask, scores), "the mask doesn't broadcast to {}", list_text(scores));
  }
  const int64_t stage = call.op.integer("qk_matmul_output_mode");
  require(stage >= 0 && stage <= 3, "\"qk_matmul_output_mode\" must be from 0 to 3");
  require(!call.op.has("softmax_precision") || kFloats.contains(call.op.dtype("softmax_precision")),
          "\"softmax_precision\" must be a float dtype");
  Heads result = query;
  result.size = value.size;
  return {{call.dtype(), call.rank() == 3 ? result.joined() : result.apart()},
          {call.dtype(), {key.batch, key.heads, keys, key.size}},
          {call.dtype(2), {key.batch, key.heads, keys, value.size}},
          {call.dtype(), scores}};
}

/// The keys that causality, the windows and the padding leave to each query.
Wire visible_keys(const Expansion& in, const AttentionDims& dims) {
  const Wire key = in[0].positions(dims.keys);
  const Wire lengths = in[6] ? in[6].along(0, 4) : Wire();
  const Wire offset = lengths ? lengths - static_cast<double>(dims.query.length)
                              : key.scalar(static_cast<double>(dims.past));
  const Wire place = in[0].positions(dims.query.length, 0, 2) + offset;
  const auto reach = [&](std::string_view side) {
    return static_cast<double>(std::min(in.op.integer(side), dims.keys + dims.query.length));
  };
  Wire allowed = lengths ? key < lengths : Wire();
  if (in.op.flag("is_causal")) allowed = both(allowed, key <= place);
  if (const double left = reach("left_window_size"); left >= 0)
    allowed = both(allowed, place - left <= key);
  if (const double right = reach("right_window_size"); right >= 0)
    allowed = both(allowed, key <= place + right);
  return allowed;
}

Wires expand_attention(const Expansion& in) {
  const AttentionDims dims(in);
  Attending parts{
      .query = split_heads(in[0], dims.query.heads),
      .key = concat({in[4], split_heads(in[1], dims.key.heads)}, 2),
      .value = concat({in[5], split_heads(in[2], dims.key.heads)}, 2),
      .scale = in.op.has("scale") ? in.op.real("scale") : scale_for(in.op, dims.query.size),
      .softcap = in.op.real("softcap"),
      .allowed = visible_keys(in, dims)};
  if (in.op.has("softmax_precision")) parts.softmax_dtype = in.op.dtype("softmax_precision");
  if (in[3]) {
    const bool selects = in.dtype(3) == DType::Bool;
    Wire mask = selects ? in[3] : in[3].cast(in.dtype());
    Shape rest = mask.shape();
    rest.back() = dims.keys - rest.back();
    if (rest.back() > 0)
      mask = concat({mask, mask.scalar(selects ? 0 : -INFINITY).expand(rest)}, mask.rank() - 1);
    (selects ? parts.allowed : parts.bias) = selects ? both(parts.allowed, mask) : mask;
  }
  const auto [output, stages] = attend(parts);
  return {in.rank() == 3 ? join_heads(output) : output, parts.key, parts.value,
          stages[in.op.integer("qk_matmul_output_mode")]};
}

// RotaryEmbedding

Heads rotary_heads(const Call& call) {
  return {call.shape(), call.rank() == 3 ? positive(call, "num_heads") : 0};
}

Types rotary_type(const Call& call) {
  const Heads x = rotary_heads(call);
  const int64_t given = call.op.integer("rotary_embedding_dim");
  const int64_t rotating = given == 0 ? x.size : given;
  require(rotating > 0 && rotating <= x.size && rotating % 2 == 0,
          "it can't rotate {} elements of a head of {}", rotating, x.size);
  require_like_first(call, {1, 2});
  require_dtype(call, 3, {DType::I64});
  require_shape(call, 3, {x.batch, x.length});
  require_exact_rank(call, 1, call.has(3) ? 2 : 3);
  const Shape table =
      call.has(3) ? Shape{call.shape(1)[0], rotating / 2} : Shape{x.batch, x.length, rotating / 2};
  for (const int64_t operand : {1, 2}) require_shape(call, operand, table);
  return same_type(call);
}

Wires expand_rotary(const Expansion& in) {
  const Heads x = rotary_heads(in);
  const auto table = [&](const Wire& all) {
    return (in[3] ? all.gather(0, in[3]) : all).reshape({x.batch, 1, x.length, all.shape().back()});
  };
  const Wire cosines = table(in[1]);
  const Wire y =
      rotated(split_heads(in[0], x.heads), cosines, table(in[2]), in.op.flag("interleaved"));
  return {in.rank() == 3 ? join_heads(y) : y};
}

}  // namespace

Heads::Heads(const Shape& shape, int64_t count) {
  require(shape.size() == 3 || shape.size() == 4, "{} must have rank 3 or 4", list_text(shape));
  const bool is_apart = shape.size() == 4;
  heads = is_apart ? shape[1] : count;
  require(heads > 0 && (is_apart || shape[2] % heads == 0), "{} can't have {} heads",
          list_text(shape), heads);
  batch = shape[0];
  length = shape[is_apart ? 2 : 1];
  size = is_apart ? shape[3] : shape[2] / heads;
}

Wire split_heads(const Wire& x, int64_t count) {
  if (x.rank() == 4) return x;
  const Heads dims(x.shape(), count);
  return x.reshape({dims.batch, dims.length, dims.heads, dims.size}).move_axis(2, 1);
}

Wire join_heads(const Wire& x) { return x.move_axis(1, 2).reshape(Heads(x.shape(), 0).joined()); }

Wire repeat_heads(const Wire& x, int64_t count) {
  const int64_t copies = count / x.shape()[1];
  if (copies == 1) return x;
  Ints sources = count_up(0, count);
  for (int64_t& source : sources) source /= copies;
  return x.gather(1, x.integers(sources));
}

void check_heads(const Heads& query, const Heads& key, const Heads& value) {
  require(key.batch == query.batch && value.batch == query.batch,
          "the queries, keys and values must have one batch size");
  require(key.size == query.size && key.size > 0, "a query has {} elements, but a key has {}",
          query.size, key.size);
  require(key.heads == value.heads && key.length == value.length,
          "the keys and the values must have the same heads and length");
  require(query.heads % key.heads == 0, "{} heads of keys don't divide {} of queries", key.heads,
          query.heads);
}

int64_t past_length(const Call& call, int64_t operand, const Heads& current) {
  if (!call.has(operand)) return 0;
  require_exact_rank(call, operand, 4);
  const int64_t length = call.shape(operand)[2];
  require_shape(call, operand, {current.batch, current.heads, length, current.size});
  return length;
}

double attention_work(const Heads& query, const Heads& value, int64_t keys) {
  return static_cast<double>(query.batch * query.heads * query.length) *
         static_cast<double>(keys * (query.size + value.size));
}

double scale_for(const Operation& op, int64_t size) {
  return op.has("scale") && op.real("scale") != 0 ? op.real("scale") : 1 / std::sqrt(size);
}

Attended attend(const Attending& parts) {
  const DType dtype = parts.query.dtype();
  const int64_t heads = parts.query.shape()[1];
  // ONNX scales both factors, which rounds the most.
  const double root = std::sqrt(std::abs(parts.scale));
  Wire factor = parts.query.scalar(root);
  // Its function takes that root in f32, whatever the dtype.
  if (dtype == DType::F64)
    factor = give_or_take(factor, factor.scalar(3 * kF32Format.unit_roundoff * root));
  const Wire query = parts.query * (parts.scale < 0 ? -factor : factor);
  const Wire raw = query.matmul(repeat_heads(parts.key * factor, heads).flipped());
  const Wire capped =
      parts.softcap > 0 ? (raw / parts.softcap).then(Op::Tanh) * parts.softcap : raw;
  Wire masked = plus_any(capped, parts.bias);
  if (parts.allowed) masked = where(parts.allowed, masked, masked.scalar(-INFINITY));

  Wire seen = parts.allowed;
  if (parts.bias) seen = both(seen, parts.bias > -INFINITY);
  const Wire zero = raw.scalar(0);
  const Wire sees_any = seen ? seen.reduce(Op::ReduceMax, {seen.rank() - 1}) : Wire();
  const Wire logits = sees_any ? where(sees_any, masked, zero) : masked;
  Wire weights = logits.cast(parts.softmax_dtype.value_or(dtype)).then(Op::Softmax).cast(dtype);
  if (sees_any) weights = where(sees_any, weights, zero);
  return {weights.matmul(repeat_heads(parts.value.cast(dtype), heads)),
          {raw, capped, masked, weights}};
}

Wire rotated(const Wire& x, const Wire& cosines, const Wire& sines, bool is_interleaved) {
  const int64_t half = cosines.shape().back();
  // The firsts of the pairs, then the seconds, and then what isn't rotated.
  Ints order = count_up(0, x.shape().back());
  for (int64_t i = 0; i < 2 * half && is_interleaved; ++i) order[i] = (i % half * 2) + (i / half);
  Ints back(order.size());
  for (int64_t i = 0; i < std::ssize(order); ++i) back[order[i]] = i;
  const Wire sorted = x.gather(3, x.integers(order));
  const Wire real = sorted.slice(3, 0, half);
  const Wire imaginary = sorted.slice(3, half, 2 * half);
  const auto combined = [&](const Wire& along, const Wire& across) {
    const Wire first = along * cosines;
    return first + across * sines;
  };
  return concat({combined(real, -imaginary), combined(imaginary, real),
                 sorted.slice(3, 2 * half, std::ssize(order))},
                3)
      .gather(3, x.integers(back));
}

Rows attention() {
  return {
      {.id = Op::Attention,
       .operands = {3, 7},
       .dtypes = floats(23),
       .attrs = {flag_attr("is_causal"),
                 int_attr("q_num_heads"),
                 int_attr("kv_num_heads"),
                 {"scale", AttrKind::Real},
                 real_attr("softcap", 0),
                 dtype_attr("softmax_precision"),
                 int_attr("qk_matmul_output_mode", 0),
                 int_attr("left_window_size", -1).from_opset(25),
                 int_attr("right_window_size", -1).from_opset(25)},
       .infer = attention_types,
       .expand = expand_attention,
       .first_opset =
           [](const Call& call) {
             const bool pads_mask = call.has(3) && call.shape(3).back() < AttentionDims(call).keys;
             return call.has(6) || pads_mask ? 24 : 23;
           },
       .work =
           [](const Call& call, const Types&) {
             const AttentionDims dims(call);
             return attention_work(dims.query, dims.value, dims.keys);
           },
       .auxiliary_operands = {3, 6},
       .optional_results = true},
      {.id = Op::RotaryEmbedding,
       .operands = {3, 4},
       .dtypes = {{23, kFloats - DTypeSet{DType::F64}}},
       .attrs = {flag_attr("interleaved"), int_attr("num_heads"),
                 int_attr("rotary_embedding_dim", 0)},
       .infer = rotary_type,
       .expand = expand_rotary,
       .auxiliary_operands = {3}},
  };
}

}  // namespace tgauge::ops
