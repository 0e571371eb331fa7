#pragma once

#include <string>

#include "ir/case/tuning.h"

/// What `tune` says of a search. `saved` is the file that holds the tuned case, or empty.
namespace tgauge {

std::string tuning_text(const std::string& path, const std::string& saved, const Tuning& tuning);
std::string tuning_line(const std::string& path, const std::string& saved, const Tuning& tuning);
/// One line on how the search is going.
std::string tuning_status(const Tuning& tuning);

}  // namespace tgauge
