#pragma once

#include <string>
#include <string_view>

#include "ir/case/case.h"
#include "lowering/options.h"

namespace tgauge {

/// For lowering the case on this machine.
LoweringOptions lowering_options(const Case& subject, const Contract& contract,
                                 std::string_view fault);

/// Which stage of which pipeline.
struct StageChoice {
  std::string stage;
  std::string fault;
  /// "sm_80" or "sm_90" for a GPU. The stages that only a GPU has default to the newest.
  std::string architecture;

  bool is_for_gpu() const { return !architecture.empty() || stage == "gpu" || stage == "ptx"; }
  std::string_view default_contract() const { return is_for_gpu() ? "cuda" : "cpu"; }
};

/// The case at that stage, as text. The LLVM stages are whole modules. Rejects an unknown stage,
/// fault or architecture.
std::string show_stage(const Case& subject, const Contract& contract, const StageChoice& choice);

/// What the host does with the stage "ptx", as JSON.
std::string launch_plan(const Case& subject, const Contract& contract, const StageChoice& choice);

}  // namespace tgauge
