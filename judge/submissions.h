#pragma once

#include <optional>

#include "judge/rules.h"

/// Finds what the authors have submitted, without reading any case.
namespace tgauge::judge {

inline constexpr std::string_view kCompilerFile = "compiler.json";

struct SubmittedCase {
  fs::path path;
  /// "ada/overflow.json"
  std::string name;
  /// Why it isn't even read, or empty.
  std::string refusal;
};

struct Submission {
  std::string author;
  fs::path folder;
  /// By name.
  std::vector<SubmittedCase> cases;
  bool enters_compiler = false;
  /// All that isn't a case, with each folder before what it holds. Below `folder`.
  std::vector<fs::path> compiler_files;
  /// Why the compiler isn't even read, or empty.
  std::string compiler_refusal;
};

/// By author. `folder` has a folder for each, or is one author's own. Where it could be either,
/// `is_likely_own` decides.
std::vector<Submission> find_submissions(const fs::path& folder, const Admission& rules,
                                         bool is_likely_own);

/// Whether `path` is `folder` or lies below it, once all links are followed.
bool lies_within(const fs::path& path, const fs::path& folder);

}  // namespace tgauge::judge
