#pragma once

#include <array>
#include <functional>
#include <initializer_list>
#include <span>

#include "reference/dense/array.h"
#include "reference/dense/threads.h"
#include "reference/dense/vector_loop.h"

/// Loops over arrays, a block at a time, so that several passes over a block find it in the cache.
namespace tgauge::reference {

inline constexpr int64_t kBlockSize = 512;
using Scratch = std::array<double, kBlockSize>;

/// Some neighbouring elements of a result.
struct Block {
  double* values;
  /// The row-major position of the first.
  int64_t begin;
  int64_t count;
  /// The matching elements of each operand.
  std::array<const double*, 3> operands;
};

using BlockWork = std::function<void(const Block&)>;

/// An array of `shape`, to which the operands broadcast. `fill` writes each block's values.
Array in_blocks(const Shape& shape, std::initializer_list<Array> operands, const BlockWork& fill);

/// A copy of `array` that `change` has gone over.
Array changed(const Array& array, const BlockWork& change);

/// Sets each value of a block to `function` of the operands' elements.
template <class Function>
void fill_block(const Block& block, Function function) {
  double* values = block.values;
  const double* a = block.operands[0];
  const double* b = block.operands[1];
  const double* c = block.operands[2];
  vector_loop(block.count, [=](int64_t i) {
    if constexpr (std::is_invocable_v<Function, double>) {
      values[i] = function(a[i]);
    } else if constexpr (std::is_invocable_v<Function, double, double>) {
      values[i] = function(a[i], b[i]);
    } else {
      values[i] = function(a[i], b[i], c[i]);
    }
  });
}

template <class Function>
Array mapped(const Shape& shape, std::initializer_list<Array> operands, Function function) {
  return in_blocks(shape, operands, [&](const Block& block) { fill_block(block, function); });
}

/// The lines of an array along some of its axes, in the row-major order of the others.
class Lines {
 public:
  Lines(const Array& array, const Ints& axes);

  int64_t count() const { return count_; }
  int64_t length() const { return length_; }
  std::vector<double> line(int64_t number) const;
  /// Calls `visit(number, line)` for each line, on several threads.
  void each(const std::function<void(int64_t, std::span<const double>)>& visit) const;

 private:
  Array turned_;
  int64_t count_ = 1;
  int64_t length_ = 1;
};

/// Whether `holds` is true of every element. It stops at the first block that has an exception.
template <class Predicate>
bool every(const Array& array, Predicate holds) {
  Scratch scratch;
  for (int64_t begin = 0, size = array.size(); begin < size; begin += kBlockSize) {
    const int64_t count = std::min(kBlockSize, size - begin);
    const double* values = array.read(begin, count, scratch.data());
    int64_t exceptions = 0;
    vector_loop(
        count, [&exceptions, values, holds](int64_t i) { exceptions += holds(values[i]) ? 0 : 1; });
    if (exceptions > 0) return false;
  }
  return true;
}

}  // namespace tgauge::reference
