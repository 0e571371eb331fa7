#include "targets/outside/translated.h"

#include <nlohmann/json.hpp>

#include "ir/graph/wire.h"
#include "ir/json/document.h"
#include "ir/ops/geometry.h"

namespace tgauge {
namespace {

template <class Item>
Ints each(const std::vector<Item>& items, int64_t Item::* field) {
  Ints values;
  for (const Item& item : items) values.push_back(item.*field);
  return values;
}

Json window_attrs(const Window& window) {
  return {{"kernel_shape", window.each(&WindowAxis::kernel)},
          {"strides", window.each(&WindowAxis::stride)},
          {"dilations", window.each(&WindowAxis::dilation)},
          {"before", window.each(&WindowAxis::pad_before)},
          {"after", window.each(&WindowAxis::pad_after)}};
}

/// What takes more than a default to resolve.
Json geometry_attrs(const Call& call) {
  const Operation& op = call.op;
  if (op.is(Op::Transpose)) return {{"perm", permutation(call)}};
  if (op.is(Op::Slice)) {
    const std::vector<SliceAxis> axes = slice_axes(call);
    return {{"starts", each(axes, &SliceAxis::start)}, {"steps", each(axes, &SliceAxis::step)}};
  }
  if (op.is(Op::Pad)) {
    const std::vector<PadAxis> axes = pad_axes(call);
    return {{"before", each(axes, &PadAxis::before)}, {"after", each(axes, &PadAxis::after)}};
  }
  if (op.def().primitive == Op::Conv)
    return window_attrs(conv_window(op, call.shape(0), call.shape(1)));
  if (op.def().primitive == Op::ConvTranspose)
    return window_attrs(conv_transpose_window(op, call.shape(0), call.shape(1)));
  if (op.def().find_attr("ceil_mode") != nullptr)
    return window_attrs(pool_window(op, call.shape()));
  if (op.def().find_attr("keepdims") != nullptr) return {{"axes", reduced_axes(call)}};
  return Json::object();
}

Json resolved_attrs(const Call& call) {
  Json attrs = Json::object();
  for (const AttrSpec& spec : call.op.def().attrs) {
    if (const Attr* value = call.op.find(spec.name))
      std::visit([&](const auto& held) { attrs[spec.name] = held; }, *value);
  }
  if (attrs.contains("axis") && attrs["axis"] < 0)
    attrs["axis"] = call.op.integer("axis") + call.rank();
  attrs.update(geometry_attrs(call));
  return attrs;
}

Json id_list(const ValueIds& ids) {
  Json list = Json::array();
  for (const ValueId id : ids) list.push_back(id == kOmitted ? Json() : Json(index_of(id)));
  return list;
}

Json graph_json(const Graph& graph) {
  Json values = Json::array();
  for (const Value& value : graph.values()) {
    values.push_back({{"dtype", to_string(value.type.dtype)}, {"shape", value.type.shape}});
    if (value.role == Role::Constant && value.data)
      values.back()["hex"] = to_hex(value.data->bytes());
  }
  Json nodes = Json::array();
  for (const Node& node : graph.nodes()) {
    nodes.push_back({{"op", node.op.name()},
                     {"in", id_list(node.operands)},
                     {"out", id_list(node.results)},
                     {"attrs", resolved_attrs(graph.call(node))}});
    if (!node.op.def().primitive && !node.op.def().reads_whole_graph)
      nodes.back()["expansion"] = graph_json(expansion_of(graph, node));
  }
  return {{"values", std::move(values)},
          {"inputs", id_list(graph.inputs())},
          {"nodes", std::move(nodes)},
          {"outputs", id_list(graph.outputs())}};
}

}  // namespace

std::string program_json(const Graph& graph) {
  refuse_narrow_dtypes(graph);
  return graph_json(graph).dump();
}

}  // namespace tgauge
