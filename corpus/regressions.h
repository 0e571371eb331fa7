#pragma once

#include <string>
#include <vector>

#include "ir/base/files.h"
#include "ir/case/case.h"

/// A regression corpus is a folder of case files that must all pass, or fail as expected.
namespace tgauge {

inline constexpr std::string_view kDefaultCorpus = "corpus/regressions";
inline constexpr std::string_view kExpectedFailuresFile = "expected-failures.json";

struct Filed {
  fs::path path;
  /// False if the corpus had this very case already.
  bool is_new;
};

/// Without a `name`, the file is named after the case's ops and content. Never overwrites a case.
Filed add_regression(const fs::path& corpus, const Case& test_case, const std::string& name);

/// All files under `corpus`, sorted, but for hidden ones and a campaign's own working files.
std::vector<fs::path> corpus_contents(const fs::path& corpus);

/// Whether the file lies in a finding's folder, beside its record.
bool belongs_to_finding(const fs::path& file);

/// The case files, models and ONNX test folders under `corpus`. Of a finding, only the reduced
/// case.
std::vector<fs::path> regression_files(const fs::path& corpus);

}  // namespace tgauge
