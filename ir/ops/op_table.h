#pragma once

#include <array>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "ir/base/error.h"
#include "ir/ops/op.h"

namespace tgauge {

/// Which ops a table has rows for, and where those are written. Completeness tests read this.
class OpCoverage {
 public:
  bool has_row(const OpDef& op) const { return !file_of(op).empty(); }
  /// Empty if the op has no row.
  std::string_view file_of(const OpDef& op) const { return files_[row_index(op)]; }
  /// Names the op, and the file to which its row should be added.
  std::string missing_row(const OpDef& op) const;

 protected:
  void note_row(Op op, std::string_view file);
  /// An op that borrows the meaning of a primitive also borrows its rows.
  static size_t row_index(const OpDef& op) { return index_of(op.primitive.value_or(op.id)); }

 private:
  std::array<std::string_view, kOpCount> files_;
};

/// What ops mean to one folder, such as their kernels or their derivatives.
template <class Rule>
class OpTable : public OpCoverage {
 public:
  struct Row {
    OpList ops;
    Rule rule;
  };
  /// The rows that one source file gives.
  struct Part {
    std::string_view file;
    std::vector<Row> rows;
  };

  explicit OpTable(std::initializer_list<Part> parts) {
    for (const Part& part : parts) {
      for (const Row& row : part.rows) {
        for (const Op op : row.ops) {
          note_row(op, part.file);
          rules_[index_of(op)] = row.rule;
        }
      }
    }
  }

  /// Null if the op has no row.
  const Rule* find(const OpDef& op) const { return has_row(op) ? &rules_[row_index(op)] : nullptr; }
  const Rule& at(const OpDef& op) const {
    if (!has_row(op)) broken(missing_row(op));
    return rules_[row_index(op)];
  }

 private:
  std::array<Rule, kOpCount> rules_{};
};

}  // namespace tgauge
