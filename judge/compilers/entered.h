#pragma once

#include "judge/compilers/package.h"

namespace tgauge::judge {

/// An entered compiler that has been built. Nothing passes from one of its runs to the next.
class EnteredCompiler final : public Target {
 public:
  EnteredCompiler(const Package& package, const Sandbox& sandbox, const Caps& caps)
      : package_(package), sandbox_(sandbox), caps_(caps) {}

  RunResult run(const Case& subject, const Contract& contract) override;
  std::optional<RunResult> compile(const Case& subject, const Contract& contract) override;
  RunResult run_compiled(const Case& subject, const Contract& contract) override;
  const Contract& default_contract() const override { return contract_named("portable"); }
  std::string version() const override { return package_.identity(); }

  /// That its last step took, without making the sandbox.
  double seconds() const { return seconds_; }
  /// Removes what it compiled last.
  void forget() { artifacts_.reset(); }

 private:
  /// Nothing, if the step exits with 0.
  std::optional<RunFailure> step(Words command, const Words& arguments, View view,
                                 const fs::path& exchange);

  const Package& package_;
  const Sandbox& sandbox_;
  Caps caps_;
  std::optional<ScratchFolder> artifacts_;
  double seconds_ = 0;
};

}  // namespace tgauge::judge
