#include "judge/compilers/compiler_set.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <random>

#include "judge/compilers/stamps.h"
#include "judge/digest.h"

namespace tgauge::judge {

namespace {

/// For a compiler that may have changed unseen. No earlier result has it in its key.
std::string identity_for_one_run() {
  std::random_device device;
  return fmt::format("{} {} {}", device(), device(), device());
}

}  // namespace

Environment worker_environment(const Rules& rules) {
  Environment environment = rules.surroundings.environment;
  for (const char* name : {"PATH", "HOME", "XDG_CACHE_HOME", "LANG", "TMPDIR", "LD_LIBRARY_PATH",
                           "VIRTUAL_ENV", "CUDA_HOME", "CUDA_PATH", "CUDA_VISIBLE_DEVICES"}) {
    if (const char* value = std::getenv(name)) environment.emplace(name, value);
  }
  return environment;
}

CompilerSet::CompilerSet(std::vector<TargetSetup> targets,
                         const std::vector<Submission>& submissions, const Rules& rules)
    : targets_(std::move(targets)), rules_(rules) {
  for (const TargetSetup& target : targets_)
    members_.push_back({{.name = target.target,
                         .replay = shell_word(target.program) + " check " + setup_flags(target)}});
  for (const Submission& submission : submissions) {
    if (!submission.enters_compiler) continue;
    const bool is_taken = std::ranges::count(targets_, submission.author, &TargetSetup::target) > 0;
    Member member{{submission.author + (is_taken ? "/compiler" : ""), submission.author}};
    try {
      member.package = std::make_unique<Package>(submission);
    } catch (const InputError& error) {
      member.about.problem = error.what();
    } catch (const fs::filesystem_error& error) {
      member.about.problem = "its files can't be copied: " + error.code().message();
    }
    members_.push_back(std::move(member));
  }
}

std::vector<contest::Compiler> CompilerSet::descriptions() const {
  std::vector<contest::Compiler> all;
  for (const Member& member : members_) {
    all.push_back(member.about);
    if (member.package != nullptr) all.back().problem = member.package->build_failure();
  }
  return all;
}

void CompilerSet::prepare(int jobs, const std::vector<fs::path>& secrets, bool wants_sandbox,
                          const std::function<bool()>& must_stop) {
  const bool has_entered =
      std::ranges::any_of(members_, [](const Member& member) { return member.package != nullptr; });
  sandbox_.emplace(rules_.surroundings, secrets, wants_sandbox && has_entered, must_stop);
  const std::string files = has_entered ? stamp_of(rules_.surroundings, secrets) : "";
  const std::string conditions =
      json_line({product_version(), caps_json(rules_.runs), caps_json(rules_.builds),
                 rules_.admission.fresh_inputs, wants_sandbox, rules_.surroundings.environment});

  for (size_t i = 0; i < members_.size(); ++i) {
    Member& member = members_[i];
    if (!member.about.problem.empty()) continue;
    const TargetSetup setup =
        member.about.is_entered() ? TargetSetup{member.about.author} : targets_[i];
    TargetOptions options = rules_.runs.as_options(worker_environment(rules_));
    options.name = setup.target;
    options.fault = setup.fault;
    for (int job = 0; job < jobs; ++job) {
      member.runners.push_back(
          member.about.is_entered()
              ? std::make_unique<CaseRunner>(*member.package, *sandbox_, rules_)
              : std::make_unique<CaseRunner>(Checker(CheckerOptions{options})));
    }
    if (!member.about.is_entered()) member.about.version = member.runners.front()->version();
    std::optional<std::string> identity = member.runners.front()->identity();
    // Outside the sandbox, an entry may call anything on the machine.
    if (member.about.is_entered() && !wants_sandbox) identity.reset();
    member.key = digest({conditions, member.about.is_entered() ? files : "", setup.target,
                         setup.fault, identity.value_or(identity_for_one_run())});
  }
}

CaseRunner* CompilerSet::runner(int job, size_t compiler) {
  Member& member = members_[compiler];
  if (!member.about.problem.empty()) return nullptr;
  if (member.package != nullptr && !member.package->build(*sandbox_, rules_.builds).empty())
    return nullptr;
  return member.runners[job].get();
}

}  // namespace tgauge::judge
