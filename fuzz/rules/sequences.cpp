#include <algorithm>

#include "fuzz/rules/layers.h"

namespace tgauge::rules {
namespace {

// Ops over a sequence of tokens or of time steps.

constexpr int64_t kMostSteps = 6;

void attention(Draft& draft, const OpDef& op) {
  Layer layer(draft, op, of_rank(3, 4));
  Choices& choose = draft.choose;
  const bool is_joined = layer.x.rank() == 3;
  const int64_t batch = layer.dims[0];
  const int64_t heads = is_joined ? layer.divisor(layer.dims[2]) : layer.dims[1];
  const int64_t queries = layer.dims[is_joined ? 1 : 2];
  const int64_t size = is_joined ? layer.dims[2] / heads : layer.dims[3];
  const int64_t kv_heads = layer.divisor(heads);
  const int64_t keys = choose.chance(0.5) ? queries : choose.between(1, 5);
  const int64_t value_size = choose.chance(0.3) ? choose.between(1, size) : size;
  const int64_t past = choose.chance(0.3) ? choose.between(1, 3) : 0;
  if (is_joined) layer.attrs = {{"q_num_heads", heads}, {"kv_num_heads", kv_heads}};
  layer.vary({"is_causal"});
  layer.maybe("scale", {0.25, 1.0, 0.1});
  layer.maybe("softcap", {2.0, 0.5});
  if (choose.chance(0.3)) layer.maybe("softmax_precision", {std::string("f32")});
  layer.maybe("left_window_size", {0, 1, 2});
  layer.maybe("right_window_size", {0, 1, 2});
  const auto current = [&](int64_t width) {
    return layer.weights(is_joined ? Shape{batch, keys, kv_heads * width}
                                   : Shape{batch, kv_heads, keys, width});
  };
  Wires others{current(size), current(value_size), Wire()};
  const Shape mask =
      choose.chance(0.5) ? Shape{queries, past + keys} : Shape{batch, 1, queries, past + keys};
  if (choose.chance(0.5))
    others[2] = choose.chance(0.5) ? layer.weights(mask) : layer.integers(DType::Bool, mask, 0, 1);
  if (past > 0) {
    others.push_back(layer.weights({batch, kv_heads, past, size}));
    others.push_back(layer.weights({batch, kv_heads, past, value_size}));
    if (!choose.chance(0.3)) return layer.add_all(others, 3);
    // ONNX's text and its function disagree on the order of the stages between these.
    layer.maybe("qk_matmul_output_mode", {0, 3});
    return layer.add_all(others, 4);
  }
  if (layer.has_opset(24) && choose.chance(0.3))
    others.insert(others.end(), {Wire(), Wire(), layer.integers(DType::I64, {batch}, 1, keys)});
  layer.add(others);
}

void rotary(Draft& draft, const OpDef& op) {
  Layer layer(draft, op, {.min_rank = 3, .max_rank = 4, .fits = [](const Shape& shape) {
                            return shape.back() % 2 == 0;
                          }});
  const bool is_joined = layer.x.rank() == 3;
  const int64_t heads = is_joined ? layer.divisor(layer.dims[2] / 2) : 1;
  int64_t pairs = layer.dims.back() / heads / 2;
  if (is_joined) layer.attrs["num_heads"] = heads;
  if (draft.choose.chance(0.4))
    layer.attrs["rotary_embedding_dim"] = 2 * (pairs = draft.choose.between(1, pairs));
  layer.vary({"interleaved"});
  const Shape tokens{layer.dims[0], layer.dims[is_joined ? 1 : 2]};
  const bool has_positions = draft.choose.chance(0.6);
  const Shape table =
      has_positions ? Shape{tokens[1] + 2, pairs} : Shape{tokens[0], tokens[1], pairs};
  layer.add({layer.weights(table, Domain::WithinOne), layer.weights(table, Domain::WithinOne),
             has_positions ? layer.integers(DType::I64, tokens, 0, tokens[1] + 1) : Wire()});
}

void recurrent(Draft& draft, const OpDef& op) {
  Layer layer(draft, op, {.min_rank = 3, .max_rank = 3, .fits = [](const Shape& shape) {
                            return std::max(shape[0], shape[1]) <= kMostSteps;
                          }});
  Choices& choose = draft.choose;
  layer.vary({"direction"});
  if (choose.chance(0.15)) layer.vary({"layout"});
  const Operation settled(op, layer.attrs);
  const int64_t ways = settled.choice("direction") == "bidirectional" ? 2 : 1;
  const int64_t size = choose.between(1, 3);
  const int64_t time_axis = settled.integer("layout");
  const int64_t batch = layer.dims[1 - time_axis];
  const bool has_memory = op.id == Op::LSTM;
  const int64_t gates = has_memory ? 4 : 1 + (2 * static_cast<int64_t>(op.id == Op::GRU));
  layer.attrs["hidden_size"] = size;
  if (op.id == Op::GRU) layer.maybe("linear_before_reset", {1});
  // ONNX doesn't say whether the clip also applies to an LSTM's memory.
  has_memory ? layer.maybe("input_forget", {1}) : layer.maybe("clip", {0.5, 2.0});
  if (choose.chance(0.25)) {
    std::vector<std::string_view> names(ways * (has_memory ? 3 : (gates + 1) / 2));
    for (std::string_view& name : names) name = choose.one_of({"Tanh", "Relu", "Sigmoid"});
    // Which function takes which parameter is only clear if all take both.
    if (choose.chance(0.3)) {
      std::ranges::fill(names, "HardSigmoid");
      for (const char* parameter : {"activation_alpha", "activation_beta"}) {
        Reals values(names.size());
        for (double& value : values) value = choose.one_of({0.25, 0.5, 0.125});
        layer.attrs[parameter] = values;
      }
    }
    layer.attrs["activations"] = join(names, ",");
  }
  const Shape state = time_axis == 0 ? Shape{ways, batch, size} : Shape{batch, ways, size};
  Wires others{
      layer.weights({ways, gates * size, layer.dims[2]}, Domain::WithinOne),
      layer.weights({ways, gates * size, size}, Domain::WithinOne),
      layer.maybe_weights({ways, 2 * gates * size}),
      choose.chance(0.4) ? layer.integers(DType::I32, {batch}, 1, layer.dims[time_axis]) : Wire(),
      layer.maybe_weights(state)};
  if (has_memory)
    others.insert(others.end(),
                  {layer.maybe_weights(state), layer.maybe_weights({ways, 3 * size})});
  layer.add(others, has_memory ? 3 : 2);
}

void linear_attention(Draft& draft, const OpDef& op) {
  Layer layer(draft, op, {.min_rank = 3, .max_rank = 3, .fits = [](const Shape& shape) {
                            return shape[1] <= kMostSteps;
                          }});
  const int64_t heads = layer.divisor(layer.dims[2]);
  const int64_t kv_heads = layer.divisor(heads);
  const int64_t size = layer.dims[2] / heads;
  const int64_t value_size = draft.choose.between(1, std::min<int64_t>(size, 3));
  layer.attrs = {{"q_num_heads", heads}, {"kv_num_heads", kv_heads}};
  layer.vary({"update_rule"});
  layer.maybe("scale", {0.5});
  const std::string rule = Operation(op, layer.attrs).choice("update_rule");
  const auto tokens = [&](int64_t width) {
    return layer.weights({layer.dims[0], layer.dims[1], kv_heads * width}, Domain::WithinOne);
  };
  layer.add_all(
      {tokens(size), tokens(value_size),
       layer.maybe_weights({layer.dims[0], kv_heads, size, value_size}),
       rule.starts_with("gated") ? tokens(draft.choose.one_of<int64_t>({1, size})) : Wire(),
       rule.ends_with("delta") ? tokens(1) : Wire()},
      2);
}

void causal_conv(Draft& draft, const OpDef& op) {
  Layer layer(draft, op, of_rank(3));
  layer.vary({"activation"});
  layer.maybe("dilation", {2});
  const int64_t taps = draft.choose.between(2, 4);
  const int64_t history = (taps - 1) * Operation(op, layer.attrs).integer("dilation");
  layer.add({layer.weights({layer.dims[1], 1, taps}), layer.maybe_weights({layer.dims[1]}),
             layer.maybe_weights({layer.dims[0], layer.dims[1], history})},
            2);
}

void cache_update(Draft& draft, const OpDef& op) {
  Layer layer(draft, op, of_rank(3, 4));
  const int64_t axis = draft.choose.between(1, layer.x.rank() - 2);
  layer.attrs["axis"] = draft.written(axis, layer.x.rank());
  layer.vary({"mode"});
  Shape update = layer.dims;
  update[axis] = draft.choose.between(1, update[axis]);
  const bool wraps = Operation(op, layer.attrs).choice("mode") == "circular";
  layer.add({layer.weights(update), layer.integers(DType::I64, {layer.dims[0]}, 0,
                                                   layer.dims[axis] - (wraps ? 0 : update[axis]))});
}

void reverse(Draft& draft, const OpDef& op) {
  Layer layer(draft, op, of_rank(2, 4));
  const int64_t time = draft.choose.below(2);
  layer.attrs = {{"time_axis", time}, {"batch_axis", 1 - time}};
  layer.add({layer.integers(DType::I64, {layer.dims[1 - time]}, 1, layer.dims[time])});
}

void transform(Draft& draft, const OpDef& op) {
  Layer layer(draft, op,
              {.min_rank = 3, .max_rank = op.id == Op::DFT ? 4 : 3, .fits = [](const Shape& shape) {
                 return shape.back() <= 2 && shape[1] >= 2;
               }});
  const bool is_real = layer.dims.back() == 1;
  layer.attrs["onesided"] = is_real ? draft.option(2) : 0;
  if (op.id == Op::DFT) {
    layer.attrs["axis"] = draft.choose.between(1, layer.x.rank() - 2);
    if (layer.attrs["onesided"] == Attr(0)) layer.vary({"inverse"});
    layer.maybe("dft_length", {4, 5, 8});
    return layer.add({});
  }
  const int64_t length = draft.choose.between(2, std::min<int64_t>(layer.dims[1], 8));
  layer.attrs.insert({{"frame_length", length}, {"frame_step", draft.choose.between(1, length)}});
  layer.add({layer.maybe_weights({length})});
}

}  // namespace

Rules::Part sequences() {
  return {"fuzz/rules/sequences.cpp",
          {{{Op::Attention}, attention},
           {{Op::RotaryEmbedding}, rotary},
           {{Op::RNN, Op::GRU, Op::LSTM}, recurrent},
           {{Op::LinearAttention}, linear_attention},
           {{Op::CausalConvWithState}, causal_conv},
           {{Op::TensorScatter}, cache_update},
           {{Op::ReverseSequence}, reverse},
           {{Op::DFT, Op::STFT}, transform}}};
}

}  // namespace tgauge::rules
