#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ir/case/case.h"
#include "targets/builtin/knobs.h"
#include "targets/worker/worker.h"

/// What the built-in compiler can be asked besides running a case. The first call in a thread
/// starts a worker, which has no time or memory limit. backends/worker/queries.h is the other end.
namespace tgauge::builtin {

// The kinds of these requests.
inline constexpr std::string_view kShowStage = "show stage";
inline constexpr std::string_view kLaunchPlan = "launch plan";
inline constexpr std::string_view kLowerGraph = "lower graph";
inline constexpr std::string_view kSketch = "sketch";
inline constexpr std::string_view kListFaults = "list faults";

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
std::string show_stage(const Case& test_case, const Contract& contract, const StageChoice& choice);

/// What the host does with the stage "ptx", as JSON.
std::string launch_plan(const Case& test_case, const Contract& contract, const StageChoice& choice);

/// The graph from which the compiler writes loops: named primitives, with the backward pass of any
/// gradient. Returns `nullopt` if the compiler fails on the way.
std::optional<Graph> lowered_graph(const Case& test_case, const Contract& contract);

/// Turns the settings of knobs into schedules for one case.
class Sketcher {
 public:
  Sketcher(const Case& test_case, const Contract& contract, bool uses_threads);

  /// The schedule that these settings stand for, less the steps that the compiler refuses. It notes
  /// in `knobs` which of them mattered.
  Schedule draw(Knobs& knobs);

 private:
  Worker worker_;
  /// The request for a worker that doesn't hold the case yet.
  Message with_case_;
  bool uses_threads_;
};

/// A bug that can be planted in the built-in compiler. lowering/faults.h explains the fields.
struct PlantedFault {
  std::string name;
  std::string stage;
  std::string summary;
  std::string target;
  std::string contract;
  std::string flags;
};

std::vector<PlantedFault> planted_faults();

}  // namespace tgauge::builtin
