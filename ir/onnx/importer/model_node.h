#pragma once

#include <onnx/onnx_pb.h>

#include <optional>
#include <string>
#include <string_view>

#include "ir/graph/builder.h"

namespace tgauge::importer {

/// The node's op, behind its domain if that isn't ONNX's own.
std::string name_of(const onnx::NodeProto& node);

/// A node as the model spells it. Import edits it until it fits a row of the op table. What is
/// understood is taken out, so that whatever is left over can be named as unsupported.
struct ModelNode {
  ModelNode(const onnx::NodeProto& node, ValueIds operand_ids, int model_opset);

  bool is(Op wanted) const { return op == def_of(wanted).name; }
  void become(Op other) { op = def_of(other).name; }

  /// Rejects an operand that is missing.
  ValueId operand(size_t position) const;
  /// Leaves the operand omitted. A missing one is `kOmitted`.
  ValueId take_operand(size_t position);

  std::optional<Attr> take(std::string_view name);
  /// These reject an attribute of another kind.
  std::optional<int64_t> take_int(std::string_view name);
  std::optional<double> take_real(std::string_view name);

  void expect_operands(size_t least, size_t most) const;
  void expect_results(size_t most) const;
  /// For an attribute that is left over.
  [[noreturn]] void refuse(std::string_view attr) const;

  /// As the model names it, which may be none of our ops.
  std::string op;
  int opset;
  ValueIds operands;
  Attrs attrs;
  /// The attribute "value" of Constant and ConstantOfShape.
  const onnx::TensorProto* value = nullptr;
  /// Omitted results at the end are left off.
  Naming naming;
};

}  // namespace tgauge::importer
