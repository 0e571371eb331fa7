#pragma once

#include <mutex>

#include "judge/sandbox/sandbox.h"
#include "judge/submissions.h"

namespace tgauge::judge {

using Words = std::vector<std::string>;

/// A private copy of an entered compiler's files, without its author's cases. All jobs share one.
class Package {
 public:
  /// Rejects a compiler that can't be entered, with a reason for its author.
  explicit Package(const Submission& submission);

  const fs::path& folder() const { return copy_.path(); }
  /// Of all its files.
  const std::string& identity() const { return identity_; }
  /// Empty if it has no such step.
  const Words& compile_command() const { return compile_; }
  const Words& run_command() const { return run_; }

  /// Builds it when first called. Gives why that failed, or nothing.
  const std::string& build(const Sandbox& sandbox, const Caps& caps);
  /// Once no job is at work.
  const std::string& build_failure() const { return build_failure_; }

 private:
  ScratchFolder copy_;
  std::string identity_;
  Words build_;
  Words compile_;
  Words run_;
  std::once_flag is_built_;
  std::string build_failure_;
};

}  // namespace tgauge::judge
