#include "ir/onnx/exporter/spelling.h"

#include <algorithm>

#include "ir/ops/disputes.h"
#include "ir/ops/geometry.h"
#include "ir/ops/imported.h"

namespace tgauge::exporter {
namespace {

/// An empty list mostly means what leaving it out does, which more runtimes accept.
bool says_nothing(const OpDef& def, const AttrSpec& spec, const Attr& value) {
  const bool empty = value == Attr(Ints()) || value == Attr(Reals());
  return empty && !spec.required && (spec.name != "axes" || def.family == Family::Reducing);
}

Attrs attrs_in(const Operation& op, int opset) {
  Attrs attrs;
  for (const auto& [name, value] : op.attrs()) {
    const AttrSpec& spec = op.def().attr_named(name);
    // One that the opset lacks has its default value, or the opset would have been raised.
    if (spec.since > opset || name == kFound || says_nothing(op.def(), spec, value)) continue;
    attrs[name] = spec.kind == AttrKind::DType ? Attr(onnx_code(op.dtype(name))) : value;
  }
  return attrs;
}

void count_axes_from_front(Attrs& attrs, int64_t rank) {
  if (const auto axis = attrs.find("axis"); axis != attrs.end()) {
    auto& value = std::get<int64_t>(axis->second);
    if (value < 0) value += rank;
  }
  if (const auto axes = attrs.find("axes"); axes != attrs.end()) {
    axes->second = resolve_axes(std::get<Ints>(axes->second), rank);
  }
}

/// Gives the operands that are left.
ValueIds move_scalars_to_attrs(const Graph& graph, const Node& node, Attrs& attrs) {
  const Names& names = node.op.def().early_scalar_attrs;
  if (names.empty()) return node.operands;
  for (size_t i = 0; i < names.size(); ++i) {
    if (!node.has_operand(i + 1)) continue;
    attrs[std::string(names[i])] = graph.data(node.operands[i + 1]).real(0);
  }
  return {node.operands.front()};
}

/// ONNX's shape inference departs from its specification, and so fails the model, where the pads of
/// a ConvTranspose are automatic and its output must grow at the end, or shrinks. And an old opset
/// would put an odd pad on the other side.
void settle_transposed_pads(const Call& call, int opset, Attrs& attrs) {
  const bool fixed = attrs.contains("output_shape");
  if (!fixed && !call.op.choice("auto_pad").starts_with("SAME")) return;
  const Window window = conv_transpose_window(call.op, call.shape(0), call.shape(1));
  Ints pads = window.each(&WindowAxis::pad_before);
  Ints growth;
  bool departs = opset < kOddPadMovedSince && has_odd_transposed_pad(call);
  for (const WindowAxis& axis : window.axes) {
    const int64_t full = (axis.stride * (axis.input - 1)) + axis.span();
    pads.push_back(axis.pad_after);
    growth.push_back(axis.output + axis.pad_before + axis.pad_after - full);
    departs = departs || (fixed ? axis.output < axis.input : growth.back() != 0);
  }
  if (!departs) return;
  attrs.erase("auto_pad");
  attrs.erase("output_shape");
  attrs["pads"] = pads;
  attrs["output_padding"] = growth;
}

Tensor as_tensor(const Attr& value) {
  if (const auto* ints = std::get_if<Ints>(&value)) return Tensor::from_ints(*ints);
  if (const auto* reals = std::get_if<Reals>(&value)) {
    return Tensor::from_reals({DType::F32, {std::ssize(*reals)}}, *reals);
  }
  return Tensor::from_ints({std::get<int64_t>(value)}).reshaped({});
}

/// Attributes that are operands take their slots, and `ordinary` fills the others in order.
Spelling with_operands(const OpDef& def, const ValueIds& ordinary, Attrs attrs, int opset) {
  Spelling spelling{def.onnx_name, {ordinary.begin(), ordinary.end()}, std::move(attrs)};
  auto& operands = spelling.operands;
  std::map<size_t, const AttrSpec*> slots;
  for (const AttrSpec& spec : def.attrs) {
    if (spec.is_operand_in(opset)) slots[spec.operand] = &spec;
  }
  for (const auto& [slot, spec] : slots) {
    operands.resize(std::max(operands.size(), slot), kOmitted);
    auto& operand = *operands.emplace(operands.begin() + static_cast<ptrdiff_t>(slot), kOmitted);
    if (const auto given = spelling.attrs.extract(std::string(spec->name))) {
      operand = FrozenOperand{spec->name, as_tensor(given.mapped())};
    }
  }
  return spelling;
}

bool is_omitted(const std::variant<ValueId, FrozenOperand>& operand) {
  return std::holds_alternative<ValueId>(operand) && std::get<ValueId>(operand) == kOmitted;
}

struct Site {
  const Graph& graph;
  const Node& node;
  int opset;

