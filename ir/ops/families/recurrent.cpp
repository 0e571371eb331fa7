#include <cmath>
#include <functional>
#include <sstream>

#include "ir/ops/families/attention.h"
#include "ir/ops/families/rows.h"

namespace tgauge::ops {
namespace {

// RNN, GRU and LSTM

using Activation = std::function<Wire(const Wire&)>;

struct ActivationRow {
  std::string_view name;
  /// The defaults of the parameters that it takes from "activation_alpha" and "activation_beta".
  Reals defaults;
  Wire (*apply)(const Wire&, double alpha, double beta);
};

template <Op kOp>
Wire plain(const Wire& x, double /*alpha*/, double /*beta*/) {
  return x.then(kOp);
}

template <Op kOp>
Wire with_alpha(const Wire& x, double alpha, double /*beta*/) {
  return x.then(kOp, {}, {{"alpha", alpha}});
}

/// A fused cell may take it as 2 * sigmoid(2x) - 1, which is only accurate against 1.
Wire tanh_by_any_means(const Wire& x, double /*alpha*/, double /*beta*/) {
  const double u = std::min(float_format(x.dtype()).unit_roundoff, kF32Format.unit_roundoff);
  return give_or_take(x.then(Op::Tanh), x.scalar(4 * u));
}

const ActivationRow& activation_named(const std::string& name) {
  static const std::vector<ActivationRow> rows = {
      {"relu", {}, plain<Op::Relu>},
      {"tanh", {}, tanh_by_any_means},
      {"sigmoid", {}, plain<Op::Sigmoid>},
      {"softsign", {}, plain<Op::Softsign>},
      {"softplus", {}, plain<Op::Softplus>},
      {"leakyrelu", {0.01}, with_alpha<Op::LeakyRelu>},
      {"thresholdedrelu", {1}, with_alpha<Op::ThresholdedRelu>},
      {"elu", {1}, with_alpha<Op::Elu>},
      {"affine", {1, 0}, [](const Wire& x, double a, double b) { return (x * a) + b; }},
      {"scaledtanh",
       {1, 1},
       [](const Wire& x, double a, double b) { return (x * b).then(Op::Tanh) * a; }},
      {"hardsigmoid", {0.2, 0.5}, [](const Wire& x, double a, double b) {
         return x.then(Op::HardSigmoid, {}, {{"alpha", a}, {"beta", b}});
       }}};
  const auto found = std::ranges::find(rows, lowercase(name), &ActivationRow::name);
  require(found != rows.end(), "the activation {} is unknown", in_quotes(name));
  return *found;
}

struct State {
  Wire hidden;
  Wire cell;
};

/// What one direction of a layer has. Its functions take a gate's number.
struct Cell {
  Wire gate(const Wire& all, int64_t number) const {
    return all ? all.slice(all.rank() - 1, number * size, (number + 1) * size) : all;
  }
  Wire from_state(const Wire& hidden, int64_t number) const {
    return plus_any(hidden.matmul(gate(recurrence, number)), gate(state_bias, number));
  }
  Wire activate(size_t function, const Wire& x) const {
    return activations[function](op.has("clip") ? clamped(x, -op.real("clip"), op.real("clip"))
                                                : x);
  }

