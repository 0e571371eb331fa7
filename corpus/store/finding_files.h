#pragma once

#include <map>
#include <string>

#include "ir/output/output.h"

/// Which files in a finding's folder are the finding's own, and which a user has added or edited.
namespace tgauge {

/// A finding's report and reproducers: their text, by name.
using Evidence = std::map<std::string, std::string>;

/// Rejects a folder that `output` can't make a finding's without replacing something else.
void check_finding_folder(Output output, const fs::path& home, const Evidence& evidence);

/// Lets `output` replace the cases and the evidence of a finding in `home`, unless they were
/// edited.
void permit_earlier_finding(Output& output, const fs::path& home);

/// Adds the evidence, and clears away whatever else an earlier finding in `home` wrote.
void add_evidence(Output& output, const fs::path& home, const Evidence& evidence);

/// Copies a finding's folder. Its own files are copied also where they are links.
void copy_finding(const fs::path& home, const fs::path& copy);

/// Copies what a user has added to or edited in `old_home`. Of two files with one name, one gets a
/// number: "notes.2.txt". A changed case or ONNX test goes, whole, into a folder "kept-HASH".
void carry_over_additions(const fs::path& old_home, const fs::path& new_home);

/// The files that a user has added to or edited in `source` and that `home` lacks, each with a free
/// place for it there.
std::map<fs::path, fs::path> additions_missing_from(const fs::path& home, const fs::path& source);

/// `path` if nothing is there, and else the first numbered name beside it that is free.
fs::path free_name(const fs::path& path);

}  // namespace tgauge
