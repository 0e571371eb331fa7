#pragma once

#include <map>
#include <string>
#include <vector>

#include "corpus/stream.h"

namespace tgauge {

/// A finding's count, by where its cases came from: a stream, or a single case that was reduced.
/// A source has the same key in every folder, so copies can be joined without counting it twice.
using Counts = std::map<std::string, int64_t>;

/// At least 1, since the finding itself is a case.
int64_t total_of(const Counts& counts);

/// Keeps the larger count of a source that both have.
void add_counts(Counts& counts, const Counts& more);

/// Brings the counts of the finding `id` up to date with the streams that have seen it. A stream
/// that is behind them lowers none.
void take_sightings(Counts& counts, const std::string& id, const std::vector<Stream>& streams);

/// Those of a finding on the disk, in a folder whose database has `streams`.
Counts counts_of(const Finding& stored, const std::vector<Stream>& streams);

}  // namespace tgauge
