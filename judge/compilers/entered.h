#pragma once

#include "judge/compilers/package.h"
#include "targets/compiler.h"

namespace tgauge::judge {

/// An entered compiler that has been built. Nothing passes from one of its runs to the next.
class EnteredCompiler final : public Compiler {
 public:
  EnteredCompiler(const Package& package, const Sandbox& sandbox, const Caps& caps);

  Compilation compile(const Case& test_case, const CompileOptions& options) override;

  /// How long its last step took, without making the sandbox.
  double seconds() const { return seconds_; }

 private:
  class Artifacts;

  const Package& package_;
  const Sandbox& sandbox_;
  Caps caps_;
  double seconds_ = 0;
};

}  // namespace tgauge::judge
