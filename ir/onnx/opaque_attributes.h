#pragma once

#include <string>
#include <variant>
#include <vector>

#include "ir/graph/graph.h"

/// The ONNX attributes that an opaque node carries along.
namespace tgauge {

struct OpaqueAttribute {
  std::string name;
  std::variant<Ints, Reals, std::vector<std::string>, Tensor> value;
  /// False for a single number or string.
  bool is_list = false;
};

/// An attribute of another type, such as a graph, is unsupported.
std::vector<OpaqueAttribute> opaque_attributes(const Operation& opaque);

/// The result holds nothing of the old attributes, not even their documentation.
Operation with_opaque_attributes(const Operation& opaque,
                                 const std::vector<OpaqueAttribute>& attributes);

}  // namespace tgauge
