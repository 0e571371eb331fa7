#pragma once

#include <algorithm>
#include <filesystem>
#include <functional>
#include <vector>

#include "ir/base/limits.h"
#include "ir/ops/op_table.h"
#include "tests/support/cases.h"
#include "tests/support/catch.h"

namespace tgauge::testing {

/// Fails for each op that `needs_row` picks and the table lacks, and says which file to edit.
inline void check_complete(const OpCoverage& table,
                           const std::function<bool(const OpDef&)>& needs_row) {
  for (size_t id = 0; id < kOpCount; ++id) {
    const OpDef& op = def_of(static_cast<Op>(id));
    if (table.has_row(op)) {
      INFO("the row of " << op.name << " says that it is in " << table.file_of(op));
      CHECK(std::filesystem::exists(table.file_of(op)));
    } else if (needs_row(op)) {
      FAIL_CHECK(table.missing_row(op));
    }
  }
}

inline bool has_no_expansion(const OpDef& op) { return !op.is_composite(); }

/// One node of each elementwise primitive that makes floats of floats, and needs no attribute.
inline std::vector<Graph> elementwise_primitives_on_floats() {
  std::vector<Graph> graphs;
  for (const OpDef* op : all_ops()) {
    if (!op->primitive || op->family != Family::Elementwise) continue;
    if (!op->dtypes_in(limits::kNewestOpset).contains(DType::F32) || op->typed_operand != 0)
      continue;
    if (std::ranges::any_of(op->attrs, &AttrSpec::required)) continue;
    Graph graph = single_op(op->name, std::vector(op->operands.least, f32({0.25, 0.75})));
    if (is_float(graph.type(graph.outputs().front()).dtype)) graphs.push_back(std::move(graph));
  }
  return graphs;
}

}  // namespace tgauge::testing
