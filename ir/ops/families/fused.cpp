#include <cmath>

#include "ir/ops/families/attention.h"
#include "ir/ops/families/rows.h"

namespace tgauge::ops {
namespace {

/// These ops never broadcast the last two dims.
bool broadcasts_before_matrix(const Shape& from, const Shape& to) {
  return from.size() >= 2 && broadcasts_to(from, to) &&
         std::equal(from.end() - 2, from.end(), to.end() - 2);
}

// ONNX Runtime's own ops, which its optimisers make.

/// Refuses the operands from `first` on, which are for shared buffers and the like.
void refuse_operands_from(const Call& call, int64_t first) {
  if (call.count() > first) unsupported("operand {} is not supported", call.count() - 1);
}

// Attention

/// A mask holds each sequence's length, or else a flag for each key, or for each query and key.
void check_mask(const Call& call, int64_t mask, int64_t bias, const Heads& query, int64_t keys) {
  require_dtype(call, mask, {DType::I32});
  require_like_first(call, {bias});
  const Shape scores{query.batch, query.heads, query.length, keys};
  check_shape(scores);
  require(!call.has(bias) || broadcasts_before_matrix(call.shape(bias), scores),
          "operand {} doesn't fit the scores {}", bias, list_text(scores));
  const std::vector<Shape> forms{
      {query.batch}, {query.batch, keys}, {query.batch, query.length, keys}};
  if (call.has(mask) && std::ranges::count(forms, call.shape(mask)) == 0)
    unsupported("a mask of the shape {} is not supported", list_text(call.shape(mask)));
}

Wire masked_attention(const Operation& op, Attending parts, const Wire& mask) {
  const Heads query(parts.query.shape(), 0);
  const int64_t keys = parts.key.shape()[2];
  const Wire key = parts.query.positions(keys);
  parts.scale = scale_for(op, query.size);
  if (mask) {
    const int64_t rows = mask.rank() == 3 ? query.length : 1;
    const Wire is_kept = mask.rank() == 1
                             ? key < provided_within(mask, static_cast<double>(keys)).along(0, 4)
                             : mask.reshape({query.batch, 1, rows, keys}) > 0;
    const Wire zero = parts.query.scalar(0);
    const double lowest = -float_format(zero.dtype()).max_finite;
    parts.bias =
        plus_any(where(is_kept, zero, zero.scalar(std::max(op.real("mask_filter_value"), lowest))),
                 parts.bias);
  }
  if (op.flag("unidirectional"))
    parts.allowed =
        key <= key.positions(query.length, 0, 2) + static_cast<double>(keys - query.length);
  return join_heads(attend(parts).output);
}

/// The queries, keys and values that one product makes.
std::array<Heads, 3> projected_heads(const Call& call) {
  require_exact_rank(call, 0, 3);
  require_exact_rank(call, 1, 2);
  const int64_t width = call.shape(1)[1];
  const Ints sizes =
      call.op.has("qkv_hidden_sizes") ? call.op.ints("qkv_hidden_sizes") : Ints(3, width / 3);
  require(sizes.size() == 3 && std::ranges::min(sizes) > 0 && std::ranges::max(sizes) < width &&
              sizes[0] + sizes[1] + sizes[2] == width,
          "the weights' {} columns don't split into queries, keys and values", width);
  const auto part = [&](int64_t size) {
    return Heads({call.shape()[0], call.shape()[1], size}, positive(call, "num_heads"));
  };
  return {part(sizes[0]), part(sizes[1]), part(sizes[2])};
}

Types projecting_types(const Call& call) {
  refuse_operands_from(call, 6);
  const auto [query, key, value] = projected_heads(call);
  check_heads(query, key, value);
  require_like_first(call, {1, 2, 4});
  require_shape(call, 1, {call.shape()[2], call.shape(1)[1]});
  require_vector(call, 2, call.shape(1)[1]);
  require_exact_rank(call, 4, 5);
  const int64_t past = call.has(4) ? call.shape(4)[3] : 0;
  require_shape(call, 4, {2, key.batch, key.heads, past, key.size});
  require(!call.has(4) || key.size == value.size,
          "with a past, keys and values must be of one size");
  check_mask(call, 3, 5, query, past + key.length);
  Types types{{call.dtype(), value.joined()}};
  if (key.size == value.size)
    types.push_back({call.dtype(), {2, key.batch, key.heads, past + key.length, key.size}});
  return types;
}

Wires expand_projecting(const Expansion& in) {
  const Wire all = plus_any(in[0].matmul(in[1]), in[2]);
  Wires parts;
  for (int64_t start = 0; const Heads& part : projected_heads(in)) {
    const int64_t end = start + (part.heads * part.size);
    parts.push_back(split_heads(all.slice(2, std::exchange(start, end), end), part.heads));
  }
  for (int64_t i = 1; i < 3 && in[4]; ++i)
    parts[i] = concat({in[4].gather(0, all.integers({i - 1}).reshape({})), parts[i]}, 2);
  const Wire y = masked_attention(in.op, {parts[0], parts[1], parts[2], 0, 0, in[5]}, in[3]);
  if (parts[1].shape() != parts[2].shape()) return {y};
  const Attrs front{{"axes", Ints{0}}};
  return {y,
          concat({parts[1].then(Op::Unsqueeze, {}, front), parts[2].then(Op::Unsqueeze, {}, front)},
                 0)};
}

Types multi_head_types(const Call& call) {
  refuse_operands_from(call, 8);
  if (!call.has(1) || !call.has(2) || call.rank() != 3)
    unsupported("packed queries, keys and values are not supported");
  const int64_t heads = positive(call, "num_heads");
  const Heads query(call.shape(), heads);
  const Heads key(call.shape(1), heads);
  const Heads value(call.shape(2), heads);
  check_heads(query, key, value);
  if (call.has(3) && call.rank(1) == 4) unsupported("a bias for keys of rank 4 is not supported");
  require_like_first(call, {1, 2, 3, 6, 7});
  require_vector(call, 3, heads * ((2 * query.size) + value.size));
  const int64_t past = past_length(call, 6, key);
  require(past_length(call, 7, value) == past, "the past keys and values must be equally long");
  const int64_t keys = past + key.length;
  check_mask(call, 4, 5, query, keys);
  if (call.op.flag("unidirectional") && key.length != query.length)
    unsupported("\"unidirectional\" is not supported for more or fewer new keys than queries");
  return {{call.dtype(), {query.batch, query.length, heads * value.size}},
          {call.dtype(), {key.batch, heads, keys, key.size}},
          {call.dtype(), {key.batch, heads, keys, value.size}}};
}

Wires expand_multi_head(const Expansion& in) {
  Wires parts;
  for (int64_t i = 0, start = 0; i < 3; start += in.shape(i++).back()) {
    const Wire bias = in[3] ? in[3].slice(0, start, start + in.shape(i).back()) : Wire();
    const Wire current = split_heads(plus_any(in[i], bias), in.op.integer("num_heads"));
    parts.push_back(concat({i == 0 ? Wire() : in[5 + i], current}, 2));
  }
  return {masked_attention(in.op, {parts[0], parts[1], parts[2], 0, 0, in[5]}, in[4]), parts[1],
          parts[2]};
}

/// The operands are the query, key, value, past key, past value, each sequence's last position, and
/// the cosines and sines. Without a key and a value, the query holds all three.
struct GroupedDims {
  explicit GroupedDims(const Call& call)
      : heads(positive(call, "num_heads")),
        kv_heads(positive(call, "kv_num_heads")),
        all(call.shape(), call.has(1) ? heads : heads + (2 * kv_heads)),
        query({all.batch, heads, all.length, all.size}, 0),
        key({all.batch, kv_heads, all.length, all.size}, 0),
        past(past_length(call, 3, key)),
        total(positive(call, "total_sequence_length")),
        room(std::max(past, total)) {}

