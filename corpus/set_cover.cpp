#include "corpus/set_cover.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>

namespace tgauge {
namespace {

/// The problem is NP-hard. A count of steps, unlike a clock, gives the same cover everywhere.
constexpr int64_t kMostSteps = 200'000'000;

/// A greedy cover, and then branch and bound for a smaller one.
class CoverSearch {
 public:
  explicit CoverSearch(const std::vector<std::set<std::string>>& sets) : members_(sets.size()) {
    std::map<std::string_view, std::vector<size_t>> holders;
    for (size_t set = 0; set < sets.size(); ++set) {
      for (const std::string& member : sets[set]) holders[member].push_back(set);
    }
    for (auto& entry : holders) holders_.push_back(std::move(entry.second));
    std::ranges::sort(holders_, {}, [](const std::vector<size_t>& some) {
      return std::pair<size_t, const std::vector<size_t>&>(some.size(), some);
    });
    for (size_t member = 0; member < holders_.size(); ++member) {
      for (const size_t set : holders_[member]) members_[set].push_back(member);
    }
    times_covered_.resize(holders_.size());
  }

  Cover run() && {
    for (size_t member = 0; member < holders_.size(); ++member) {
      if (times_covered_[member] == 0 && holders_[member].size() == 1) take(holders_[member][0]);
    }
    const size_t unavoidable = taken_.size();
    for (size_t member = 0; (member = next_uncovered(member)) < holders_.size();)
      take(std::ranges::max(holders_[member], {}, [&](size_t set) { return gain(set); }));
    remember();
    while (taken_.size() > unavoidable) put_back();
    steps_ = 0;
    search(0);
    return {best_, steps_ < kMostSteps};
  }

 private:
  void take(size_t set) {
    taken_.push_back(set);
    for (const size_t member : members_[set]) ++times_covered_[member];
    steps_ += std::ssize(members_[set]);
  }

  void put_back() {
    for (const size_t member : members_[taken_.back()]) --times_covered_[member];
    taken_.pop_back();
  }

  int64_t gain(size_t set) const {
    return std::ranges::count_if(members_[set],
                                 [&](size_t member) { return times_covered_[member] == 0; });
  }

  size_t next_uncovered(size_t member) {
    for (; member < holders_.size() && times_covered_[member] > 0; ++member) ++steps_;
    return member;
  }

  /// Keeps the sets that are taken, less those that the others make needless.
  void remember() {
    best_ = taken_;
    std::ranges::sort(best_);
    std::vector<int> times = times_covered_;
    for (size_t i = best_.size(); i-- > 0;) {
      const std::vector<size_t>& members = members_[best_[i]];
      if (std::ranges::any_of(members, [&](size_t member) { return times[member] == 1; })) continue;
      for (const size_t member : members) --times[member];
      best_.erase(best_.begin() + static_cast<std::ptrdiff_t>(i));
    }
  }

  /// Uncovered members of which no two share a set need a set each.
  size_t least_still_needed(size_t member) {
    std::vector<bool> is_claimed(members_.size());
    size_t needed = 0;
    for (; (member = next_uncovered(member)) < holders_.size(); ++member) {
      const std::vector<size_t>& holders = holders_[member];
      steps_ += std::ssize(holders);
      if (std::ranges::any_of(holders, [&](size_t set) { return is_claimed[set]; })) continue;
      for (const size_t set : holders) is_claimed[set] = true;
      ++needed;
    }
    return needed;
  }

  void search(size_t from) {
    const size_t member = next_uncovered(from);
    if (taken_.size() + least_still_needed(member) >= best_.size()) return;
    if (member == holders_.size()) return remember();
    for (const size_t set : holders_[member]) {
      if (steps_ >= kMostSteps) return;
      take(set);
      search(member + 1);
      put_back();
    }
  }

  /// For each set. Members are numbered from the rarest on, since those leave the fewest choices.
  std::vector<std::vector<size_t>> members_;
  /// For each member: the sets that have it.
  std::vector<std::vector<size_t>> holders_;
  std::vector<int> times_covered_;
  std::vector<size_t> taken_;
  std::vector<size_t> best_;
  int64_t steps_ = 0;
};

}  // namespace

Cover smallest_cover(const std::vector<std::set<std::string>>& sets) {
  return CoverSearch(sets).run();
}

}  // namespace tgauge
