#pragma once

#include "corpus/finding.h"
#include "judge/compilers/competitor.h"

namespace tgauge::judge {

/// All the compilers of a contest: the organiser's, and then the entered ones by author.
class Field {
 public:
  /// An entered compiler that is refused stays in, with its problem.
  Field(std::vector<Subject> targets, const std::vector<Submission>& submissions,
        const Rules& rules);

  /// With the failures of the builds so far.
  std::vector<contest::Compiler> compilers() const;

  /// Call it before all that follows. It starts the organiser's compilers and tries the sandbox, so
  /// that what is wrong with them shows before any case is run.
  void prepare(int jobs, const std::vector<fs::path>& secrets, bool wants_sandbox,
               const std::function<bool()>& must_stop);

  size_t size() const { return members_.size(); }
  /// Of the compiler, and of all the rules that it runs under.
  const std::string& key_of(size_t compiler) const { return members_[compiler].key; }
  /// It is built if it hasn't been. Null for one with a problem.
  Competitor* competitor(int job, size_t compiler);

 private:
  struct Member {
    contest::Compiler about;
    std::unique_ptr<Package> package;
    std::string key;
    /// By job.
    std::vector<std::unique_ptr<Competitor>> competitors;
  };

  std::vector<Subject> targets_;
  const Rules& rules_;
  std::optional<Sandbox> sandbox_;
  std::vector<Member> members_;
};

/// What the organiser's own workers keep of our environment, and what the rules add.
Environment worker_environment(const Rules& rules);

}  // namespace tgauge::judge
