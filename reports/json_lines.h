#pragma once

#include <string>
#include <string_view>

#include "ir/json/document.h"
#include "reports/terminal.h"

/// Reports for programs: one object a line. Keys may be added, but none is ever taken away.
namespace tgauge {

/// `fields` with "type" and "schema" in front, and a line end.
std::string report_line(std::string_view type, const Json& fields);

/// The verdict, the message and whatever else is known of how a case fared.
Json outcome_json(const Outcome& outcome);
/// The key "unclear", or no key where there is no such point.
Json unclear_json(const std::vector<UnclearPoint>& points);

std::string check_line(const CheckReport& report);
std::string finding_line(const Finding& finding);
std::string summary_line(const CampaignSummary& summary);
/// What a merged folder holds.
std::string totals_line(const CampaignRecord& record);

}  // namespace tgauge