  int64_t heads;
  int64_t kv_heads;
  Heads all;
  Heads query;
  Heads key;
  int64_t past;
  int64_t total;
  int64_t room;
};

Types grouped_types(const Call& call) {
  refuse_operands_from(call, 8);
  require_exact_rank(call, 0, 3);
  const GroupedDims dims(call);
  check_heads(dims.query, dims.key, dims.key);
  require(call.has(5) && call.has(1) == call.has(2), "it needs the lengths, and a value for a key");
  require_like_first(call, {1, 2, 3, 4, 6, 7});
  for (const int64_t operand : {1, 2}) require_shape(call, operand, dims.key.joined());
  require(past_length(call, 4, dims.key) == dims.past,
          "the past keys and values must be equally long");
  require_dtype(call, 5, {DType::I32});
  require(call.type(5).size() == dims.all.batch, "it needs one length for each sequence");
  require(dims.total == dims.past + dims.all.length ||
              (dims.total >= dims.all.length && dims.total <= dims.past),
          "the total length {} doesn't fit the past and the new tokens", dims.total);
  if (call.op.flag("do_rotary")) {
    require(call.has(6) && call.has(7), "\"do_rotary\" needs cosines and sines");
    require_exact_rank(call, 6, 2);
    require_shape(call, 7, call.shape(6));
    require(2 * call.shape(6)[1] <= dims.all.size, "the cosines are longer than half a head");
  }
  check_shape(Shape{dims.all.batch, dims.heads, dims.all.length, dims.room});
  const TensorType cache{call.dtype(), {dims.all.batch, dims.kv_heads, dims.room, dims.all.size}};
  return {{call.dtype(), dims.query.joined()}, cache, cache};
}

Wires expand_grouped(const Expansion& in) {
  const GroupedDims dims(in);
  const auto length = static_cast<double>(dims.all.length);
  const Wire all = split_heads(in[0], dims.all.heads);
  const auto part = [&](int64_t operand) {
    const int64_t first = dims.heads + ((operand - 1) * dims.kv_heads);
    return in[1] ? split_heads(in[operand], dims.kv_heads)
                 : all.slice(1, first, first + dims.kv_heads);
  };
  // A prompt starts at 0, and is padded at its end. Later tokens end at the last position.
  const Wire given = in[5].cast(DType::I64).along(0, 4) + 1;
  const Wire ends =
      provided_zero(given, given - clamped(given, dims.total == dims.all.length ? 1 : length,
                                           static_cast<double>(dims.total)));
  const Wire starts = at_least(ends - length, 0);
  const Wire place = starts + all.positions(dims.all.length, 0, 2);
  const auto turned = [&](const Wire& x) {
    if (!in.op.flag("do_rotary")) return x;
    const Wire rows = place.reshape({dims.all.batch, 1, dims.all.length});
    const Wire cosines = in[6].gather(0, rows);
    return rotated(x, cosines, in[7].gather(0, rows), in.op.flag("rotary_interleaved"));
  };
  const Wire slot = all.positions(dims.room, 0, 2);
  const Wire newer = at_most(slot - starts, length - 1) + static_cast<double>(dims.past);
  const Wire source = where(slot < starts, slot, newer)
                          .expand({dims.all.batch, dims.kv_heads, dims.room, dims.all.size});
  const auto cached = [&](const Wire& past, const Wire& current) {
    return concat({past, current}, 2).then(Op::GatherElements, {source}, {{"axis", 2}});
  };
  const Wire key = all.positions(dims.room);
  Attending parts{.query = turned(all.slice(1, 0, dims.heads)),
                  .key = cached(in[3], turned(part(1))),
                  .value = cached(in[4], part(2)),
                  .scale = scale_for(in.op, dims.all.size),
                  .softcap = in.op.real("softcap"),
                  .allowed = key <= place};
  if (const int64_t window = in.op.integer("local_window_size"); window >= 0 && window < dims.room)
    parts.allowed = parts.allowed & (place - static_cast<double>(window) < key);
  // Nothing says what the padding holds.
  const auto before_end = [&](const Wire& position, const Wire& x) {
    const Wire is_inside = position < ends;
    return where(is_inside, x, x.then(Op::Unspecified, {}, {{"of", "Algorithm"}}));
  };
  return {join_heads(before_end(place, attend(parts).output)), before_end(slot, parts.key),
          before_end(slot, parts.value)};
}

// Normalisations

Wire layer_norm(const Expansion& in, const Wire& x, const Wire& scale, const Wire& shift) {
  return x.then(Op::LayerNormalization, {scale, shift}, {{"epsilon", in.op.real("epsilon")}});
}

Types skip_norm_types(const Call& call) {
  require_same_dtype(call);
  require_rank(call, 2);
  require(broadcasts_before_matrix(call.shape(1), call.shape()),
          "the skip may only broadcast over the batch");
  for (const int64_t operand : {2, 3, 4}) require_vector(call, operand, call.shape().back());
  TensorType statistic{DType::F32, call.shape()};
  statistic.shape.back() = 1;
  return {call.type(), statistic, statistic, call.type()};
}

/// Only training fills in the mean and the inverse deviation.
Wires expand_skip_norm(const Expansion& in) {
  const bool centres = in.op.is(Op::SkipLayerNormalization);
  const Wire sum = plus_any(in[0] + in[1], in[centres ? 4 : 3]);
  const Wire y =
      centres ? layer_norm(in, sum, in[2], in[3])
              : sum.then(Op::RMSNormalization, {in[2]}, {{"epsilon", in.op.real("epsilon")}});
  const Wire unset = y.constant(Tensor::filled(skip_norm_types(in)[1], 0))
                         .then(Op::Unspecified, {}, {{"of", "Algorithm"}});
  return {y, unset, unset, sum};
}

Types embedding_types(const Call& call) {
  require(call.has(2) && call.has(3) && call.has(5) && call.has(6) && call.has(1) == call.has(4),
          "it needs its tables, its scale and its shift");
  require_exact_rank(call, 0, 2);
  for (const int64_t operand : {0, 1, 7, 8}) require_dtype(call, operand, {DType::I32});
  for (const int64_t operand : {1, 7}) require_shape(call, operand, call.shape());
  require(!call.has(8) || broadcasts_to(call.shape(8), call.shape()),
          "the positions don't broadcast to the tokens");
  for (const int64_t table : {2, 3, 4}) require_exact_rank(call, table, 2);
  const int64_t width = call.shape(2)[1];
  for (int64_t operand = 3; operand <= 6; ++operand) {
    require_dtype(call, operand, {call.dtype(2)});
    require(!call.has(operand) || (call.rank(operand) > 0 && call.shape(operand).back() == width),
            "operand {} must have the width {}", operand, width);
  }
  const TensorType rows{call.dtype(2), {call.shape()[0], call.shape()[1], width}};
  return {rows, {DType::I32, {call.shape()[0]}}, rows};
}

Wires expand_embedding(const Expansion& in) {
  const Wire words = in[2].gather(0, in[0]);
  const Wire placed = words + in[3].gather(0, in[8] ? in[8] : words.positions(in.shape()[1]));
  const Wire sum = in[1] ? placed + in[4].gather(0, in[1]) : placed;
  const Wire lengths = in[7] ? equal(in[7], 1).cast(DType::I32).reduce(Op::ReduceSum, {1}, false)
                             : in[0].zeros({in.shape()[0]});
  return {layer_norm(in, sum, in[5], in[6]), lengths, sum};
}

// Activations and products

Types biased_type(const Call& call) {
  require_same_dtype(call);
  if (call.has(1)) require_rank(call, 1);
  if (call.has(1)) require_vector(call, 1, call.shape().back());
  return same_type(call);
}

Wires expand_gelu(const Expansion& in) {
  return {plus_any(in[0], in[1])
              .then(Op::Gelu, {}, {{"approximate", in.op.is(Op::FastGelu) ? "tanh" : "none"}})};
}

/// Where each axis of an operand of FusedMatMul comes from.
Ints operand_order(const Call& call, int64_t operand) {
  const std::string letter = operand == 0 ? "A" : "B";
  Ints order = count_up(0, call.rank(operand));
  require(
      !call.op.flag("transBatch" + letter) || (order.size() >= 3 && call.rank(0) == call.rank(1)),
      "to transpose a batch, both operands need one rank of at least 3");
  if (order.size() < 2) return order;
  if (call.op.flag("transBatch" + letter))
    std::rotate(order.begin(), order.begin() + 1, order.end() - 1);
  if (call.op.flag("trans" + letter)) std::swap(order[order.size() - 2], order.back());
  return order;
}

MatMulDims fused_dims(const Call& call) {
  std::array<Shape, 2> shapes;
  for (const int64_t operand : {0, 1}) {
    for (const int64_t axis : operand_order(call, operand))
      shapes[operand].push_back(call.shape(operand)[axis]);
  }
  return matmul_dims(shapes[0], shapes[1]);
}

Wires expand_fused_matmul(const Expansion& in) {
  const Wire left = in[0].transpose(operand_order(in, 0));
  return {left.matmul(in[1].transpose(operand_order(in, 1))) * in.op.real("alpha")};
}

int64_t ceiling(int64_t count, int64_t divisor) { return (count + divisor - 1) / divisor; }

Types packed_matmul_type(const Call& call) {
  if (call.has(4)) unsupported("the operand \"g_idx\" is not supported");
  if (call.op.integer("accuracy_level") > 1)
    unsupported("an \"accuracy_level\" above 1, which rounds the input, is not supported");
  const int64_t bits = call.op.integer("bits");
  const int64_t block = positive(call, "block_size");
  require((bits == 2 || bits == 4 || bits == 8) && block % 16 == 0,
          "it can't have {} bits in blocks of {}", bits, block);
  const int64_t columns = positive(call, "N");
  const int64_t blocks = ceiling(positive(call, "K"), block);
  require_rank(call, 1);
  require(call.shape().back() == call.op.integer("K"), "the input's last dim isn't \"K\"");
  require_dtype(call, 1, {DType::U8});
  require_like_first(call, {2, 5});
  require_dtype(call, 3, {DType::U8, call.dtype()});
  require_vector(call, 5, columns);
  const auto require_size = [&](int64_t operand, int64_t per_column) {
    require(!call.has(operand) || call.type(operand).size() == columns * per_column,
            "operand {} must have {} elements for each column", operand, per_column);
  };
  require_size(1, blocks * block * bits / 8);
  require_size(2, blocks);
  require_size(3, call.has(3) && call.dtype(3) == DType::U8 ? ceiling(blocks * bits, 8) : blocks);
  Shape shape = call.shape();
  shape.back() = columns;
  return {{call.dtype(), std::move(shape)}};
}

Wires expand_packed_matmul(const Expansion& in) {
  const int64_t bits = in.op.integer("bits");
  const int64_t block = in.op.integer("block_size");
  const int64_t columns = in.op.integer("N");
  const int64_t blocks = ceiling(in.op.integer("K"), block);
  const auto codes = [&](const Wire& bytes, int64_t count) {
    return bytes.reshape({columns, bytes.type().size() / columns})
        .then(Op::Unpack, {}, {{"bits", bits}, {"count", count}})
        .cast(in.dtype());
  };
  Wire zero = in[0].scalar(std::ldexp(0.5, static_cast<int>(bits)));
  if (in[3])
    zero = (in.dtype(3) == DType::U8 ? codes(in[3], blocks) : in[3]).reshape({columns, blocks, 1});
  const Wire steps = codes(in[1], blocks * block).reshape({columns, blocks, block}) - zero;
  const Wire weights =
      (steps * in[2].reshape({columns, blocks, 1})).reshape({columns, blocks * block});
  return {plus_any(in[0].matmul(weights.slice(1, 0, in.op.integer("K")).flipped()), in[5])};
}

}  // namespace

Rows fused() {
  using In = const Expansion&;
  const AttrSpec scale{"scale", AttrKind::Real};
  const AttrSpec heads = int_attr("num_heads").needed();
  const AttrSpec filter = real_attr("mask_filter_value", -10'000);
  const AttrSpec epsilon = real_attr("epsilon", 1e-12F);
  Rows rows = {
      {.id = Op::FusedAttention,
       .operands = {2, 7},
       .attrs = {heads, scale, filter, flag_attr("unidirectional"), ints_attr("qkv_hidden_sizes")},
       .infer = projecting_types,
       .expand = expand_projecting,
       .work = [](const Call& call,
                  const Types& results) { return 4 * matmul_work(call, results); },
       .auxiliary_operands = {3},
       .name = "com.microsoft.Attention"},
      {.id = Op::MultiHeadAttention,
       .operands = {1, 10},
       .attrs = {heads, scale, filter, flag_attr("unidirectional")},
       .infer = multi_head_types,
       .expand = expand_multi_head,
       .work =
           [](const Call& call, const Types&) {
             const Heads value(call.shape(2), call.op.integer("num_heads"));
             return attention_work(Heads(call.shape(), value.heads), value,
                                   value.length + past_length(call, 7, value));
           },
       .auxiliary_operands = {4},
       .name = "com.microsoft.MultiHeadAttention"},
      {.id = Op::GroupQueryAttention,
       .operands = {1, 16},
       .attrs = {heads, int_attr("kv_num_heads").needed(), scale, real_attr("softcap", 0),
                 int_attr("local_window_size", -1), flag_attr("do_rotary"),
                 flag_attr("rotary_interleaved"),
                 int_attr("total_sequence_length").needed().as_operand(6)},
       .infer = grouped_types,
       .expand = expand_grouped,
       .work =
           [](const Call& call, const Types&) {
             const GroupedDims dims(call);
             return attention_work(dims.query, dims.key, dims.room);
           },
       .auxiliary_operands = {5},
       .name = "com.microsoft.GroupQueryAttention"},
      {.id = Op::SkipLayerNormalization,
       .operands = {3, 5},
       .attrs = {epsilon},
       .infer = skip_norm_types,
       .expand = expand_skip_norm,
       .name = "com.microsoft.SkipLayerNormalization"},
      {.id = Op::SkipSimplifiedLayerNormalization,
       .operands = {3, 4},
       .attrs = {epsilon},
       .infer = skip_norm_types,
       .expand = expand_skip_norm,
       .name = "com.microsoft.SkipSimplifiedLayerNormalization"},
      {.id = Op::EmbedLayerNormalization,
       .operands = {1, 9},
       .attrs = {epsilon, int_attr("mask_index_type")},
       .infer = embedding_types,
       .expand = expand_embedding,
       .typed_operand = 2,
       .auxiliary_operands = {0, 1, 7, 8},
       .name = "com.microsoft.EmbedLayerNormalization"},
      {.id = Op::FusedGelu,
       .infer = same_type,
       .expand = expand_gelu,
       .name = "com.microsoft.Gelu"},
      {.id = Op::FastGelu,
       .operands = {1, 2},
       .infer = biased_type,
       .expand = expand_gelu,
       .name = "com.microsoft.FastGelu"},
      {.id = Op::BiasGelu,
       .operands = {2, 2},
       .infer = biased_type,
       .expand = expand_gelu,
       .name = "com.microsoft.BiasGelu"},
      {.id = Op::QuickGelu,
       .attrs = {real_attr("alpha", 1.702F)},
       .infer = same_type,
       .expand = [](In in) -> Wires {
         return {in[0].then(Op::Swish, {}, {{"alpha", in.op.real("alpha")}})};
       },
       .name = "com.microsoft.QuickGelu"},
      {.id = Op::FusedMatMul,
       .operands = {2, 2},
       .attrs = {real_attr("alpha", 1), flag_attr("transA"), flag_attr("transB"),
                 flag_attr("transBatchA"), flag_attr("transBatchB")},
       .infer = [](const Call& call) -> Types {
         require_same_dtype(call);
         return {{call.dtype(), fused_dims(call).result}};
       },
       .expand = expand_fused_matmul,
       .work = matmul_work,
       .name = "com.microsoft.FusedMatMul"},
      {.id = Op::MatMulNBits,
       .operands = {3, 6},
       .attrs = {int_attr("K").needed(), int_attr("N").needed(), int_attr("bits", 4),
                 int_attr("block_size").needed(), int_attr("accuracy_level", 0)},
       .infer = packed_matmul_type,
       .expand = expand_packed_matmul,
       .work = matmul_work,
       .auxiliary_operands = {1, 3},
       .name = "com.microsoft.MatMulNBits"},
  };
  for (OpDef& row : rows) {
    row.dtypes = floats();
    row.optional_results = true;
    row.origin = OpOrigin::Import;
    row.domain = kFusedDomain;
    row.onnx_name = row.name.substr(kFusedDomain.size() + 1);
  }
  return rows;
}

}  // namespace tgauge::ops
