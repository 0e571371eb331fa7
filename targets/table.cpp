#include "targets/table.h"

#include <algorithm>
#include <array>

#include "ir/base/error.h"
#include "targets/builtin/client.h"
#include "targets/linked/client.h"
#include "targets/linked/registry.h"
#include "targets/mlir/target.h"
#include "targets/outside/exec.h"
#include "targets/outside/python.h"
#include "targets/recorded.h"
#include "targets/torch/compiler.h"

namespace tgauge {
namespace {

using Maker = std::unique_ptr<Compiler> (*)(const TargetOptions&);

struct TargetRow {
  TargetInfo info;
  /// A function that starts the compiler, or the Python adapter of ours that calls it.
  std::variant<Maker, Adapter> source;
  /// The name may go on after a colon.
  bool takes_argument = true;

  bool answers_to(std::string_view name) const {
    const auto stem = [](std::string_view text) { return text.substr(0, text.find(':')); };
    return takes_argument ? stem(name) == stem(info.name) : name == info.name;
  }
  bool is_made_by(Maker maker) const {
    return std::holds_alternative<Maker>(source) && std::get<Maker>(source) == maker;
  }
};

constexpr auto kTargets = std::to_array<TargetRow>({
    {{"loops", "the lowered loops, interpreted with memory checks"}, builtin::start, false},
    {{"cpu", "the built-in pipeline through LLVM, at the level that the case names"},
     builtin::start,
     false},
    {{"cpu:O0", "the built-in pipeline, without LLVM's optimiser"}, builtin::start, false},
    {{"cpu:O1", "the built-in pipeline, with a few of LLVM's scalar passes"},
     builtin::start,
     false},
    {{"cpu:O2", "the built-in pipeline, vectorised by LLVM"}, builtin::start, false},
    {{"cpu:O3", "the built-in pipeline, vectorised and unrolled by LLVM"}, builtin::start, false},
    {{"cuda", "the built-in pipeline as PTX, on a GPU; add :sm_80 for older PTX"}, builtin::start},
    {{"cuda-sim", "the same PTX on a checking simulator; add :sm_80, or :seed=N"}, builtin::start},
    {{"onnxruntime", "ONNX Runtime on the CPU; add :none, :basic or :extended for a lower level"},
     Adapter{.file = "ort.py",
             .contract = "onnxruntime",
             .leaks = false,
             .standalone_file = "peers/ort_session.py",
             .culprit_without_parts = "none/kernel"}},
    {{"openvino", "OpenVINO on the CPU; add :DEVICE for another"},
     Adapter{.file = "ov.py", .contract = "openvino", .runs_per_case = 3}},
    {{"tvm", "TVM's Relax on the CPU; add :unfused to leave out op fusion"},
     Adapter{
         .file = "tvm_relax.py", .contract = "tvm", .runs_per_case = 3, .has_quick_codegen = true}},
    {{"iree", "IREE on the CPU; add :O0 to :O3 for a level other than O2"},
     Adapter{.file = "iree_cpu.py", .contract = "iree", .runs_per_case = 6}},
    {{"xla", "XLA on the CPU, through JAX; add :eager to compile op by op"},
     Adapter{.file = "xla.py",
             .contract = "xla",
             .format = ProgramFormat::Translated,
             .pack_size = 32,
             .runs_per_case = 3,
             .has_quick_codegen = true}},
    {{"inductor",
      "torch.compile on the CPU; add :cuda for a GPU, or :eager for PyTorch without it"},
     start_torch},
    {{"torch:NAME", "torch.compile with another back end, such as aot_eager, or with your FILE.py"},
     start_torch},
    {{"mlir", "MLIR under the case's passes; add :PASS,PASS or :none to fix them"}, start_mlir},
    {{"python:FILE.py", "your own adapter for any compiler that Python can call"},
     start_users_adapter},
    {{"exec:PROGRAM", "your own program, run as PROGRAM MODEL.onnx INPUT_DIR OUTPUT_DIR"},
     start_users_program},
    {{"recorded", "the outputs stored with the case, or given with --outputs"},
     make_recorded,
     false},
});

void refuse_fault(const TargetOptions& options) {
  require(options.fault.empty(),
          "the target {} has no planted faults; drop --fault, or use --target cpu",
          in_quotes(options.name));
}

}  // namespace

std::unique_ptr<Compiler> make_compiler(const TargetOptions& options) {
  if (const LinkedTarget* linked = find_linked_target(options.name)) {
    refuse_fault(options);
    return start_linked(*linked, options);
  }
  for (const TargetRow& row : kTargets) {
    if (!row.answers_to(options.name)) continue;
    if (!row.is_made_by(builtin::start)) refuse_fault(options);
    if (const auto* adapter = std::get_if<Adapter>(&row.source))
      return start_adapter(*adapter, options);
    return std::get<Maker>(row.source)(options);
  }
  Names known;
  for (const TargetInfo& info : list_targets()) known.push_back(info.name);
  reject("unknown target {}; {}", in_quotes(options.name), suggestion(options.name, known));
}

bool runs_in_python(std::string_view target) {
  return std::ranges::any_of(kTargets, [&](const TargetRow& row) {
    return row.answers_to(target) &&
           (std::holds_alternative<Adapter>(row.source) || row.is_made_by(start_torch) ||
            row.is_made_by(start_users_adapter));
  });
}

bool replays_outputs(std::string_view target) {
  return std::ranges::any_of(kTargets, [&](const TargetRow& row) {
    return row.is_made_by(make_recorded) && row.answers_to(target);
  });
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
