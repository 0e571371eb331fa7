#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "ir/base/shape.h"

namespace tgauge {

/// One element of an answer, beside what was permitted. Numbers are text, as in a report: "1.5",
/// "-inf", "nan".
struct ElementValue {
  /// In row-major order.
  int64_t position = 0;
  std::string actual;
  std::string exact;
  /// The ends of the permitted finite values. Empty if none is permitted.
  std::string least;
  std::string most;
  /// "1.5", "[1.5, 1.75]" or "[0, 1] or nan".
  std::string permitted;
};

/// Which elements of a wrong output are wrong. It is stored, so that a report needs no compiler.
struct ElementMap {
  static constexpr int64_t kMostMarks = 4096;
  static constexpr size_t kMostValues = 16;
  static constexpr char kRight = '.';
  static constexpr char kUndecided = '?';
  static constexpr char kWrong = 'x';

  Ints shape;
  /// The elements that a mark stands for, in row-major order. It shows the worst of them.
  int64_t elements_per_mark = 1;
  std::string marks;
  /// Of the first wrong elements.
  std::vector<ElementValue> values;
};

}  // namespace tgauge
