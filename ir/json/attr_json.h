#pragma once

#include <string>

#include "ir/json/document.h"
#include "ir/ops/op.h"

namespace tgauge {

/// Goes by the value's own kind; an `Operation` then checks it against the op table.
Attr read_attr(const JsonView& json);

std::string attr_json(const Attr& attr);

}  // namespace tgauge
