#pragma once

#include "corpus/tally.h"
#include "ir/json/document.h"

/// Verdicts and dtypes go by name, so that later versions can add some. Zeros are left out.
namespace tgauge {

Json verdicts_json(const Tally& tally);
Json dtypes_json(const Tally::ByDType& counts);
Json parts_json(const Tally& tally);
Json baseline_json(const Tally& tally);

Json tally_json(const Tally& tally);
Tally read_tally(const JsonView& json);

}  // namespace tgauge
