#include "ir/onnx/importer/respellings.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "ir/base/error.h"
#include "ir/base/limits.h"

namespace tgauge::importer {
namespace {

/// `id` with `count` dims of 1 after its own.
ValueId with_trailing_dims(ValueId id, int64_t count, Draft& draft) {
  const int64_t rank = draft.type(id).rank();
  return count == 0 ? id : draft.add(Op::Unsqueeze, {id}, {{"axes", count_up(rank, rank + count)}});
}

/// Also for the lists that opset 1 passes as floats.
Ints known_counts(ValueId id, Draft& draft) {
  Ints counts;
  for (const double count : draft.known(id).reals()) {
    require(std::abs(count) <= limits::kTensorElements, "the count {} is out of range", count);
    counts.push_back(static_cast<int64_t>(count));
  }
  return counts;
}

// Old opsets

void explicit_broadcast(ModelNode& node, Draft& draft) {
  const bool broadcast = node.take_int("broadcast").value_or(0) != 0;
  const std::optional<int64_t> axis = node.take_int("axis");
  const int64_t rank = draft.type(node.operand(0)).rank();
  const TensorType right = draft.type(node.operand(1));
  if (!broadcast || !axis || right.size() == 1) return;
  const int64_t after = rank - resolve_axis(*axis, rank) - right.rank();
  require(after >= 0, "{} doesn't fit from axis {} of rank {}", to_string(right), *axis, rank);
  node.operands[1] = with_trailing_dims(node.operand(1), after, draft);
}

/// Runs the op over the rows of a matrix, as it did before it came to work along one axis.
void over_flattened_axes(ModelNode& node, Draft& draft) {
  const TensorType type = draft.type(node.operand(0));
  const int64_t given = node.take_int("axis").value_or(1);
  const int64_t axis = resolve_axis(given, type.rank());
  node.attrs["axis"] = given;
  if (type.size() == 0 || element_count(type.shape, axis + 1, type.rank()) == 1) return;

  node.expect_operands(1, 1);
  const ValueId rows = draft.add(Op::Flatten, node.operands, {{"axis", axis}});
  node.attrs.erase("axis");
  node.operands = draft.add(Operation(op_named(node.op), {{"axis", 1}}), {rows},
                            {.node = std::exchange(node.naming.node, {})});
  if (!node.attrs.empty()) node.refuse(node.attrs.begin()->first);
  node.become(Op::Reshape);
  node.attrs["shape"] = type.shape;
}

ValueId scalar_like_first(const ModelNode& node, std::optional<double> value, Draft& draft) {
  if (!value) return kOmitted;
  const DType dtype = draft.type(node.operand(0)).dtype;
  require(is_float(dtype), "it doesn't take {} in opset {}", to_string(dtype), node.opset);
  return draft.constant(Tensor::scalar(dtype, *value));
}

void clip_bounds_in_attributes(ModelNode& node, Draft& draft) {
  node.expect_operands(1, 1);
  std::optional<double> least = node.take_real("min");
  std::optional<double> most = node.take_real("max");
  if (node.opset >= 6 && draft.type(node.operand(0)).dtype == DType::F64) {
    least = least.value_or(-kF32Format.max_finite);
    most = most.value_or(kF32Format.max_finite);
  }
  node.operands.push_back(scalar_like_first(node, least, draft));
  node.operands.push_back(scalar_like_first(node, most, draft));
}

void pad_value_in_attribute(ModelNode& node, Draft& draft) {
  node.expect_operands(1, 1);
  if (node.opset == 1 && node.attrs.contains("paddings"))
    node.attrs["pads"] = *node.take("paddings");
  std::optional<double> value = node.take_real("value");
  if (value == 0 && !std::signbit(*value)) value.reset();
  node.operands.push_back(scalar_like_first(node, value, draft));
}

/// Later opsets pad a mask that is too short.
void broadcast_mask(ModelNode& node, Draft& draft) {
  if (node.operands.size() < 4 || node.operands[3] == kOmitted) return;
  const auto length = [&](size_t position) -> int64_t {
    if (position >= node.operands.size() || node.operands[position] == kOmitted) return 0;
    const Shape shape = draft.type(node.operands[position]).shape;
    return shape.size() >= 2 ? shape[shape.size() - 2] : 0;
  };
  const int64_t keys = length(1) + length(4);
  const Shape shape = draft.type(node.operands[3]).shape;
  if (keys == 1 || (!shape.empty() && shape.back() != 1)) return;
  node.operands[3] = draft.add(Op::Expand, {node.operands[3]}, {{"shape", Ints{keys}}});
}

/// A compiler runs the node and fails, even if no output needs its result.
void refuse_gather_from_nothing(ModelNode& node, Draft& draft) {
  const TensorType data = draft.type(node.operand(0));
  const std::optional<int64_t> axis = node.take_int("axis");
  if (axis) node.attrs["axis"] = *axis;
  require(data.shape[resolve_axis(axis.value_or(0), data.rank())] > 0 ||
              draft.type(node.operand(1)).size() == 0,
          "no index fits an axis of 0");
}

void cast_to_name(ModelNode& node, Draft& /*draft*/) {
  const auto to = node.attrs.find("to");
  if (to == node.attrs.end() || !std::holds_alternative<std::string>(to->second)) return;
  const std::string name = std::get<std::string>(to->second);
  onnx::TensorProto::DataType code{};
  require(onnx::TensorProto::DataType_Parse(name, &code), "unknown dtype {}", in_quotes(name));
  to->second = int64_t{code};
}

void tile_one_axis(ModelNode& node, Draft& draft) {
  node.expect_operands(3, 3);
  const Ints tiles = known_counts(node.take_operand(1), draft);
  const Ints axis = known_counts(node.take_operand(2), draft);
  require(tiles.size() == 1 && axis.size() == 1, "its tiles and its axis must be scalars");
  Ints repeats(draft.type(node.operand(0)).rank(), 1);
  repeats[resolve_axis(axis[0], std::ssize(repeats))] = tiles[0];
  node.attrs["repeats"] = repeats;
}

void split_sizes_in_operand(ModelNode& node, Draft& draft) {
  const ValueId sizes = node.take_operand(1);
  if (sizes != kOmitted) node.attrs["split"] = known_counts(sizes, draft);
}

void slope_per_channel(ModelNode& node, Draft& draft) {
  const TensorType x = draft.type(node.operand(0));
  const TensorType slope = draft.type(node.operand(1));
  if (x.rank() > 2 && slope.size() > 1 && slope.shape == Shape{x.shape[1]}) {
    node.operands[1] = with_trailing_dims(node.operand(1), x.rank() - 2, draft);
  }
}

void batch_norm_switches(ModelNode& node, Draft& /*draft*/) {
  if (node.take_int("spatial") == 0) node.refuse("spatial");
  if (node.take_int("is_test") == 0) unsupported("training mode (is_test = 0) is not supported");
}

void parameters_per_group(ModelNode& node, Draft& draft) {
  node.expect_operands(3, 3);
  const TensorType x = draft.type(node.operand(0));
  const int64_t groups = node.take_int("num_groups").value_or(0);
  require(x.rank() >= 2 && groups > 0 && x.shape[1] % groups == 0,
          "\"num_groups\" must divide the channels of {}", to_string(x));
  node.attrs["num_groups"] = groups;
  if (x.dtype != DType::F32) node.attrs["stash_type"] = int64_t{onnx_code(x.dtype)};
  for (ValueId& parameter : std::span(node.operands).subspan(1)) {
    if (draft.type(parameter).shape != Shape{groups} || groups == x.shape[1]) continue;
    const ValueId spread = draft.add(Op::Expand, {with_trailing_dims(parameter, 1, draft)},
                                     {{"shape", Ints{groups, x.shape[1] / groups}}});
    parameter = draft.add(Op::Reshape, {spread}, {{"shape", Ints{-1}}});
  }
}

Reals early_scales(ModelNode& node, Draft& draft) {
  node.expect_operands(1, node.opset < 9 ? 1 : 2);
  if (node.opset >= 9) {
    node.expect_operands(2, 2);
    return draft.known(node.take_operand(1)).reals();
  }
  if (node.attrs.contains("height_scale")) {
    return {1, 1, *node.take_real("height_scale"), node.take_real("width_scale").value_or(0)};
  }
  const std::optional<Attr> scales = node.take("scales");
  require(scales && std::holds_alternative<Reals>(*scales), "it needs the attribute \"scales\"");
  return std::get<Reals>(*scales);
}

/// Upsample and the first Resize round positions down where they enlarge, and up where they shrink.
void early_resize(ModelNode& node, Draft& draft) {
  Reals scales = early_scales(node, draft);
  node.become(Op::Resize);
  node.attrs["coordinate_transformation_mode"] = "asymmetric";
  Attr& mode = node.attrs.try_emplace("mode", "nearest").first->second;
  if (mode == Attr("bilinear")) mode = "linear";
  if (mode == Attr("nearest")) {
    const bool shrinks = std::ranges::any_of(scales, [](double scale) { return scale < 1; });
    const bool enlarges = std::ranges::any_of(scales, [](double scale) { return scale > 1; });
    if (shrinks && enlarges) {
      Reals shrinking;
      for (double& scale : scales) {
        shrinking.push_back(std::min(std::exchange(scale, std::max(scale, 1.0)), 1.0));
      }
      node.operands[0] = draft.add(Op::Resize, {node.operand(0)},
                                   {{"scales", shrinking},
                                    {"coordinate_transformation_mode", "asymmetric"},
                                    {"nearest_mode", "ceil"}});
    }
    node.attrs["nearest_mode"] = shrinks && !enlarges ? "ceil" : "floor";
  }
  node.attrs["scales"] = scales;
}

void modes_with_bi(ModelNode& node, Draft& /*draft*/) {
  const auto mode = node.attrs.find("mode");
  auto* word = mode != node.attrs.end() ? std::get_if<std::string>(&mode->second) : nullptr;
  if (word != nullptr && word->starts_with("bi")) word->erase(0, 2);
}

// Every opset

void cast_like(ModelNode& node, Draft& draft) {
  node.expect_operands(2, 2);
  node.become(Op::Cast);
  node.attrs["to"] = int64_t{onnx_code(draft.type(node.take_operand(1)).dtype)};
}

/// These only act on a narrow float.
void drop_idle_rounding_modes(ModelNode& node, Draft& draft) {
  const auto named = node.attrs.find(node.is(Op::Cast) ? "to" : "output_dtype");
  const auto* code = named != node.attrs.end() ? std::get_if<int64_t>(&named->second) : nullptr;
  DType to = code != nullptr && *code != 0 ? dtype_from_onnx(*code) : DType::U8;
  if (node.operands.size() == 3) to = draft.type(node.operand(2)).dtype;
  if (!kNarrowFloats.contains(to)) node.take("saturate");
  if (to != DType::F8E8M0) node.take("round_mode");
}

void drop_unset_dtypes(ModelNode& node, Draft& /*draft*/) {
  for (const char* name : {"output_dtype", "precision"}) {
    if (const int64_t code = node.take_int(name).value_or(0); code != 0) node.attrs[name] = code;
  }
}

void nonzero_transposes(ModelNode& node, Draft& /*draft*/) {
  for (const char* name : {"transA", "transB"}) {
    if (const std::optional<int64_t> flag = node.take_int(name))
      node.attrs[name] = *flag != 0 ? 1 : 0;
  }
}

/// The region and these attributes only act in some modes.
void drop_idle_resize_parts(ModelNode& node, Draft& draft) {
  const auto says = [&](const char* name, const Attr& value) {
    return node.attrs.contains(name) && node.attrs.at(name) == value;
  };
  if (!says("mode", "cubic")) node.take("cubic_coeff_a");
  if (!says("mode", "cubic") && !says("antialias", 1)) node.take("exclude_outside");
  if (!says("coordinate_transformation_mode", "tf_crop_and_resize")) {
    node.take("extrapolation_value");
    node.take_operand(1);
  }
  for (size_t position = 2; position < node.operands.size(); ++position) {
    const ValueId id = node.operands[position];
    if (id != kOmitted && draft.type(id).size() == 0) node.take_operand(position);
  }
}

void split_evenly(ModelNode& node, Draft& draft) {
  const bool has_operand = node.operands.size() > 1 && node.operands[1] != kOmitted;
  if (has_operand && draft.type(node.operands[1]).size() > 0) return;
  node.take_operand(1);
  if (!node.attrs.contains("split")) {
    node.attrs.try_emplace("num_outputs", std::ssize(node.naming.results));
  }
}

/// Some exporters put the batch and the channels in front of the spatial dims.
void spatial_output_shape(ModelNode& node, Draft& draft) {
  const auto found = node.attrs.find("output_shape");
  Ints* dims = found != node.attrs.end() ? std::get_if<Ints>(&found->second) : nullptr;
  const int64_t rank = draft.type(node.operand(0)).rank();
  if (dims != nullptr && rank > 2 && std::ssize(*dims) == rank) {
    dims->erase(dims->begin(), dims->begin() + 2);
  }
}

void transform_axis(ModelNode& node, Draft& /*draft*/) {
  if (node.operands.size() < 3) node.attrs.try_emplace("axis", node.opset < 20 ? 1 : -2);
}

void depth_of_any_dtype(ModelNode& node, Draft& draft) {
  node.expect_operands(3, 3);
  const Ints depth = known_counts(node.take_operand(1), draft);
  require(depth.size() == 1, "its depth must be one number");
  node.attrs["depth"] = depth.front();
}

// Meanings that have ops of their own

void with_indices(ModelNode& node, Draft& /*draft*/) {
  if (node.naming.results.size() > 1) node.become(Op::IndexedMaxPool);
}

void in_training(ModelNode& node, Draft& /*draft*/) {
  const auto mode = node.attrs.find("training_mode");
  if (mode != node.attrs.end() && mode->second == Attr(1)) {
    node.become(Op::TrainingBatchNormalization);
  } else if (node.naming.results.size() > 1) {
    unsupported(
        "the outputs of BatchNormalization in training mode are not supported before opset 14");
  }
}

void by_mean(ModelNode& node, Draft& /*draft*/) {
  const auto reduction = node.attrs.find("reduction");
  if (reduction != node.attrs.end() && reduction->second == Attr("mean"))
    node.become(node.is(Op::ScatterND) ? Op::MeanScatterND : Op::MeanScatterElements);
}

struct Rule {
  OpList ops;
  /// The rule is for the opsets below this one.
  int before;
  void (*apply)(ModelNode&, Draft&);
  /// For a rule about an op of ONNX that has no row in the op table.
  std::string_view other_op;
};

/// A node meets each rule in turn, so a rule may hand it on to a later one.
const std::vector<Rule>& rules() {
  constexpr int kAlways = limits::kNewestOpset + 1;
  static const std::vector<Rule> table = {
      {{Op::Add, Op::Sub, Op::Mul, Op::Div, Op::Pow, Op::And, Op::Or, Op::Xor, Op::Equal, Op::Less,
        Op::Greater},
       7,
       explicit_broadcast},
      {{Op::Gemm}, 7, [](ModelNode& node, Draft&) { node.take("broadcast"); }},
      {{Op::Clip}, 11, clip_bounds_in_attributes},
      {{Op::Pad}, 11, pad_value_in_attribute},
      {{Op::Cast}, 6, cast_to_name},
      {{Op::Tile}, 6, tile_one_axis},
      {{Op::Split}, 2, split_sizes_in_operand},
      {{Op::Concat}, 4, [](ModelNode& node, Draft&) { node.attrs.try_emplace("axis", 1); }},
      {{Op::Selu},
       6,
       [](ModelNode& node, Draft&) {
         node.attrs.try_emplace("alpha", 1.6732);
         node.attrs.try_emplace("gamma", 1.0507);
       }},
      {{Op::PRelu}, 7, slope_per_channel},
      {{Op::BatchNormalization}, 9, batch_norm_switches},
      {{Op::GroupNormalization}, 21, parameters_per_group},
      {{Op::RNN, Op::GRU, Op::LSTM},
       7,
       [](ModelNode& node, Draft&) { node.take("output_sequence"); }},
      {{Op::TopK},
       10,
       [](ModelNode& node, Draft&) { node.attrs["K"] = Ints{node.take_int("k").value_or(-1)}; }},
      {{Op::RoiAlign},
       16,
       [](ModelNode& node, Draft&) {
         node.attrs.try_emplace("coordinate_transformation_mode", "output_half_pixel");
       }},
      {{Op::Attention}, 24, broadcast_mask},
      {{Op::GridSample}, 20, modes_with_bi},
      {{Op::Resize}, 11, early_resize},
      {{}, kAlways, early_resize, "Upsample"},
      {{}, kAlways, [](ModelNode& node, Draft&) { node.become(Op::ScatterElements); }, "Scatter"},
      {{}, kAlways, cast_like, "CastLike"},
      {{Op::Cast, Op::QuantizeLinear}, kAlways, drop_idle_rounding_modes},
      {{Op::QuantizeLinear, Op::DequantizeLinear}, kAlways, drop_unset_dtypes},
      {{Op::Gather}, kAlways, refuse_gather_from_nothing},
      {{Op::Gemm}, kAlways, nonzero_transposes},
      {{Op::Resize}, kAlways, drop_idle_resize_parts},
      {{Op::Split}, kAlways, split_evenly},
      {{Op::ConvTranspose}, kAlways, spatial_output_shape},
      {{Op::DFT}, kAlways, transform_axis},
      {{Op::OneHot}, kAlways, depth_of_any_dtype},
      {{Op::MaxPool}, kAlways, with_indices},
      {{Op::BatchNormalization}, kAlways, in_training},
      {{Op::ScatterElements, Op::ScatterND}, kAlways, by_mean},
  };
  return table;
}

bool covers(const Rule& rule, std::string_view op) {
  if (!rule.other_op.empty()) return op == rule.other_op;
  return std::ranges::any_of(rule.ops, [&](Op id) { return def_of(id).name == op; });
}

}  // namespace

void respell(ModelNode& node, Draft& draft) {
  if (node.opset < 6) node.take("consumed_inputs");  // A hint for working in place.
  std::erase_if(node.attrs, [](const auto& attr) {
    return attr.first == "auto_pad" && attr.second == Attr("");
  });
  if (const OpDef* def = find_op(node.op); def != nullptr && node.opset < def->flattened_before)
    over_flattened_axes(node, draft);
  for (const Rule& rule : rules()) {
    if (node.opset < rule.before && covers(rule, node.op)) rule.apply(node, draft);
  }
}

bool has_respelling(std::string_view op) {
  return std::ranges::any_of(rules(), [&](const Rule& rule) { return covers(rule, op); });
}

}  // namespace tgauge::importer