  const Operation& op;
  int64_t size;
  Wire recurrence;
  Wire state_bias;
  Wire peepholes;
  std::span<const Activation> activations;
};

State simple_step(const Cell& cell, const Wire& input, const State& state) {
  return {cell.activate(0, input + cell.from_state(state.hidden, 0))};
}

State gated_step(const Cell& cell, const Wire& input, const State& state) {
  const auto gate = [&](int64_t number) {
    const Wire own = cell.gate(input, number);
    return cell.activate(0, own + cell.from_state(state.hidden, number));
  };
  const Wire update = gate(0);
  const Wire reset = gate(1);
  const Wire recalled = cell.op.integer("linear_before_reset") != 0
                            ? reset * cell.from_state(state.hidden, 2)
                            : cell.from_state(reset * state.hidden, 2);
  const Wire candidate = cell.activate(1, cell.gate(input, 2) + recalled);
  const Wire fresh = (-update + 1) * candidate;
  return {fresh + update * state.hidden};
}

State memory_step(const Cell& cell, const Wire& input, const State& state) {
  const auto gate = [&](int64_t number, size_t function, const Wire& seen) {
    const Wire own = cell.gate(input, number);
    const Wire sum = own + cell.from_state(state.hidden, number);
    return cell.activate(
        function, seen && cell.peepholes ? sum + cell.gate(cell.peepholes, number) * seen : sum);
  };
  const Wire admit = gate(0, 0, state.cell);
  const Wire keep = cell.op.flag("input_forget") ? -admit + 1 : gate(2, 0, state.cell);
  const Wire kept = keep * state.cell;
  const Wire memory = kept + admit * gate(3, 1, {});
  const Wire emit = gate(1, 0, memory);
  return {emit * cell.activations[2](memory), memory};
}

struct Kind {
  int64_t gates;
  std::string_view activations;
  State (*step)(const Cell&, const Wire& input, const State&);
};

Kind kind_of(const Operation& op) {
  if (op.is(Op::RNN)) return {1, "Tanh", simple_step};
  return op.is(Op::GRU) ? Kind{3, "Sigmoid,Tanh", gated_step}
                        : Kind{4, "Sigmoid,Tanh,Tanh", memory_step};
}

int64_t directions(const Operation& op) {
  return op.choice("direction") == "bidirectional" ? 2 : 1;
}

/// Those of the first direction, then those of the second.
std::vector<Activation> activations_of(const Operation& op) {
  const std::string usual(kind_of(op).activations);
  const size_t wanted = directions(op) * (std::ranges::count(usual, ',') + 1);
  std::istringstream names(op.has("activations") ? op.choice("activations") : usual + "," + usual);
  std::array lists{std::span(op.reals("activation_alpha")), std::span(op.reals("activation_beta"))};
  std::vector<Activation> functions;
  for (std::string name; functions.size() < wanted && std::getline(names, name, ',');) {
    const ActivationRow& row = activation_named(name);
    std::array<double, 2> own{};
    for (size_t i = 0; i < row.defaults.size(); ++i) {
      own[i] = lists[i].empty() ? row.defaults[i] : lists[i].front();
      lists[i] = lists[i].subspan(lists[i].empty() ? 0 : 1);
    }
    functions.emplace_back([&row, own](const Wire& x) { return row.apply(x, own[0], own[1]); });
  }
  require(functions.size() == wanted, "it needs {} activations", wanted);
  return functions;
}

Types recurrent_types(const Call& call) {
  for (const int64_t operand : {0, 1, 2}) require_exact_rank(call, operand, 3);
  const bool is_batch_first = call.op.flag("layout");
  const int64_t steps = call.shape()[is_batch_first ? 1 : 0];
  const int64_t batch = call.shape()[is_batch_first ? 0 : 1];
  const int64_t size =
      call.op.has("hidden_size") ? positive(call, "hidden_size") : call.shape(2)[2];
  const int64_t ways = directions(call.op);
  const int64_t width = kind_of(call.op).gates * size;
  const Shape state = is_batch_first ? Shape{batch, ways, size} : Shape{ways, batch, size};
  require_like_first(call, {1, 2, 3, 5, 6, 7});
  require_dtype(call, 4, {DType::I32});
  for (int64_t operand = 1;
       const Shape& shape : std::initializer_list<Shape>{{ways, width, call.shape()[2]},
                                                         {ways, width, size},
                                                         {ways, 2 * width},
                                                         {batch},
                                                         state,
                                                         state,
                                                         {ways, 3 * size}})
    require_shape(call, operand++, shape);
  require(!call.op.has("clip") || call.op.real("clip") > 0, "\"clip\" must be positive");
  activations_of(call.op);
  if (steps == 0) unsupported("a sequence of no steps is not supported");
  limit_unrolling(steps * ways);
  Types types(call.op.is(Op::LSTM) ? 3 : 2, {call.dtype(), state});
  types[0].shape.insert(types[0].shape.begin() + (is_batch_first ? 1 : 0), steps);
  return types;
}

/// One direction's hidden states as [steps, 1, batch, size], and its last state. A step past a
/// sequence's length gives zeros, and leaves the state as it is.
std::pair<Wire, State> unrolled(const Expansion& in, int64_t way,
                                std::span<const Activation> functions) {
  const int64_t way_axis = in.op.flag("layout") ? 1 : 0;
  const Wire number = in[0].integers({way}).reshape({});
  const auto own = [&](int64_t operand, int64_t axis = 0) {
    return in[operand] ? in[operand].gather(axis, number) : Wire();
  };
  const Wire x = in[0].move_axis(way_axis, 0);
  const Shape state_shape{x.shape()[1], in.shape(2)[2]};
  const int64_t width = in.shape(2)[1];
  const Wire bias = own(3);
  const Cell cell{
      in.op,  state_shape[1], own(2).flipped(), bias ? bias.slice(0, width, 2 * width) : bias,
      own(7), functions};
  const Wire product = x.matmul(own(1).flipped());
  const Wire inputs = bias ? product + bias.slice(0, 0, width) : product;
  const Wire zeros = x.zeros(state_shape);
  State state{in[5] ? own(5, way_axis) : zeros, in[6] ? own(6, way_axis) : zeros};

  const int64_t steps = x.shape()[0];
  const Wire lengths =
      in[4] ? provided_within(in[4], static_cast<double>(steps)).along(0, 2) : Wire();
  Wires outputs(steps);
  for (int64_t done = 0; done < steps; ++done) {
    const int64_t time =
        way == 1 || in.op.choice("direction") == "reverse" ? steps - 1 - done : done;
    const State next = kind_of(in.op).step(
        cell, inputs.slice(0, time, time + 1).reshape({state_shape[0], width}), state);
    const Wire is_live = lengths ? lengths > static_cast<double>(time) : Wire();
    const auto if_live = [&](const Wire& then, const Wire& otherwise) {
      return is_live && then ? where(is_live, then, otherwise) : then;
    };
    outputs[time] = if_live(next.hidden, zeros).reshape({1, 1, state_shape[0], state_shape[1]});
    state = {if_live(next.hidden, state.hidden), if_live(next.cell, state.cell)};
  }
  return {concat(outputs, 0), state};
}

Wires expand_recurrent(const Expansion& in) {
  const std::vector<Activation> functions = activations_of(in.op);
  const size_t each = functions.size() / directions(in.op);
  std::vector<Wires> parts(in.op.is(Op::LSTM) ? 3 : 2);
  for (int64_t way = 0; way < directions(in.op); ++way) {
    const auto [all, last] = unrolled(in, way, std::span(functions).subspan(way * each, each));
    parts[0].push_back(all);
    for (size_t i = 1; i < parts.size(); ++i)
      parts[i].push_back(
          (i == 1 ? last.hidden : last.cell).then(Op::Unsqueeze, {}, {{"axes", Ints{0}}}));
  }
  Wires results;
  for (const Wires& part : parts) {
    const int64_t way_axis = results.empty() ? 1 : 0;
    const Wire joined = concat(part, way_axis);
    results.push_back(in.op.flag("layout") ? joined.move_axis(way_axis + 1, 0) : joined);
  }
  return results;
}

OpDef recurrent_layer(Op id, int most_operands, std::vector<AttrSpec> attrs) {
  attrs.insert(attrs.end(), {int_attr("hidden_size"),
                             choice_attr("direction", {"forward", "reverse", "bidirectional"}),
                             flag_attr("layout").from_opset(14),
                             {"clip", AttrKind::Real},
                             {.name = "activations", .kind = AttrKind::Text, .is_word_list = true},
                             reals_attr("activation_alpha"),
                             reals_attr("activation_beta")});
  return {.id = id,
          .operands = {3, most_operands},
          .dtypes = floats(7, 22),
          .attrs = std::move(attrs),
          .infer = recurrent_types,
          .expand = expand_recurrent,
          .work =
              [](const Call& call, const Types&) {
                return static_cast<double>(call.shape()[0] * call.shape()[1]) *
                       static_cast<double>(call.type(1).size() + call.type(2).size());
              },
          .auxiliary_operands = {4},
          .optional_results = true};
}

// LinearAttention

struct LinearDims {
  explicit LinearDims(const Call& call)
      : query(call.shape(0), positive(call, "q_num_heads")),
        key(call.shape(1), positive(call, "kv_num_heads")),
        value(call.shape(2),
              call.op.integer("v_num_heads") == 0 ? key.heads : positive(call, "v_num_heads")),
        heads(std::max(query.heads, value.heads)),
        state{query.batch, value.heads, key.size, value.size} {}

