#include "ir/onnx/importer/meanings.h"

#include <fmt/format.h>

#include <algorithm>

#include "ir/ops/disputes.h"

namespace tgauge::importer {
namespace {

/// Gives the lengths that hinge on rounding as "sizes", in a Resize of their own.
void resize_in_f32(ModelNode& node, const std::vector<ScaledAxis>& axes, Draft& draft) {
  Ints sizes = draft.type(node.operands[0]).shape;
  Reals scales(sizes.size(), 1);
  for (const ScaledAxis& axis : axes) {
    if (axis.hinges_on_rounding()) {
      sizes[axis.axis] = axis.length_in_f32();
    } else {
      scales[axis.axis] = axis.scale;
    }
  }
  for (const char* name : {"axes", "scales", "keep_aspect_ratio_policy"}) node.take(name);
  if (scales != Reals(sizes.size(), 1)) {
    Attrs scaling = node.attrs;
    scaling["scales"] = scales;
    node.operands[0] = draft.add(Op::Resize, node.operands, std::move(scaling));
    const Shape scaled = draft.type(node.operands[0]).shape;
    for (size_t axis = 0; axis < sizes.size(); ++axis) {
      if (scales[axis] != 1) sizes[axis] = scaled[axis];
    }
  }
  node.attrs["sizes"] = sizes;
}

/// Whether the node uses an op, a dtype or an attribute that came after the model's opset.
bool is_ahead_of_its_opset(const ModelNode& node, const Call& call) {
  // Export asks for a later opset for these than a valid model may have.
  const bool is_cautious =
      call.op.is_any({Op::AveragePool, Op::BatchNormalization, Op::GroupNormalization, Op::MaxPool,
                      Op::QuantizeLinear, Op::Resize, Op::ScatterElements, Op::IndexedMaxPool,
                      Op::LpPool, Op::OneHot, Op::RoiAlign, Op::TopK, Op::RNN, Op::GRU, Op::LSTM});
  if (!is_cautious) return first_opset(call) > node.opset;
  return std::ranges::any_of(node.attrs, [&](const auto& attr) {
    const AttrSpec& spec = call.op.def().attr_named(attr.first);
    return spec.since > node.opset && spec.kind != AttrKind::DType;
  });
}

}  // namespace

void settle_meaning(ModelNode& node, Draft& draft) {
  const Operation op(op_named(node.op), node.attrs);
  const Call call = draft.graph().call(op, node.operands);
  infer_types(call);  // What follows needs a legal call.
  Doubts& doubts = draft.doubts();
  if (is_ahead_of_its_opset(node, call)) {
    draft.note_flaw(fmt::format(
        "a {} node needs a later opset than the model's {}; export the model at opset {} or above",
        node.op, node.opset, std::max(first_opset(call), node.opset + 1)));
  }

  if (node.is(Op::BitShift) && node.opset >= 28) node.become(Op::TotalShift);
  // With SAME pads, the old text has an odd pad on both sides, and we take today's.
  if (node.opset < kOddPadMovedSince && has_odd_transposed_pad(call) &&
      !op.choice("auto_pad").starts_with("SAME")) {
    node.become(Op::FirstConvTranspose);
  }
  if (has_disputed_same_length(call))
    doubts.dispute = "a ConvTranspose with SAME pads another length than its text does";

  if (is_uneven_valid_pool(call)) {
    doubts.valid_pool = true;
    if (draft.conventions().valid_pool_rounds_up) node.take("auto_pad");
  }
  if (node.opset < kLastWindowDroppedSince && drops_last_window(call))
    doubts.dispute = "a pool with ceil_mode a last window that lies outside the input";

  const std::vector<ScaledAxis> axes = scaled_axes(call);
  if (std::ranges::any_of(axes, &ScaledAxis::hinges_on_rounding)) {
    doubts.resize = true;
    doubts.rounded_results.insert(node.naming.results.front());
    if (draft.conventions().resize_in_f32) resize_in_f32(node, axes, draft);
  }
}

}  // namespace tgauge::importer
