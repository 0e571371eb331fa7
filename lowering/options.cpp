#include "lowering/options.h"

#include <algorithm>

namespace tgauge {

bool LoweringOptions::enables(const Part& part) const {
  return part.stage <= last && (!parts || std::ranges::count(*parts, part.text()) > 0);
}

void LoweringOptions::note(const Part& part) const {
  if (log != nullptr && std::ranges::count(*log, part.text(), &Decision::part) == 0)
    log->push_back({part.text()});
}

void LoweringOptions::note(const Part& part, const Step& step, std::string refusal) const {
  if (log != nullptr) log->push_back({part.text(), to_string(step), std::move(refusal)});
}

}  // namespace tgauge
