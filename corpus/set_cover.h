#pragma once

#include <set>
#include <string>
#include <vector>

namespace tgauge {

struct Cover {
  /// The positions of the chosen sets, ascending. None of them can be left out.
  std::vector<size_t> chosen;
  /// False if the search for fewer sets was cut short.
  bool is_smallest = false;
};

/// The fewest of `sets` that have all their members between them. Earlier sets are preferred.
Cover smallest_cover(const std::vector<std::set<std::string>>& sets);

}  // namespace tgauge
