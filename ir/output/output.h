#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ir/output/ownership.h"

namespace tgauge {

struct Case;

/// The files that a command writes where the user said. All commands write through this, so none
/// replaces or deletes a file that it reads, that Tensorgauge didn't write, or that another case
/// needs. Nothing changes on the disk before `commit`.
class Output {
 public:
  /// The command reads this file.
  void protect(fs::path path) { protected_.push_back(std::move(path)); }
  /// This file may go whatever it holds: the user asked for that, or it is known to be ours.
  void permit(fs::path path) { permitted_.push_back(std::move(path)); }

  bool may_replace(const fs::path& path, FileKind kind) const { return !objection(path, kind); }
  /// Rejects a place that `write` would, so that a command can find out before its work.
  void check(const fs::path& path, FileKind kind) const;

  void write(const fs::path& path, FileKind kind, std::string content, bool is_executable = false);
  /// What `write` was given for this file.
  std::string_view content_for(const fs::path& path) const;
  /// Removes what an earlier output left, unless it may not be replaced or is written anew.
  void clear_away(const fs::path& path, FileKind kind);

  /// Makes all the changes, or none.
  void commit();

 private:
  struct Change {
    fs::path path;
    std::optional<std::string> content;
    bool is_executable = false;
  };

  std::optional<std::string> objection(const fs::path& path, FileKind kind) const;

  std::vector<fs::path> protected_;
  std::vector<fs::path> permitted_;
  std::vector<Change> changes_;
};

/// For an output of one file.
void write_output(const fs::path& path, FileKind kind, std::string content);

/// Adds a case file, and its data file if it needs one. That gets a name which is free.
void add_case_file(Output& output, const Case& test_case, const fs::path& path);

}  // namespace tgauge