  Heads query;
  Heads key;
  Heads value;
  /// Of the result.
  int64_t heads;
  Shape state;
};

Types linear_attention_types(const Call& call) {
  for (const int64_t operand : {0, 1, 2, 4, 5}) require_exact_rank(call, operand, 3);
  const auto [query, key, value, heads, state] = LinearDims(call);
  check_heads(query, key, key);
  require(key.length == query.length && value.length == query.length && value.batch == query.batch,
          "the queries, keys and values must have one batch size and length");
  require(call.op.integer("v_num_heads") == 0 ||
              (query.heads == key.heads && value.heads % key.heads == 0),
          "\"v_num_heads\" must be a multiple of equal numbers of heads for queries and keys");
  require_like_first(call, {1, 2, 4, 5});
  require_dtype(call, 3, kFloats);
  require_shape(call, 3, state);
  const std::string& rule = call.op.choice("update_rule");
  require(call.has(4) == rule.starts_with("gated") && call.has(5) == rule.ends_with("delta"),
          "the operands don't fit the update rule \"{}\"", rule);
  for (const auto& [operand, other] :
       {std::pair(4, value.heads * key.size), std::pair(5, int64_t{1})}) {
    const bool is_other = call.has(operand) && call.shape(operand)[2] == other;
    require_shape(call, operand, {query.batch, query.length, is_other ? other : value.heads});
  }
  limit_unrolling(query.length);
  const DType kept = call.dtype(call.has(3) ? 3 : 0);
  Shape states = state;
  states.insert(states.begin() + 1, query.length);
  return {{call.dtype(), {query.batch, query.length, heads * value.size}},
          {kept, state},
          {kept, states}};
}

Wires expand_linear_attention(const Expansion& in) {
  const LinearDims dims(in);
  const Types types = linear_attention_types(in);
  const auto apart = [&](int64_t operand, int64_t heads, int64_t wanted) {
    return in[operand] ? repeat_heads(split_heads(in[operand].cast(DType::F32), heads), wanted)
                       : Wire();
  };
  const Wire query = apart(0, dims.query.heads, dims.heads);
  const Wire key = apart(1, dims.key.heads, dims.value.heads);
  const Wire value = apart(2, dims.value.heads, dims.value.heads);
  const Wire decay = apart(4, dims.value.heads, dims.value.heads);
  const Wire rate = apart(5, in[5] ? in.shape(5)[2] : 1, dims.value.heads);
  Wire state = in[3] ? in[3].cast(DType::F32) : query.zeros(dims.state);
  Wires outputs{query.zeros({dims.query.batch, dims.heads, 0, dims.value.size})};
  Shape one_step = types[2].shape;
  one_step[1] = 0;
  Wires states{query.zeros(one_step)};
  one_step[1] = 1;
  for (int64_t time = 0; time < dims.query.length; ++time) {
    const auto now = [&](const Wire& x) { return x.slice(2, time, time + 1); };
    if (decay) state = now(decay).then(Op::Exp).flipped() * state;
    Wire news = now(value);
    if (rate) {
      const Wire surprise = news - now(key).matmul(state);
      news = now(rate) * surprise;
    }
    state = state + now(key).flipped() * news;
    const Wire read = repeat_heads(state, dims.heads);
    outputs.push_back(now(query).matmul(read) * scale_for(in.op, dims.key.size));
    states.push_back(state.reshape(one_step));
  }
  return {join_heads(concat(outputs, 2)).cast(in.dtype()), state.cast(types[1].dtype),
          concat(states, 1).cast(types[1].dtype)};
}

// CausalConvWithState

Types causal_conv_types(const Call& call) {
  require_same_dtype(call);
  for (const int64_t operand : {0, 1}) require_exact_rank(call, operand, 3);
  const int64_t channels = call.shape()[1];
  const int64_t taps = std::max<int64_t>(call.shape(1)[2], 1);
  require_shape(call, 1, {channels, 1, taps});
  require_vector(call, 2, channels);
  const Shape state{call.shape()[0], channels, (taps - 1) * positive(call, "dilation")};
  require_shape(call, 3, state);
  return {call.type(), {call.dtype(), state}};
}

Wires expand_causal_conv(const Expansion& in) {
  const Shape state = causal_conv_types(in)[1].shape;
  const Wire all = concat({in[3] ? in[3] : in[0].zeros(state), in[0]}, 2);
  Wire y = in[0];
  if (in.type().size() > 0) {
    y = all.then(Op::Conv, {in[1], in[2]},
                 {{"group", state[1]}, {"dilations", Ints{in.op.integer("dilation")}}});
  }
  if (in.op.choice("activation") != "none") y = y.then(Op::Swish);
  return {y, all.slice(2, in.shape()[2], in.shape()[2] + state[2])};
}

}  // namespace

Rows recurrent() {
  const DTypeHistory short_floats = {{27, kFloats - DTypeSet{DType::F64}}};
  return {
      recurrent_layer(Op::RNN, 6, {}),
      recurrent_layer(Op::GRU, 6, {int_attr("linear_before_reset", 0)}),
      recurrent_layer(Op::LSTM, 8, {flag_attr("input_forget")}),
      {.id = Op::LinearAttention,
       .operands = {3, 6},
       .dtypes = short_floats,
       .attrs = {int_attr("q_num_heads").needed(), int_attr("kv_num_heads").needed(),
                 int_attr("v_num_heads", 0).from_opset(29), real_attr("scale", 0),
                 choice_attr("update_rule", {"gated_delta", "linear", "gated", "delta"}),
                 int_attr("chunk_size", 64)},
       .infer = linear_attention_types,
       .expand = expand_linear_attention,
       .work =
           [](const Call& call, const Types& results) {
             return 4 * static_cast<double>(results[0].size() *
                                            linear_attention_types(call)[1].shape[2]);
           },
       .optional_results = true},
      {.id = Op::CausalConvWithState,
       .operands = {2, 4},
       .dtypes = short_floats,
       .attrs = {choice_attr("activation", {"none", "silu", "swish"}),
                 int_attr("dilation", 1).from_opset(29)},
       .infer = causal_conv_types,
       .expand = expand_causal_conv,
       .work =
           [](const Call& call, const Types&) {
             return static_cast<double>(call.type().size() * call.shape(1)[2]);
           },
       .auxiliary_operands = {2}},
  };
}

}  // namespace tgauge::ops
