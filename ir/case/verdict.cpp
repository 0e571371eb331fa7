#include "ir/case/verdict.h"

#include <algorithm>

#include "ir/base/error.h"
#include "ir/base/text.h"

namespace tgauge {

Verdict parse_verdict(std::string_view name) {
  const auto* const found = std::ranges::find(kVerdictNames, name);
  if (found == kVerdictNames.end()) {
    reject("unknown verdict {}; choose from {}", in_quotes(name), join(kVerdictNames));
  }
  return static_cast<Verdict>(found - kVerdictNames.begin());
}

double Outcome::decided() const {
  if (elements == 0) return verdict == Verdict::Pass ? 1 : 0;
  return static_cast<double>(decided_elements) / static_cast<double>(elements);
}

}  // namespace tgauge
