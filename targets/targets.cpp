#include <algorithm>
#include <array>

#include "backends/builtin.h"
#include "ir/base/error.h"
#include "lowering/faults.h"
#include "targets/linked/proxy.h"
#include "targets/linked/registry.h"
#include "targets/mlir/target.h"
#include "targets/outside/exec.h"
#include "targets/outside/onnxruntime.h"
#include "targets/outside/peers.h"
#include "targets/outside/python.h"
#include "targets/recorded.h"
#include "targets/target.h"
#include "targets/target_flags.h"

namespace tgauge {
namespace {

bool up_to_loops(Stage stage) { return stage < Stage::Gpu; }
bool all_but_gpu(Stage stage) { return stage != Stage::Gpu; }
bool every_stage(Stage /*stage*/) { return true; }

struct TargetRow {
  TargetInfo info;
  std::unique_ptr<Target> (*make)(const TargetOptions&);
  /// The stages of the built-in pipeline that it runs, where faults can be planted. Null for none.
  bool (*runs)(Stage) = nullptr;
  /// The name may go on after a colon.
  bool takes_argument = false;
  bool replays_outputs = false;

  bool answers_to(std::string_view name) const {
    const auto stem = [](std::string_view text) { return text.substr(0, text.find(':')); };
    return takes_argument ? stem(name) == stem(info.name) : name == info.name;
  }
};

template <int Level>
std::unique_ptr<Target> make_cpu_at(const TargetOptions& options) {
  return make_cpu_target(options, Level);
}

constexpr auto kTargets = std::to_array<TargetRow>({
    {{"loops", "the lowered loops, interpreted with memory checks"},
     make_loops_target,
     up_to_loops},
    {{"cpu", "the built-in pipeline through LLVM, at the level that the case names"},
     [](const TargetOptions& options) { return make_cpu_target(options, std::nullopt); },
     all_but_gpu},
    {{"cpu:O0", "the built-in pipeline, without LLVM's optimiser"}, make_cpu_at<0>, all_but_gpu},
    {{"cpu:O1", "the built-in pipeline, with a few of LLVM's scalar passes"},
     make_cpu_at<1>,
     all_but_gpu},
    {{"cpu:O2", "the built-in pipeline, vectorised by LLVM"}, make_cpu_at<2>, all_but_gpu},
    {{"cpu:O3", "the built-in pipeline, vectorised and unrolled by LLVM"},
     make_cpu_at<3>,
     all_but_gpu},
    {.info = {"cuda", "the built-in pipeline as PTX, on a GPU; add :sm_80 for older PTX"},
     .make = make_gpu_target,
     .runs = every_stage,
     .takes_argument = true},
    {.info = {"cuda-sim", "the same PTX on a checking simulator; add :sm_80, or :seed=N"},
     .make = make_gpu_target,
     .runs = every_stage,
     .takes_argument = true},
    {.info = {"onnxruntime",
              "ONNX Runtime on the CPU; add :none, :basic or :extended for a lower level"},
     .make = make_onnxruntime_target,
     .takes_argument = true},
    {.info = {"openvino", "OpenVINO on the CPU; add :DEVICE for another"},
     .make = make_openvino_target,
     .takes_argument = true},
    {.info = {"tvm", "TVM's Relax on the CPU; add :unfused to leave out op fusion"},
     .make = make_tvm_target,
     .takes_argument = true},
    {.info = {"iree", "IREE on the CPU; add :O0 to :O3 for a level other than O2"},
     .make = make_iree_target,
     .takes_argument = true},
    {.info = {"xla", "XLA on the CPU, through JAX; add :eager to compile op by op"},
     .make = make_xla_target,
     .takes_argument = true},
    {.info = {"inductor", "PyTorch's Inductor on the CPU; add :eager for PyTorch without it"},
     .make = make_inductor_target,
     .takes_argument = true},
    {.info = {"mlir", "MLIR under the case's passes; add :PASS,PASS or :none to fix them"},
     .make = make_mlir_target,
     .takes_argument = true},
    {.info = {"python:FILE.py", "your own adapter for any compiler that Python can call"},
     .make = make_python_target,
     .takes_argument = true},
    {.info = {"exec:PROGRAM", "your own program, run as PROGRAM MODEL.onnx INPUT_DIR OUTPUT_DIR"},
     .make = make_exec_target,
     .takes_argument = true},
    {.info = {"recorded", "the outputs stored with the case, or given with --outputs"},
     .make = make_recorded_target,
     .replays_outputs = true},
});

void refuse_fault(const TargetOptions& options) {
  require(parse_fault(options.fault) == Fault::None,
          "the target {} has no planted faults; drop --fault, or use --target cpu",
          in_quotes(options.name));
}

}  // namespace

bool Target::supports(const Case& subject) {
  const RunResult result = run(subject, default_contract());
  const auto* failure = std::get_if<RunFailure>(&result);
  return failure == nullptr || failure->verdict != Verdict::Unsupported;
}

std::unique_ptr<Target> make_target(const TargetOptions& options) {
  if (const LinkedTarget* linked = find_linked_target(options.name)) {
    refuse_fault(options);
    return make_linked_proxy(*linked, options);
  }
  for (const TargetRow& row : kTargets) {
    if (!row.answers_to(options.name)) continue;
    if (row.runs == nullptr) refuse_fault(options);
    return row.make(options);
  }
  Names known;
  for (const TargetInfo& info : list_targets()) known.push_back(info.name);
  reject("unknown target {}; {}", in_quotes(options.name), suggestion(options.name, known));
}

bool replays_outputs(std::string_view target) {
  return std::ranges::any_of(kTargets, [&](const TargetRow& row) {
    return row.replays_outputs && row.answers_to(target);
  });
}

void refuse_idle_fault(std::string_view target, std::string_view fault) {
  const auto* const row =
      std::ranges::find_if(kTargets, [&](const TargetRow& one) { return one.answers_to(target); });
  if (row == kTargets.end() || row->runs == nullptr) return;  // `make_target` has words for these.
  for (const FaultInfo& info : all_faults()) {
    require(info.name != fault || row->runs(info.stage),
            "the target {} would ignore --fault {}, which is in the stage {}; use --target {}",
            in_quotes(target), fault, to_string(info.stage), info.target());
  }
}

std::vector<TargetInfo> list_targets() {
  std::vector<TargetInfo> infos;
  infos.reserve(linked_targets().size() + kTargets.size());
  for (const LinkedTarget& linked : linked_targets())
    infos.push_back({linked.name, linked.summary});
  for (const TargetRow& row : kTargets) infos.push_back(row.info);
  return infos;
}

}  // namespace tgauge
