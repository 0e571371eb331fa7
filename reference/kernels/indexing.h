#pragma once

#include <functional>
#include <vector>

#include "ir/ops/geometry.h"

/// Which elements each element of a result comes from, as row-major positions.
namespace tgauge::reference {

Ints strides_of(const Shape& shape);

/// Every sum of one offset from each list, with the last list varying fastest.
Ints combinations(const std::vector<Ints>& offsets);

/// start, start + step, ... with `count` entries.
Ints progression(int64_t start, int64_t step, int64_t count);

/// For each position of `to`, the position of `from` that broadcasting puts there.
Ints broadcast_positions(const Shape& from, const Shape& to);

/// The same as a look-up, which costs nothing for one element or where nothing is repeated.
class Broadcast {
 public:
  Broadcast(const Shape& from, const Shape& to) : step_(element_count(from) == 1 ? 0 : 1) {
    if (step_ != 0 && element_count(from) != element_count(to))
      positions_ = broadcast_positions(from, to);
  }

  int64_t operator[](int64_t position) const {
    return positions_.empty() ? position * step_ : positions_[position];
  }

 private:
  int64_t step_;
  Ints positions_;
};

Ints slice_positions(const Call& call);
/// The padding value counts as the element after the operand's last.
Ints pad_positions(const Call& call);
/// For each index of a GatherElements or a ScatterElements, where an index of 0 would point.
Ints index_bases(const Call& call);
/// For each tap of a window, and then for each place of the result: the position in one plane of
/// the input that it reads. That is negative if the tap falls outside.
Ints tap_offsets(const Window& window, bool transposed);

/// The terms of one element of a result, in program order.
struct Group {
  int64_t output = 0;
  Ints left;
  /// In a dot, the other factor of each term.
  Ints right;
  /// The terms of the group before this one come first.
  bool continues = false;
};

using GroupVisitor = std::function<void(const Group&)>;
/// Calls the visitor once for each element of a result.
using Grouping = std::function<void(const GroupVisitor&)>;

Grouping reduction_groups(const Shape& shape, const Ints& axes);
Grouping scan_groups(const Shape& shape, int64_t axis, bool exclusive, bool reverse);
Grouping matmul_groups(const MatMulDims& dims);
/// Each element of the data, then the updates that go to it. Updates count as lying after the data.
Grouping scatter_groups(int64_t size, const Ints& targets);

enum class WindowKind : uint8_t { Conv, ConvTranspose, Pool };

/// Taps that fall outside the input are left out.
Grouping window_groups(const Window& window, WindowKind kind);

}  // namespace tgauge::reference
