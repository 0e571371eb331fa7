#include "ir/onnx/importer/translation.h"

#include <algorithm>
#include <cmath>

#include "ir/base/error.h"
#include "ir/graph/wire.h"
#include "ir/onnx/importer/folds.h"
#include "ir/onnx/importer/meanings.h"
#include "ir/onnx/importer/respellings.h"

namespace tgauge::importer {
namespace {

void reject_moved_attributes(const ModelNode& node, const OpDef& def) {
  for (const AttrSpec& spec : def.attrs) {
    require(!spec.is_operand_in(node.opset) || !node.attrs.contains(spec.name),
            "in opset {}, \"{}\" is operand {}, not an attribute; pass it as a tensor", node.opset,
            spec.name, spec.operand);
  }
}

Attr frozen(ValueId id, AttrKind kind, Draft& draft) {
  const TensorType type = draft.type(id);
  const DTypeSet allowed = kind == AttrKind::Reals ? kFloats : DTypeSet{DType::I32, DType::I64};
  require(allowed.contains(type.dtype), "it is {}; Cast it to {}", to_string(type.dtype),
          kind == AttrKind::Reals ? "f32" : "i64");
  require(kind == AttrKind::Int ? type.size() == 1 : type.rank() <= 1, "it must be a {}, not {}",
          kind == AttrKind::Int ? "scalar" : "list", to_string(type));
  const Tensor data = draft.known(id);
  if (kind == AttrKind::Reals) return data.reals();
  Ints values(data.size());
  for (int64_t i = 0; i < data.size(); ++i) values[i] = static_cast<int64_t>(data.integer(i));
  return kind == AttrKind::Int ? Attr(values.front()) : Attr(values);
}

/// Turns the shape-like operands into attributes. The others close ranks.
void freeze_operands(ModelNode& node, const OpDef& def, Draft& draft) {
  ValueIds ordinary;
  for (int position = 0; position < std::ssize(node.operands); ++position) {
    const ValueId id = node.operands[position];
    const auto spec = std::ranges::find(def.attrs, position, &AttrSpec::operand);
    if (spec == def.attrs.end() || !spec->is_operand_in(node.opset)) {
      ordinary.push_back(id);
    } else if (id != kOmitted) {
      at_place(fmt::format("operand {} ({})", position, spec->name),
               [&] { node.attrs[std::string(spec->name)] = frozen(id, spec->kind, draft); });
    }
  }
  while (!ordinary.empty() && ordinary.back() == kOmitted) ordinary.pop_back();
  require(std::ssize(ordinary) <= def.operands.most, "it can't take {} in opset {}",
          counted(std::ssize(node.operands), "operand"), node.opset);
  node.operands = std::move(ordinary);
}

/// ONNX allows more values in an attribute than a case does.
void refuse_odd_attributes(const ModelNode& node, const OpDef& def) {
  for (const auto& [name, value] : node.attrs) {
    const AttrSpec* spec = def.find_attr(name);
    if (spec == nullptr) node.refuse(name);
    const auto* whole = std::get_if<int64_t>(&value);
    const auto* real = std::get_if<double>(&value);
    if ((spec->kind == AttrKind::Flag && whole != nullptr && *whole != 0 && *whole != 1) ||
        (spec->kind == AttrKind::Real && real != nullptr && !std::isfinite(*real))) {
      unsupported("the value {} of the attribute {} is not supported", to_string(value),
                  in_quotes(name));
    }
  }
}

/// Works out how many elements an op such as NonZero finds.
void add_count(ModelNode& node, const OpDef& def, Draft& draft) {
  if (node.attrs.contains(kFound)) node.refuse(kFound);
  const Operation op(def, node.attrs);
  infer_types(draft.graph().call(op, node.operands));
  std::vector<std::optional<Tensor>> operands;
  for (const ValueId id : node.operands)
    operands.push_back(id == kOmitted ? std::nullopt : std::optional(draft.value_of(id)));
  node.attrs[kFound] =
      static_cast<int64_t>(draft.evaluate(count_of(op, operands)).front().integer(0));
}

}  // namespace

bool can_translate(std::string_view op) {
  const OpDef* def = find_op(op);
  const bool has_row =
      def != nullptr && (def->is_listed() || !def->domain.empty() || def->id == Op::BitCast);
  return has_row || find_fold(op) != nullptr || has_respelling(op);
}

ValueIds translate(ModelNode node, Draft& draft) {
  if (const OpDef* def = find_op(node.op)) reject_moved_attributes(node, *def);
  respell(node, draft);
  if (const Fold fold = find_fold(node.op)) {
    ValueIds results = fold(node, draft);
    if (!node.attrs.empty()) node.refuse(node.attrs.begin()->first);
    return results;
  }

  const OpDef& def = op_named(node.op);
  refuse_odd_attributes(node, def);
  freeze_operands(node, def, draft);
  if (def.count != nullptr) add_count(node, def, draft);
  settle_meaning(node, draft);
  return draft.add(Operation(op_named(node.op), std::move(node.attrs)), node.operands,
                   std::move(node.naming));
}

}  // namespace tgauge::importer
