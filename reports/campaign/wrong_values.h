#pragma once

#include "corpus/finding.h"
#include "reports/html/markup.h"

namespace tgauge {

/// A table of a finding's first wrong values, each beside its permitted range. The finding must
/// have a wrong element.
html::Markup wrong_values(const Finding& finding);

}  // namespace tgauge
