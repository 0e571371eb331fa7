#pragma once

#include "fuzz/generator/values.h"
#include "reference/expectation.h"

namespace tgauge {

/// What the generator needs to know of a tensor's enclosures.
struct Summary {
  int64_t size = 0;
  /// The ends of all the finite values that the elements may have.
  double least = INFINITY;
  double most = -INFINITY;
  bool may_be_zero = false;
  int64_t special = 0;
  int64_t decided = 0;
  /// Elements whose enclosure is far narrower than it takes to be decided, and so leave room for
  /// the nodes that follow.
  int64_t sharp = 0;
  /// Every element has one and the same exact value.
  bool uniform = true;

  bool within(Domain domain) const;
  double share(int64_t count) const {
    return size == 0 ? 1 : static_cast<double>(count) / static_cast<double>(size);
  }
};

Summary summarise(const Expectation& tensor);

/// Whether a new result is worth building on: its enclosures are narrow, and it doesn't hide what
/// came before it.
bool is_informative(const Summary& result, DType dtype, InputMode mode);

}  // namespace tgauge
