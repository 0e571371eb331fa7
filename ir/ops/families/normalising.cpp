#include <algorithm>
#include <cmath>

#include "ir/base/limits.h"
#include "ir/ops/families/rows.h"

namespace tgauge::ops {
namespace {

Types along_axis_type(const Call& call) {
  resolve_axis(call.op.integer("axis"), call.rank());
  return same_type(call);
}

/// Softmax and its relatives, which work along one axis from opset 13 on.
OpDef along_one_axis(Op id, Wires (*expand)(const Expansion&)) {
  constexpr int kOneAxisSince = 13;
  return {.id = id,
          .dtypes = floats(),
          .attrs = {int_attr("axis", -1)},
          .infer = along_axis_type,
          .expand = expand,
          .first_opset =
              [](const Call& call) {
                const bool is_last = element_count(call.shape(), call.axis() + 1, call.rank()) == 1;
                return is_last ? 1 : kOneAxisSince;
              },
          .flattened_before = kOneAxisSince};
}

Wire logits(const Expansion& in) { return in[0].then(Op::BelowMax, {}, {{"axis", in.axis()}}); }

Wires expand_softmax(const Expansion& in) {
  const Wire powers = logits(in).then(Op::Exp);
  return {powers / powers.reduce(Op::ReduceSum, {in.axis()})};
}

Wires expand_log_softmax(const Expansion& in) {
  const Wire shifted = logits(in);
  return {shifted - shifted.then(Op::Exp).reduce(Op::ReduceSum, {in.axis()}).then(Op::Log)};
}

/// ArgMax takes the first of equal maxima, as ONNX asks, and leaves it open where a NaN ranks.
Wires expand_hardmax(const Expansion& in) {
  if (in.type().size() == 0) return {in[0]};
  const int64_t axis = in.axis();
  Wire x = in[0];
  // A NaN equals no maximum, so even one that is alone may lose. It needs a rival for that.
  if (in.shape()[axis] == 1)
    x = x.then(Op::Concat, {x.scalar(-INFINITY).expand(in.shape())}, {{"axis", axis}});
  const Wire winner = x.then(Op::ArgMax, {}, {{"axis", axis}});
  const Wire places = winner.constant(Tensor::from_ints(count_up(0, in.shape()[axis])));
  return {winner.then(Op::Equal, {places.along(axis, in.rank())}).cast(in.dtype())};
}

struct Standardised {
  Wire values;
  Wire mean;
  Wire deviation;
};

/// `x` with mean 0 and variance 1 over the axes from `first` on.
Standardised standardised(const Wire& x, int64_t first, double epsilon) {
  const Wire mean = x.then(Op::Centre, {}, {{"axis", first}});
  const Wire deviation = (x.then(Op::Variance, {mean}, {{"axis", first}}) + epsilon).then(Op::Sqrt);
  return {(x - mean) / deviation, mean, deviation};
}

Wires expand_variance(const Expansion& in) {
  const Wire centred = in[0] - in[1];
  return {mean_over(centred * centred, count_up(in.op.integer("axis"), in.rank()))};
}

DType stash_type(const Call& call) {
  const DType dtype = call.op.dtype("stash_type");
  require(is_float(dtype), "\"stash_type\" must be a float dtype");
  return dtype;
}

void check_norm_parameters(const Call& call) {
  for (int64_t operand = 1; operand < call.count(); ++operand) {
    if (!broadcasts_to(call.shape(operand), call.shape())) {
      reject("operand {} has the shape {}, which doesn't broadcast to {}", operand,
             list_text(call.shape(operand)), list_text(call.shape()));
    }
  }
}

Types layer_norm_types(const Call& call) {
  require_same_dtype(call);
  check_norm_parameters(call);
  TensorType statistic{stash_type(call), call.shape()};
  std::fill(statistic.shape.begin() + call.axis(), statistic.shape.end(), 1);
  return {call.type(), statistic, statistic};
}

Wires expand_layer_norm(const Expansion& in) {
  const auto [values, mean, deviation] =
      standardised(in[0].cast(stash_type(in)), in.axis(), in.op.real("epsilon"));
  const Wire scaled = values.cast(in.dtype()) * in[1];
  return {in[2] ? scaled + in[2] : scaled, mean, 1 / deviation};
}

/// The result has the scale's dtype.
Types rms_norm_type(const Call& call) {
  require_dtype(call, 1, kFloats);
  check_norm_parameters(call);
  stash_type(call);
  return {{call.dtype(1), along_axis_type(call).front().shape}};
}

Wires expand_rms_norm(const Expansion& in) {
  const Wire x = in[0].cast(stash_type(in));
  const Wire mean_square = mean_over(x * x, count_up(in.axis(), in.rank()));
  return {(x / (mean_square + in.op.real("epsilon")).then(Op::Sqrt)).cast(in.dtype(1)) * in[1]};
}

/// For ops whose other operands hold a number for each channel. A vector is one channel.
Types per_channel_type(const Call& call) {
  require_rank(call, 1);
  for (int64_t operand = 1; operand < call.count(); ++operand) {
    require_vector(call, operand, call.rank() == 1 ? 1 : call.shape()[1]);
  }
  return same_type(call);
}

Wire by_channel(const Wire& vector, int64_t rank) {
  return rank == 1 ? vector : vector.along(1, rank);
}

Wire scaled_and_shifted(const Wire& x, const Expansion& in) {
  const Wire scaled = x * by_channel(in[1].cast(x.dtype()), x.rank());
  return scaled + by_channel(in[2].cast(x.dtype()), x.rank());
}

Types batch_norm_type(const Call& call) {
  if (call.op.flag("training_mode"))
    unsupported("the attribute \"training_mode\" is not supported");
  for (const int64_t operand : {1, 3}) {
    require_dtype(call, operand, kFloats);
    require_dtype(call, operand + 1, {call.dtype(operand)});
  }
  return per_channel_type(call);
}

bool mixes_dtypes(const Call& call) {
  return call.dtype(1) != call.dtype() || call.dtype(3) != call.dtype();
}

int batch_norm_opset(const Call& call) {
  if (mixes_dtypes(call)) return 15;
  return call.rank() == 1 ? 9 : 1;
}

Wires expand_batch_norm(const Expansion& in) {
  DType common = in.dtype();
  if (mixes_dtypes(in)) common = std::max({DType::F32, in.dtype(), in.dtype(1), in.dtype(3)});
  const Wire centred = in[0].cast(common) - by_channel(in[3].cast(common), in.rank());
  const Wire deviation = (in[4].cast(common) + in.op.real("epsilon")).then(Op::Sqrt);
  return {scaled_and_shifted(centred / by_channel(deviation, in.rank()), in).cast(in.dtype())};
}

Types training_norm_types(const Call& call) {
  require_rank(call, 2);
  for (const int64_t operand : {1, 3}) {
    require_dtype(call, operand, kFloats);
    require_dtype(call, operand + 1, {call.dtype(operand)});
  }
  return {per_channel_type(call).front(), call.type(3), call.type(4)};
}

Wires expand_training_norm(const Expansion& in) {
  const DType common = std::max({DType::F32, in.dtype(), in.dtype(1), in.dtype(3)});
  const Wire x = in[0].cast(common).move_axis(1, 0);
  const Wire mean = x.then(Op::Centre, {}, {{"axis", 1}});
  const Wire variance = x.then(Op::Variance, {mean}, {{"axis", 1}});
  const Wire deviation = (variance + in.op.real("epsilon")).then(Op::Sqrt);
  const auto running = [&](const Wire& before, const Wire& now) {
    const double kept = in.op.real("momentum");
    const Wire old = before.cast(common) * kept;
    return (old + now.reshape(before.shape()) * (1 - kept)).cast(before.dtype());
  };
  return {scaled_and_shifted(((x - mean) / deviation).move_axis(0, 1), in).cast(in.dtype()),
          running(in[3], mean), running(in[4], variance)};
}

Types instance_norm_type(const Call& call) {
  require_same_dtype(call);
  require_rank(call, 3);
  return per_channel_type(call);
}

Types group_norm_type(const Call& call) {
  require_same_dtype(call);
  require_rank(call, 2);
  stash_type(call);
  Types types = per_channel_type(call);
  const int64_t groups = call.op.integer("num_groups");
  require(groups >= 1 && groups <= limits::kTensorElements && call.shape()[1] % groups == 0,
          "\"num_groups\" is {}, which doesn't divide {} channels", groups, call.shape()[1]);
  return types;
}

Wires expand_group_norm(const Expansion& in) {
  const int64_t groups = in.op.integer("num_groups");
  const Wire grouped =
      in[0]
          .cast(stash_type(in))
          .reshape({in.shape()[0], groups, element_count(in.shape(), 1, in.rank()) / groups});
  const Wire values = standardised(grouped, 2, in.op.real("epsilon")).values;
  return {scaled_and_shifted(values.reshape(in.shape()).cast(in.dtype()), in)};
}

Types lrn_type(const Call& call) {
  require_rank(call, 3);
  const int64_t size = call.op.integer("size");
  require(size >= 1, "\"size\" must be positive, not {}", size);
  if (size > 65'504) unsupported("a \"size\" above 65504 is not supported");
  return same_type(call);
}

Wires expand_local_energy(const Expansion& in) {
  const Wire x = in[0];
  const int64_t size = in.op.integer("size");
  const Shape columns{in.shape()[0], 1, in.shape()[1], element_count(in.shape(), 2, in.rank())};
  const Wire ones = x.constant(Tensor::filled({in.dtype(), {1, 1, size, 1}}, 1));
  const Wire sums = (x * x).reshape(columns).then(Op::Conv, {ones},
                                                  {{"pads", Ints{(size - 1) / 2, 0, size / 2, 0}}});
  return {(sums.reshape(in.shape()) * (in.op.real("alpha") / static_cast<double>(size))) +
          in.op.real("bias")};
}

Wires expand_lrn(const Expansion& in) {
  const Wire x = in[0];
  if (in.type().size() == 0) return {x};
  const Wire energy = x.then(Op::LocalEnergy, {},
                             {{"size", in.op.integer("size")},
                              {"alpha", in.op.real("alpha")},
                              {"bias", in.op.real("bias")}});
  return {x / energy.then(Op::Pow, {x.scalar(in.op.real("beta"))})};
}

}  // namespace

Rows normalising() {
  using In = const Expansion&;
  const AttrSpec epsilon = real_attr("epsilon", 1e-5F);
  const AttrSpec stash = dtype_attr("stash_type", DType::F32);
  const AttrSpec last_axis = int_attr("axis", -1);
  return {
      along_one_axis(Op::Softmax, expand_softmax),
      along_one_axis(Op::LogSoftmax, expand_log_softmax),
      along_one_axis(Op::Hardmax, expand_hardmax),
      {.id = Op::LayerNormalization,
       .operands = {2, 3},
       .dtypes = floats(17),
       .attrs = {last_axis, epsilon, stash},
       .infer = layer_norm_types,
       .expand = expand_layer_norm,
       .auxiliary_operands = {2},
       .optional_results = true},
      {.id = Op::RMSNormalization,
       .operands = {2, 2},
       .dtypes = floats(23),
       .attrs = {last_axis, epsilon, stash},
       .infer = rms_norm_type,
       .expand = expand_rms_norm},
      {.id = Op::BatchNormalization,
       .operands = {5, 5},
       .dtypes = floats(1, 14),
       .attrs = {epsilon, real_attr("momentum", 0.9F), flag_attr("training_mode").from_opset(14)},
       .infer = batch_norm_type,
       .expand = expand_batch_norm,
       .first_opset = batch_norm_opset},
      {.id = Op::TrainingBatchNormalization,
       .operands = {5, 5},
       .dtypes = floats(14),
       .attrs = {epsilon, real_attr("momentum", 0.9F), flag_attr("training_mode").needed()},
       .infer = training_norm_types,
       .expand = expand_training_norm,
       .first_opset = batch_norm_opset,
       .optional_results = true,
       .origin = OpOrigin::Import,
       .name = "BatchNormalization-training",
       .onnx_name = "BatchNormalization"},
      {.id = Op::InstanceNormalization,
       .operands = {3, 3},
       .dtypes = floats(1, 22),
       .attrs = {epsilon},
       .infer = instance_norm_type,
       .expand = [](In in) -> Wires {
         return {scaled_and_shifted(standardised(in[0], 2, in.op.real("epsilon")).values, in)};
       }},
      {.id = Op::GroupNormalization,
       .operands = {3, 3},
       .dtypes = floats(21),
       .attrs = {int_attr("num_groups").needed(), epsilon, stash},
       .infer = group_norm_type,
       .expand = expand_group_norm},
      {.id = Op::LRN,
       .dtypes = floats(),
       .attrs = {int_attr("size").needed(), real_attr("alpha", 1e-4F), real_attr("beta", 0.75F),
                 real_attr("bias", 1)},
       .infer = lrn_type,
       .expand = expand_lrn,
       .work =
           [](const Call& call, const Types&) {
             return static_cast<double>(call.type().size() * call.op.integer("size"));
           }},

      // These have names so that the reference can give each a rule of its own.
      {.id = Op::BelowMax,
       .dtypes = floats(),
       .attrs = {last_axis},
       .infer = along_axis_type,
       .expand = [](In in) -> Wires { return {in[0] - in[0].reduce(Op::ReduceMax, {in.axis()})}; },
       .origin = OpOrigin::Internal},
      {.id = Op::Centre,  // the mean over the axes from "axis" on
       .dtypes = floats(),
       .attrs = {int_attr("axis").needed()},
       .infer = [](const Call& call) -> Types {
         TensorType mean = call.type();
         std::fill(mean.shape.begin() + call.op.integer("axis"), mean.shape.end(), 1);
         return {mean};
       },
       .expand = [](In in) -> Wires {
         return {mean_over(in[0], count_up(in.op.integer("axis"), in.rank()))};
       },
       .origin = OpOrigin::Internal},
      {.id = Op::Variance,
       .operands = {2, 2},  // the values and their mean
       .dtypes = floats(),
       .attrs = {int_attr("axis").needed()},
       .infer = [](const Call& call) -> Types { return {call.type(1)}; },
       .expand = expand_variance,
       .origin = OpOrigin::Internal},
      {.id = Op::LocalEnergy,  // what LRN raises to a power
       .dtypes = floats(),
       .attrs = {int_attr("size").needed(), real_attr("alpha", 0), real_attr("bias", 0)},
       .infer = lrn_type,
       .expand = expand_local_energy,
       .origin = OpOrigin::Internal},
  };
}

}  // namespace tgauge::ops
