#pragma once

#include <string>
#include <vector>

#include "ir/base/files.h"
#include "ir/case/case.h"

/// A regression corpus is a folder of case files that must all pass.
namespace tgauge {

inline constexpr std::string_view kDefaultCorpus = "corpus/regressions";

struct Filed {
  fs::path path;
  /// False if the corpus had this very case already.
  bool is_new;
};

/// Without a `name`, the file is named after the case's ops and content. Never overwrites a case.
Filed add_regression(const fs::path& corpus, const Case& subject, const std::string& name);

/// The case files under `corpus`, sorted. Of a finding's folder, only the reduced case.
std::vector<fs::path> regression_files(const fs::path& corpus);

}  // namespace tgauge
