#pragma once

#include <vector>

#include "ir/base/files.h"

/// The files in which cases keep their large tensors.
namespace tgauge {

/// "case.json.data" for the first choice, then "case.json.2.data" and so on.
fs::path data_file_for(const fs::path& case_file, int choice);
/// Whether `data_file` is one of those.
bool is_named_after(const fs::path& data_file, const fs::path& case_file);

/// Those that a case names. There are none if it isn't JSON.
std::vector<fs::path> data_files_of(const fs::path& case_file);

/// The cases that name `data_file`: any file beside it, and the .json files of the folders above.
std::vector<fs::path> cases_naming(const fs::path& data_file);

}  // namespace tgauge
