#include "judge/scoring/causes.h"

#include <algorithm>

#include "corpus/finding.h"

namespace tgauge::judge {
namespace {

std::string id_of(const Cause& cause) {
  constexpr size_t kMostOps = 3;
  std::vector<std::string> words{std::string(to_string(cause.verdict))};
  for (const std::string& op : cause.ops) {
    if (words.size() <= kMostOps) words.push_back(lowercase(op));
  }
  return join(words, "-") + "-" + fingerprint(cause.text()).substr(8);
}

/// A group that lists the case wins over one that lists its cause.
std::string corrected(const std::string& id, const std::string& entry, const std::string& compiler,
                      const std::vector<Group>& corrections) {
  for (const auto& [list, wanted] :
       {std::pair(&Group::cases, entry), std::pair(&Group::causes, id)}) {
    for (const Group& group : corrections) {
      if ((group.compiler.empty() || group.compiler == compiler) &&
          std::ranges::count(group.*list, wanted) > 0)
        return group.name;
    }
  }
  return id;
}

}  // namespace

std::vector<std::string> cause_groups(const contest::Leaderboard& board, size_t compiler,
                                      const std::vector<Group>& corrections) {
  // The simplest come first and stand for the others, whoever submitted them.
  std::multimap<std::tuple<size_t, size_t, std::string>, size_t> failures;
  const auto cause_of_entry = [&](size_t entry) -> const Cause& {
    return *board.entries[entry].results[compiler].cause;
  };
  for (size_t i = 0; i < board.entries.size(); ++i) {
    if (!board.entries[i].admitted || !board.entries[i].results[compiler].cause) continue;
    const Cause& cause = cause_of_entry(i);
    failures.emplace(std::tuple(cause.ops.size(), cause.traits.size(), cause.text()), i);
  }

  std::vector<Cause> roots;
  std::vector<std::string> groups(board.entries.size());
  for (const auto& [rank, entry] : failures) {
    const Cause& cause = cause_of_entry(entry);
    const auto root = std::ranges::find_if(roots, [&](const Cause& earlier) {
      return earlier.explains(cause) || earlier.leads_to(cause) || cause.explains(earlier);
    });
    const std::string id = id_of(root != roots.end() ? *root : roots.emplace_back(cause));
    groups[entry] =
        corrected(id, board.entries[entry].name, board.compilers[compiler].name, corrections);
  }
  return groups;
}

}  // namespace tgauge::judge