  Attrs attrs() const { return attrs_in(node.op, opset); }
};

/// What the op's row in the op table says of the opset.
Spelling by_row(const Site& site, Attrs attrs) {
  const auto& [graph, node, opset] = site;
  ValueIds ordinary = node.operands;
  if (opset < node.op.def().flattened_before) attrs["axis"] = node.op.integer("axis");
  if (opset < 11) {
    const ValueId indexed =
        node.op.is(Op::Unsqueeze) ? node.results.front() : node.operands.front();
    count_axes_from_front(attrs, graph.type(indexed).rank());
    ordinary = move_scalars_to_attrs(graph, node, attrs);
  }
  return with_operands(node.op.def(), ordinary, std::move(attrs), opset);
}

Spelling plain(const Site& site) { return by_row(site, site.attrs()); }

Spelling split(const Site& site) {
  Attrs attrs = site.attrs();
  if (site.opset < 18) attrs.erase("num_outputs");
  return by_row(site, std::move(attrs));
}

Spelling resize(const Site& site) {
  Spelling spelling = plain(site);
  if (site.opset >= 13) return spelling;
  // These two had to be there, even if empty.
  if (is_omitted(spelling.operands[1]))
    spelling.operands[1] = FrozenOperand{"roi", as_tensor(Reals())};
  if (is_omitted(spelling.operands[2]))
    spelling.operands[2] = FrozenOperand{"scales", as_tensor(Reals())};
  return spelling;
}

Spelling grid_sample(const Site& site) {
  Attrs attrs = site.attrs();
  const std::string& mode = site.node.op.choice("mode");
  if (site.opset < 20 && mode != "nearest") attrs["mode"] = "bi" + mode;
  return by_row(site, std::move(attrs));
}

Spelling group_query_attention(const Site& site) {
  Spelling spelling = plain(site);
  Tensor& total = std::get<FrozenOperand>(spelling.operands[6]).data;
  total = Tensor::scalar(DType::I32, total.real(0));
  return spelling;
}

Spelling conv_transpose(const Site& site) {
  Attrs attrs = site.attrs();
  settle_transposed_pads(site.graph.call(site.node), site.opset, attrs);
  return by_row(site, std::move(attrs));
}

Spelling first_conv_transpose(const Site& site) {
  if (site.opset < kOddPadMovedSince) return plain(site);
  return by_row(site, modern_transposed_attrs(site.node.op));
}

Spelling one_legal_choice(const Site& site) {
  return {site.node.op.def().onnx_name, {site.node.operands.front()}};
}

Spelling as_imported(const Site& site) {
  const Node& node = site.node;
  const auto own = std::span(node.operands).subspan(observed_count(node));
  return {.op_type = op_name(node),
          .operands = {own.begin(), own.end()},
          .stored = from_hex(node.op.choice("attributes"))};
}

Spelling not_in_onnx(const Site& site) {
  unsupported("ONNX has no op like {}", site.node.op.name());
}

using Spellings = OpTable<Spelling (*)(const Site&)>;

const Spellings& spellings() {
  static const Spellings table{
      {"ir/onnx/exporter/spelling.cpp",
       {{{Op::Split}, split},
        {{Op::Resize}, resize},
        {{Op::ConvTranspose}, conv_transpose},
        {{Op::Opaque}, as_imported},
        {{Op::Loops, Op::Gradient}, not_in_onnx},
        {{Op::Unspecified}, one_legal_choice},
        {{Op::TotalShift, Op::BitCast, Op::IndexedMaxPool, Op::TrainingBatchNormalization,
          Op::MeanScatterElements, Op::MeanScatterND},
         plain},
        {{Op::GridSample}, grid_sample},
        {{Op::GroupQueryAttention}, group_query_attention},
        {{Op::FirstConvTranspose}, first_conv_transpose}}}};
  return table;
}

}  // namespace

Spelling spell(const Graph& graph, const Node& node, int opset) {
  const Site site{graph, node, opset};
  const OpDef& def = node.op.def();
  if (def.origin == OpOrigin::Internal) return not_in_onnx(site);
  const auto* own = spellings().find(def);
  Spelling spelling = own != nullptr ? (*own)(site) : plain(site);
  if (spelling.stored) return spelling;
  while (is_omitted(spelling.operands.back())) spelling.operands.pop_back();
  return spelling;
}

const OpCoverage& spelling_coverage() { return spellings(); }

}  // namespace tgauge::exporter
