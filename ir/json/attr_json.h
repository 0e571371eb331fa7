#pragma once

#include <string>

#include "ir/json/document.h"
#include "ir/ops/op.h"

namespace tgauge {

/// Goes by the value's own kind; an `Operation` then checks it against the op table.
Attr read_attr(const JsonView& json);

/// The "op" and the "attrs" of a node that has so many results.
std::pair<const OpDef*, Attrs> read_op(const JsonView& node, size_t results);

std::string attr_json(const Attr& attr);

}  // namespace tgauge
