#include "reference/dense/blocks.h"

#include <algorithm>

namespace tgauge::reference {

Array in_blocks(const Shape& shape, std::initializer_list<Array> operands, const BlockWork& fill) {
  std::vector<Array> stretched;
  for (const Array& operand : operands) stretched.push_back(operand.broadcast_to(shape));
  return Array::made(shape, [&](double* values) {
    in_ranges(element_count(shape), 1, [&](int64_t begin, int64_t end) {
      std::array<Scratch, 3> scratch;
      for (; begin < end; begin += kBlockSize) {
        Block block{values + begin, begin, std::min(kBlockSize, end - begin)};
        for (size_t i = 0; i < stretched.size(); ++i)
          block.operands[i] = stretched[i].read(begin, block.count, scratch[i].data());
        fill(block);
      }
    });
  });
}

Array changed(const Array& array, const BlockWork& change) {
  return in_blocks(array.shape(), {}, [&](const Block& block) {
    array.copy(block.begin, block.count, block.values);
    change(block);
  });
}

Lines::Lines(const Array& array, const Ints& axes) {
  Ints perm = count_up(0, array.rank());
  std::erase_if(perm, [&](int64_t axis) { return std::ranges::count(axes, axis) > 0; });
  perm.insert(perm.end(), axes.begin(), axes.end());
  turned_ = array.transposed(perm);
  const int64_t kept = array.rank() - std::ssize(axes);
  count_ = element_count(turned_.shape(), 0, kept);
  length_ = element_count(turned_.shape(), kept, array.rank());
}

std::vector<double> Lines::line(int64_t number) const {
  std::vector<double> values(length_);
  turned_.copy(number * length_, length_, values.data());
  return values;
}

void Lines::each(const std::function<void(int64_t, std::span<const double>)>& visit) const {
  in_ranges(count_, length_, [&](int64_t begin, int64_t end) {
    std::vector<double> scratch(length_);
    for (int64_t number = begin; number < end; ++number)
      visit(number, {turned_.read(number * length_, length_, scratch.data()), scratch.size()});
  });
}

}  // namespace tgauge::reference
