#include "ir/onnx/importer/random.h"

#include <fmt/format.h>

#include <cmath>
#include <numbers>
#include <random>

#include "ir/onnx/proto/nodes.h"

namespace tgauge::importer {
namespace {

/// A prime, so that no dim repeats a row.
constexpr int64_t kDraws = 4093;
/// The nodes that take a random op's place need it.
constexpr int kFirstOpset = 11;
constexpr int kCastLikeSince = 15;

bool is_random(const onnx::NodeProto& node) {
  const Names ops{"Bernoulli", "RandomNormal", "RandomNormalLike", "RandomUniform",
                  "RandomUniformLike"};
  return proto::is_default_domain(node.domain()) && std::ranges::count(ops, node.op_type()) > 0 &&
         node.output_size() == 1;
}

Tensor draws_for(const onnx::NodeProto& node, std::mt19937& bits) {
  const auto real = [&](std::string_view name, double fallback) {
    const onnx::AttributeProto* given = proto::find_attribute(node, name);
    return given != nullptr ? given->f() : fallback;
  };
  const auto unit = [&] { return (static_cast<double>(bits() >> 12U) + 0.5) * 0x1p-20; };
  Reals values(kDraws);
  for (double& value : values) {
    if (node.op_type().starts_with("RandomNormal")) {
      const double radius = std::sqrt(-2 * std::log(unit()));
      value =
          real("mean", 0) + (real("scale", 1) * radius * std::cos(2 * std::numbers::pi * unit()));
    } else {
      value = std::lerp(real("low", 0), real("high", 1), unit());
    }
  }
  return Tensor::from_reals({DType::F32, {kDraws}}, values);
}

void add_lookup(const onnx::NodeProto& node, bool has_cast_like, std::mt19937& bits,
                proto::Nodes& nodes) {
  int count = 0;
  const auto fresh = [&] { return fmt::format("{}/draws_{}", node.output(0), count++); };
  const auto add = [&](std::string_view op, const proto::Strings& inputs, const Attrs& attrs = {}) {
    nodes.Add(proto::node(op, inputs, {fresh()}, attrs));
    return nodes.rbegin()->output(0);
  };
  const auto constant = [&](const Tensor& value) {
    nodes.Add(proto::constant_node(fresh(), value));
    return nodes.rbegin()->output(0);
  };
  const auto number = [&](double value) { return constant(Tensor::scalar(DType::I64, value)); };
  const onnx::AttributeProto* dims = proto::find_attribute(node, "shape");
  const std::string like = node.input_size() > 0 ? node.input(0) : "";
  const std::string shape =
      dims != nullptr ? constant(Tensor::from_ints({dims->ints().begin(), dims->ints().end()}))
                      : add("Shape", {like});
  const std::string size = add("ReduceProd", {shape}, {{"keepdims", 0}});
  const std::string places =
      add("Mod", {add("Range", {number(0), size, number(1)}), number(kDraws)});
  std::string values =
      add("Reshape", {add("Gather", {constant(draws_for(node, bits)), places}), shape});
  if (node.op_type() == "Bernoulli")
    values = add("Less", {values, add("Cast", {like}, {{"to", onnx_code(DType::F32)}})});
  if (const onnx::AttributeProto* dtype = proto::find_attribute(node, "dtype")) {
    values = add("Cast", {values}, {{"to", dtype->i()}});
  } else if (has_cast_like && !like.empty()) {
    values = add("CastLike", {values, like});
  }
  nodes.rbegin()->set_output(0, node.output(0));
}

}  // namespace

std::set<int> random_nodes(const onnx::ModelProto& model, int opset) {
  bool functions_draw = false;
  for (const onnx::FunctionProto& function : model.functions()) {
    proto::each_node(function.node(),
                     [&](auto& node) { functions_draw = functions_draw || is_random(node); });
  }
  std::set<int> positions;
  for (int position = 0; position < model.graph().node_size() && opset >= kFirstOpset; ++position) {
    const auto note = [&](const onnx::NodeProto& node) {
      if (is_random(node) || (functions_draw && !proto::is_default_domain(node.domain())))
        positions.insert(position);
    };
    note(model.graph().node(position));
    for (const onnx::AttributeProto& attr : model.graph().node(position).attribute())
      proto::each_node(attr.g().node(), note);
  }
  return positions;
}

void fix_random_draws(onnx::ModelProto& model) {
  const bool has_cast_like = std::ranges::any_of(model.opset_import(), [](const auto& entry) {
    return proto::is_default_domain(entry.domain()) && entry.version() >= kCastLikeSince;
  });
  std::mt19937
      bits;  // NOLINT(bugprone-random-generator-seed): the draws must be the same each time
  proto::each_list(model, [&](proto::Nodes& nodes) {
    proto::Nodes fixed;
    for (onnx::NodeProto& node : nodes) {
      is_random(node) ? add_lookup(node, has_cast_like, bits, fixed) : fixed.Add(std::move(node));
    }
    nodes.Swap(&fixed);
  });
}

}  // namespace tgauge::importer
