#pragma once

#include <map>
#include <string>
#include <vector>

#include "fuzz/generator/generator.h"

namespace tgauge::bench {

/// What a set of generated cases is made of. A figure means little without it.
class Mix {
 public:
  void add(const Generated& made);

  int64_t cases() const { return cases_; }
  /// Depth, outputs, tries, and the share of reducing and normalising nodes.
  std::string structure() const;
  /// Of all tensors: inputs, constants and results.
  std::string sizes();
  std::string dtypes() const { return shares(dtypes_, nodes_, kAllDTypes.size()); }
  std::string modes() const { return shares(modes_, cases_, kInputModeNames.size()); }
  std::string ops() const;
  std::string families(const Policy& policy) const;
  std::string share_of(const Names& ops) const;

 private:
  using Counts = std::map<std::string_view, int64_t>;

  static std::string shares(const Counts& counts, int64_t total, size_t most);
  int64_t count(Family family) const { return families_[static_cast<size_t>(family)]; }

  int64_t cases_ = 0;
  int64_t nodes_ = 0;
  int64_t depth_ = 0;
  int64_t outputs_ = 0;
  int64_t attempts_ = 0;
  std::vector<int64_t> sizes_;
  std::array<int64_t, std::tuple_size_v<decltype(Policy::family_quotas)>> families_{};
  Counts ops_;
  Counts dtypes_;
  Counts modes_;
};

}  // namespace tgauge::bench
