#include "corpus/releases.h"

#include <algorithm>
#include <cstring>

namespace tgauge {

FailureHistory history_of(std::vector<ReleaseResult> releases) {
  std::ranges::sort(releases, [](const ReleaseResult& one, const ReleaseResult& other) {
    return strverscmp(one.version.c_str(), other.version.c_str()) < 0;
  });
  FailureHistory history{std::move(releases)};
  Verdict failure = Verdict::Pass;
  for (const ReleaseResult& release : history.releases) {
    if (is_finding(release.outcome.verdict)) failure = release.outcome.verdict;
  }
  for (const auto& [environment, version, outcome] : history.releases) {
    const bool has_failed = !history.first_failing.empty();
    if (outcome.verdict == Verdict::Pass) {
      if (!has_failed) history.last_passing = version;
      if (has_failed && history.fixed.empty()) history.fixed = version;
    } else if (outcome.verdict == failure) {
      if (!has_failed) history.first_failing = version;
      history.fixed.clear();
    }
  }
  return history;
}

}  // namespace tgauge
