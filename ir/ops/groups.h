#pragma once

#include "ir/ops/op.h"

/// Groups of ops that code in several places treats alike.
namespace tgauge {

/// ReduceSum and the other Reduce ops. ArgMax and ArgMin aren't among them.
inline bool is_reduction(const OpDef& op) {
  return op.find_attr("noop_with_empty_axes") != nullptr;
}

/// LayerNormalization and the other ops that divide by a deviation and then scale.
inline bool is_normalisation(const OpDef& op) {
  return is_among(op.id, {Op::LayerNormalization, Op::RMSNormalization, Op::BatchNormalization,
                          Op::InstanceNormalization, Op::GroupNormalization});
}

inline bool is_scatter(const OpDef& op) {
  return is_among(op.id, {Op::ScatterElements, Op::ScatterND});
}

}  // namespace tgauge
