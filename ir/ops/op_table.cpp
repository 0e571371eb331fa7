#include "ir/ops/op_table.h"

namespace tgauge {

std::string OpCoverage::missing_row(const OpDef& op) const {
  // Ids are in the order of families, so the nearest row is in the right file.
  const size_t own = row_index(op);
  for (size_t distance = 1; distance < kOpCount; ++distance) {
    for (const size_t other : {own - distance, own + distance}) {
      if (other >= kOpCount || files_[other].empty()) continue;
      return fmt::format("{} has no row; add one to {}", op.name, files_[other]);
    }
  }
  broken("a table of ops is empty");
}

void OpCoverage::note_row(Op op, std::string_view file) {
  std::string_view& noted = files_[index_of(op)];
  if (!noted.empty())
    broken(fmt::format("{} has two rows, in {} and in {}", def_of(op).name, noted, file));
  noted = file;
}

}  // namespace tgauge
