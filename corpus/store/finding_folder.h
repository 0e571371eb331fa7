#pragma once

#include <vector>

#include "corpus/store/counts.h"
#include "corpus/store/finding_files.h"

/// A finding's folder stands alone, so that it can be sent to someone:
///
///     case.json       the reduced case
///     original.json   the case as it was generated
///     finding.json    the verdict, the cause, the wrong elements and the count
///     ...             a report, a reproducer, an ONNX test, and what a user adds
namespace tgauge {

inline constexpr std::string_view kFindingRecord = "finding.json";

/// Adds the cases, the evidence and the record, in place of those of an earlier finding in `home`.
void add_finding(Output& output, const fs::path& home, const Finding& finding, const Case& original,
                 const Evidence& evidence);

/// The text of the record in `home`, with another id and other counts.
std::string relabelled_record(const fs::path& home, const std::string& id, const Counts& counts);

/// What the record in `home` says of its count's sources, if anything.
std::optional<Counts> recorded_counts(const fs::path& home);
/// Its fingerprints of the cases and the evidence as they were written, by name.
std::map<std::string, std::string> recorded_files(const fs::path& home);

/// The findings under `folder`, however deep, in the order of their paths.
std::vector<Finding> read_findings(const fs::path& folder);

}  // namespace tgauge
