#pragma once

#include <vector>

#include "corpus/finding.h"

/// A finding's folder stands alone, so that it can be sent to someone:
///
///     case.json       the reduced case
///     original.json   the case as it was generated
///     finding.json    the verdict, the cause, the wrong elements and the count
///     ...             a report, a reproducer and an ONNX test, which others add
namespace tgauge {

inline constexpr std::string_view kFindingRecord = "finding.json";

/// Writes the cases and the record into `home`.
void write_finding(const fs::path& home, const Finding& finding, const Case& original);

/// The text of the record in `home`, with another id and count.
std::string relabelled_record(const fs::path& home, const std::string& id, int64_t count);

/// Copies what a user has added to the finding in `old_home`, such as notes.
void carry_over_additions(const fs::path& old_home, const fs::path& new_home);

/// The findings under `folder`, however deep, in the order of their paths.
std::vector<Finding> read_findings(const fs::path& folder);

}  // namespace tgauge
