#include "fuzz/rules/layers.h"

namespace tgauge::rules {
namespace {

// ONNX Runtime's own ops. Its kernels for the CPU take f32.

Need tokens() { return {.dtypes = {DType::F32}, .min_rank = 3, .max_rank = 3}; }

/// Each sequence's length, or a flag for each key.
Wire padding_mask(const Layer& layer, int64_t keys) {
  if (layer.choose.chance(0.4)) return {};
  return layer.choose.chance(0.5) ? layer.integers(DType::I32, {layer.dims[0]}, 1, keys)
                                  : layer.integers(DType::I32, {layer.dims[0], keys}, 0, 1);
}

int64_t draw_heads(Layer& layer) {
  const int64_t heads = layer.divisor(layer.dims[2]);
  layer.attrs["num_heads"] = heads;
  layer.maybe("scale", {0.25, 1.0});
  return heads;
}

void projecting_attention(Draft& draft, const OpDef& op) {
  Layer layer(draft, op, tokens());
  const int64_t heads = draw_heads(layer);
  const int64_t length = layer.dims[1];
  const int64_t width = 3 * layer.dims[2];
  layer.vary({"unidirectional"});
  layer.add({layer.weights({layer.dims[2], width}, Domain::WithinOne), layer.weights({width}),
             padding_mask(layer, length), Wire(), layer.maybe_weights({1, heads, length, length})});
}

void multi_head_attention(Draft& draft, const OpDef& op) {
  Layer layer(draft, op, tokens());
  const int64_t heads = draw_heads(layer);
  const int64_t past = draft.choose.below(3);
  const int64_t keys = past + layer.dims[1];
  const Shape cache{layer.dims[0], heads, past, layer.dims[2] / heads};
  layer.vary({"unidirectional"});
  layer.add_all(
      {layer.weights(layer.dims), layer.weights(layer.dims),
       layer.maybe_weights({3 * layer.dims[2]}), padding_mask(layer, keys),
       layer.maybe_weights({1, heads, layer.dims[1], keys}),
       past > 0 ? layer.weights(cache) : Wire(), past > 0 ? layer.weights(cache) : Wire()},
      past > 0 ? 3 : 1);
}

void grouped_attention(Draft& draft, const OpDef& op) {
  Layer layer(draft, op, {.dtypes = {DType::F32}});
  Choices& choose = draft.choose;
  const int64_t size = choose.one_of({8, 16});
  const int64_t heads = choose.between(1, 2);
  const int64_t kv_heads = layer.divisor(heads);
  const int64_t length = choose.between(1, 3);
  const int64_t past = choose.below(3);
  layer.x = layer.weights({1, length, heads * size});
  layer.attrs = {
      {"num_heads", heads}, {"kv_num_heads", kv_heads}, {"total_sequence_length", past + length}};
  layer.maybe("softcap", {2.0});
  layer.maybe("local_window_size", {1, 2});
  const auto current = [&] { return layer.weights({1, length, kv_heads * size}); };
  const auto earlier = [&] { return past > 0 ? layer.weights({1, kv_heads, past, size}) : Wire(); };
  Wires others{current(), current(), earlier(), earlier(),
               layer.integers(DType::I32, {1}, past + length - 1, past + length - 1)};
  if (size == 16 && choose.chance(0.6)) {
    layer.attrs["do_rotary"] = 1;
    layer.vary({"rotary_interleaved"});
    for (int table = 0; table < 2; ++table)
      others.push_back(layer.weights({past + length, size / 2}, Domain::WithinOne));
  }
  layer.add_all(others, 3);
}

void skip_norm(Draft& draft, const OpDef& op) {
  Layer layer(draft, op, tokens());
  const Shape row{layer.dims[2]};
  layer.maybe("epsilon", {1e-5, 0.1});
  Wires others{layer.weights(layer.dims), layer.weights(row, Domain::NonZero),
               layer.maybe_weights(row)};
  if (op.id == Op::SkipLayerNormalization) others.push_back(layer.maybe_weights(row));
  layer.add(others);
}

void embedding(Draft& draft, const OpDef& op) {
  Layer layer(draft, op, {.dtypes = {DType::F32}, .min_rank = 2, .max_rank = 2});
  const int64_t width = layer.dims[1];
  const Shape ids{draft.choose.between(1, 2), draft.choose.between(1, 3)};
  const Wire words = std::exchange(layer.x, layer.integers(DType::I32, ids, 0, layer.dims[0] - 1));
  const Wire segments = draft.choose.chance(0.6) ? layer.integers(DType::I32, ids, 0, 1) : Wire();
  const auto table = [&](int64_t rows) {
    return draft.input(
        draw_tensor(draft.choose, {DType::F32, {rows, width}}, InputMode::Ordinary, Domain::Any));
  };
  layer.maybe("epsilon", {1e-5, 0.1});
  layer.add_all({segments, words, table(ids[1]), segments ? table(2) : Wire(),
                 layer.weights({width}, Domain::NonZero), layer.weights({width}),
                 layer.integers(DType::I32, ids, 1, 1)},
                2);
}

void gelu(Draft& draft, const OpDef& op) {
  Layer layer(draft, op, {.dtypes = {DType::F32}, .min_rank = 1});
  if (op.id == Op::QuickGelu) layer.maybe("alpha", {1.0, 0.5});
  const bool has_bias =
      op.operands.least == 2 || (op.operands.most == 2 && draft.choose.chance(0.5));
  layer.add({has_bias ? layer.weights({layer.dims.back()}) : Wire()});
}

void fused_matmul(Draft& draft, const OpDef& op) {
  Layer layer(draft, op, {.dtypes = {DType::F32}, .min_rank = 2, .max_rank = 4});
  const int64_t left = draft.option(2);
  const int64_t right = draft.option(2);
  layer.attrs = {{"transA", left}, {"transB", right}};
  layer.maybe("alpha", {0.5, -2.0});
  const int64_t depth = layer.dims[layer.dims.size() - 1 - left];
  const int64_t columns = draft.choose.between(1, 4);
  layer.add({layer.weights(right == 1 ? Shape{columns, depth} : Shape{depth, columns})});
}

void packed_matmul(Draft& draft, const OpDef& op) {
  Layer layer(draft, op, {.dtypes = {DType::F32}, .min_rank = 2, .max_rank = 3});
  Choices& choose = draft.choose;
  const int64_t bits = choose.one_of({4, 4, 8, 2});
  const int64_t block = choose.one_of({16, 32});
  const int64_t columns = choose.between(1, 4);
  const int64_t blocks = (layer.dims.back() + block - 1) / block;
  layer.attrs = {{"K", layer.dims.back()}, {"N", columns}, {"bits", bits}, {"block_size", block}};
  const auto bytes = [&](const Shape& shape) {
    return draft.constant(draw_integers(choose, {DType::U8, shape}, 0, 255));
  };
  layer.add({bytes({columns, blocks, block * bits / 8}),
             draw_scale(draft, DType::F32, DType::U8, {columns, blocks}),
             choose.chance(0.5) ? bytes({columns, ((blocks * bits) + 7) / 8}) : Wire(), Wire(),
             layer.maybe_weights({columns})});
}

}  // namespace

Rules::Part fused() {
  return {"fuzz/rules/fused.cpp",
          {{{Op::FusedAttention}, projecting_attention},
           {{Op::MultiHeadAttention}, multi_head_attention},
           {{Op::GroupQueryAttention}, grouped_attention},
           {{Op::SkipLayerNormalization, Op::SkipSimplifiedLayerNormalization}, skip_norm},
           {{Op::EmbedLayerNormalization}, embedding},
           {{Op::FusedGelu, Op::FastGelu, Op::BiasGelu, Op::QuickGelu}, gelu},
           {{Op::FusedMatMul}, fused_matmul},
           {{Op::MatMulNBits}, packed_matmul}}};
}

}  // namespace tgauge::rules
