#pragma once

#include "corpus/finding.h"
#include "judge/compilers/case_runner.h"

namespace tgauge::judge {

/// All the compilers of a contest: the organiser's, and then the entered ones by author.
class CompilerSet {
 public:
  /// An entered compiler that is refused stays in, with its problem.
  CompilerSet(std::vector<TargetSetup> targets, const std::vector<Submission>& submissions,
              const Rules& rules);

  /// Describes the compilers, with the problems of those whose build has failed so far.
  std::vector<contest::Compiler> descriptions() const;

  /// Starts the organiser's compilers and tries the sandbox, so that what is wrong with them shows
  /// before any case is run. Call it before `key_of` and `runner`.
  void prepare(int jobs, const std::vector<fs::path>& secrets, bool wants_sandbox,
               const std::function<bool()>& must_stop);

  size_t size() const { return members_.size(); }
  /// A digest of the compiler and of all the rules that it runs under.
  const std::string& key_of(size_t compiler) const { return members_[compiler].key; }
  /// Builds the compiler if that hasn't been done. Returns null if it was refused or doesn't build.
  CaseRunner* runner(int job, size_t compiler);

 private:
  struct Member {
    contest::Compiler about;
    std::unique_ptr<Package> package;
    std::string key;
    /// Each job has its own.
    std::vector<std::unique_ptr<CaseRunner>> runners;
  };

  std::vector<TargetSetup> targets_;
  const Rules& rules_;
  std::optional<Sandbox> sandbox_;
  std::vector<Member> members_;
};

/// What the organiser's own workers keep of our environment, and what the rules add.
Environment worker_environment(const Rules& rules);

}  // namespace tgauge::judge
