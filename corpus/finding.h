#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "corpus/cause.h"
#include "corpus/element_map.h"
#include "ir/base/files.h"
#include "ir/case/case.h"
#include "ir/case/verdict.h"

namespace tgauge {

/// A target as the user set it up: its name, its fault, its baseline and its limits. That is all
/// that a command needs to run a case on it again.
struct TargetSetup {
  std::string target;
  std::string fault;
  std::string baseline;
  /// The flags for time and memory as the user gave them. Empty for the defaults.
  std::vector<std::string> limit_flags;
  /// A project that links its compiler to our libraries has a program of its own.
  std::string program = "tgauge";

  bool is_same_compiler(const TargetSetup& other) const {
    return target == other.target && fault == other.fault;
  }
};

/// One cause of failure, with its smallest case.
struct Finding {
  std::string id;
  Cause cause;
  TargetSetup setup;
  /// The target's version, if it reports one.
  std::string version;
  Outcome outcome;
  /// Which elements are wrong. Absent unless one more run showed a wrong value.
  std::optional<ElementMap> elements;
  /// Some runs of the same case don't show the failure. triage/flakiness.h has the rule.
  bool flaky = false;
  Case reduced;
  /// The reduced case's file.
  fs::path path;
  int64_t original_nodes = 0;
  int64_t nodes = 0;
  /// The failing cases that came down to this cause.
  int64_t count = 1;
  /// The user has seen it before.
  bool known = false;
  /// It was in the campaign's folder before this invocation.
  bool earlier = false;
  /// Its reduction was cut short.
  bool partial = false;
  /// Its case passed when it was last run.
  bool fixed = false;
};

/// A finding that the user had seen, and whose case no longer fails.
struct FixedFinding {
  std::string id;
  fs::path path;
};

/// A folder's name, such as "mismatch-sub-3f9a01c2".
std::string id_of(const Finding& finding);

/// Identifies the finding's case and compiler, whatever its folder and its id are.
std::string case_key(const Finding& finding);

/// The flags of `tgauge check` and `tgauge reduce` that give this setup, quoted for a shell.
std::string setup_flags(const TargetSetup& setup);

/// Each op of the case once. They borrow from it.
Names op_names(const Case& test_case);
/// The lower-case names of its first few ops, for a file name.
std::string slug_of(const Case& test_case);

/// FNV-1a, as hexadecimal digits. Ids are made of it, so it must never change.
std::string fingerprint(std::string_view text);

}  // namespace tgauge
