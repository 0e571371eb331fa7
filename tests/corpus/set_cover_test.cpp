#include "corpus/set_cover.h"

#include <bit>
#include <random>

#include "tests/support/catch.h"

namespace tgauge::testing {
namespace {

using Sets = std::vector<std::set<std::string>>;

Sets random_sets(std::mt19937& random, size_t count, size_t size, unsigned members) {
  Sets sets(count);
  for (auto& set : sets) {
    for (size_t i = 0; i < size; ++i) set.insert(std::to_string(random() % members));
  }
  return sets;
}

template <class IsChosen>
size_t members_in(const Sets& sets, IsChosen is_chosen) {
  std::set<std::string_view> all;
  for (size_t i = 0; i < sets.size(); ++i) {
    if (is_chosen(i)) all.insert(sets[i].begin(), sets[i].end());
  }
  return all.size();
}

TEST_CASE("the largest set is passed over where two others do") {
  const Sets sets = {{"a", "b", "d", "e"}, {"a", "b", "c"}, {"d", "e", "f"}, {"c"}, {"f"}, {}};
  CHECK(smallest_cover(sets).chosen == std::vector<size_t>{1, 2});
}

TEST_CASE("of equal sets, the first is chosen") {
  CHECK(smallest_cover({{"a"}, {"a"}, {"b"}, {"b"}}).chosen == std::vector<size_t>{0, 2});
  CHECK(smallest_cover({}).chosen.empty());
}

TEST_CASE("a cover is as small as trying every choice finds") {
  std::mt19937 random(GENERATE(range(0U, 60U)));
  const Sets sets = random_sets(random, 9, 4, 10);
  const size_t all = members_in(sets, [](size_t) { return true; });
  size_t fewest = sets.size();
  for (unsigned choice = 0; choice < 1U << sets.size(); ++choice) {
    if (members_in(sets, [&](size_t i) { return (choice >> i & 1U) != 0; }) == all)
      fewest = std::min<size_t>(fewest, std::popcount(choice));
  }
  const Cover cover = smallest_cover(sets);
  CHECK(cover.is_smallest);
  CHECK(cover.chosen.size() == fewest);
  CHECK(members_in(sets, [&](size_t i) { return std::ranges::count(cover.chosen, i) > 0; }) == all);
}

TEST_CASE("a search that is cut short says so, and still needs each of its sets") {
  std::mt19937 random(GENERATE(1U));
  const Sets sets = random_sets(random, 400, 12, 200);
  const Cover cover = smallest_cover(sets);
  const auto members_without = [&](size_t left_out) {
    return members_in(
        sets, [&](size_t i) { return i != left_out && std::ranges::count(cover.chosen, i) > 0; });
  };
  CHECK_FALSE(cover.is_smallest);
  CHECK(members_without(sets.size()) == 200);
  for (const size_t set : cover.chosen) CHECK(members_without(set) < 200);
}

}  // namespace
}  // namespace tgauge::testing
