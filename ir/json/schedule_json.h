#pragma once

#include "ir/case/schedule.h"
#include "ir/json/document.h"

namespace tgauge {

Schedule read_schedule(const JsonView& json);

/// The value of a case file's "schedule", with one step a line.
std::string schedule_text(const Schedule& schedule);

}  // namespace tgauge
