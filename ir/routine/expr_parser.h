#pragma once

#include <optional>

#include "ir/routine/routine.h"
#include "ir/routine/tokens.h"

namespace tgauge::routine {

/// Reads the next expression. Where nothing in it has a dtype, its numbers get `wanted`.
Expr parse_expr(Tokens& tokens, const Routine& routine, DType wanted);

std::optional<DType> dtype_named(std::string_view name);

/// Whether the language has a use for this name.
bool is_reserved(std::string_view name);

}  // namespace tgauge::routine
